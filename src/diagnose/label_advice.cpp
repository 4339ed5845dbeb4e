// Set-up advice by class labels; see alternatives.h.
#include <fmt/ranges.h>
#include <algorithm>
#include <set>

#include "base/text.h"
#include "diagnose/alternatives.h"
#include "stats/distributions.h"

namespace nnfuzz {
namespace {

// A further change joins one that helps on less evidence.
constexpr double kStepAlarm = 0.04;
constexpr double kLeastGain = 0.02;

struct Attempt {
  Model model;
  std::vector<int32_t> answers;
  int offset = 0;  // added to the labels
};

double share_of(const std::vector<bool>& hits) {
  return static_cast<double>(std::ranges::count(hits, true)) / static_cast<double>(hits.size());
}

// That of so large a gain, if the two were equally good.
double gain_chance(const std::vector<bool>& before, const std::vector<bool>& after) {
  size_t gains = 0;
  size_t losses = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i] != after[i]) ++(after[i] ? gains : losses);
  }
  return sign_test(gains, losses);
}

// Changes one thing at a time, while that helps.
class Adviser {
 public:
  explicit Adviser(AdviceSample& sample) : sample_(&sample) {}

  std::vector<bool> hits(const Attempt& attempt) const {
    std::vector<bool> all(sample_->size());
    for (size_t i = 0; i < all.size(); ++i)
      all[i] = attempt.answers[i] == sample_->labels()[i] + attempt.offset;
    return all;
  }

  Attempt improve(Attempt now) {
    constexpr int kMostChanges = 3;
    Attempt shifted = now;
    choose_offset(shifted);
    if (gain_chance(hits(now), hits(shifted)) <= kStepAlarm) now = shifted;
    for (int change = 0; change < kMostChanges; ++change) {
      std::optional<Attempt> best;
      const std::vector<bool> before = hits(now);
      for (const Model& model : finalists(now, before)) {
        Attempt attempt{model, sample_->run(model).predicted};
        choose_offset(attempt);
        if (!best || share_of(hits(attempt)) > share_of(hits(*best))) best = std::move(attempt);
      }
      if (!best || gain_chance(before, hits(*best)) > kStepAlarm) break;
      now = std::move(*best);
    }
    return now;
  }

 private:
  void choose_offset(Attempt& attempt) const {
    std::pair<double, int> best{-1, 0};
    for (const int offset : {0, 1, -1}) {
      attempt.offset = offset;
      if (share_of(hits(attempt)) > best.first) best = {share_of(hits(attempt)), offset};
    }
    attempt.offset = best.second;
  }

  std::vector<Model> candidates(const Model& now) {
    std::vector<Model> all;
    for (const std::string& spec : other_specs(now)) {
      const Model model = now.with_preprocess(spec);
      const auto alike = [&](const Model& other) { return sample_->fed_alike(model, other); };
      if (!alike(now) && std::ranges::none_of(all, alike)) all.push_back(model);
    }
    if (now.input().flat && now.shape().channels > 1) {
      ModelSpec spec = now.spec();
      spec.layout = now.input().planar ? "nhwc" : "nchw";
      all.emplace_back(now.file(), spec);
    }
    return all;
  }

  // The share of these images that a model gets right, under the offset that suits it.
  double share_right(const Model& model, const std::vector<size_t>& places) const {
    if (places.empty()) return 0;
    const std::vector<int32_t> answers = sample_->run(model, places).predicted;
    std::map<int32_t, double> by_offset;
    for (size_t i = 0; i < places.size(); ++i)
      by_offset[answers[i] - sample_->labels()[places[i]]] += 1;
    return std::max({by_offset[0], by_offset[1], by_offset[-1]}) /
           static_cast<double>(places.size());
  }

  // A large model cannot try everything on every image. Only those that it gets wrong can gain, so
  // a few of them, and fewer of the rest, pick the two candidates that are worth it.
  std::vector<Model> finalists(const Attempt& now, const std::vector<bool>& hits) {
    const size_t wrong = std::ranges::count(hits, false);
    if (sign_test(wrong, 0) > kStepAlarm) return {};
    std::vector<Model> all = candidates(now.model);
    if (now.model.budgets().advice_images > 200 || sample_->size() <= 16) return all;
    const std::vector<size_t> misses = spread_places(hits, false, 20);
    const std::vector<size_t> others = spread_places(hits, true, 10);
    std::multimap<double, const Model*, std::greater<>> by_gain;
    for (const Model& model : all) {
      const double gains = share_right(model, misses) * static_cast<double>(wrong);
      if (gains < 4 || gains < 0.24 * static_cast<double>(wrong)) continue;
      const double losses =
          (1 - share_right(model, others)) * static_cast<double>(hits.size() - wrong);
      if (2 * gains > losses) by_gain.emplace(gains - losses / 2, &model);
    }
    std::vector<Model> best;
    for (const auto& [gain, model] : by_gain) {
      if (best.size() < 2) best.push_back(*model);
    }
    return best;
  }

  static std::vector<size_t> spread_places(const std::vector<bool>& hits, bool wanted,
                                           size_t most) {
    std::vector<size_t> all;
    for (size_t i = 0; i < hits.size(); ++i) {
      if (hits[i] == wanted) all.push_back(i);
    }
    std::vector<size_t> some(std::min(most, all.size()));
    for (size_t i = 0; i < some.size(); ++i) some[i] = all[i * all.size() / some.size()];
    return some;
  }

  AdviceSample* sample_;
};

struct Reordering {
  std::map<int32_t, int32_t>
      classes;  // the model's usual answer for each label; empty if none fits
  std::vector<bool> hits;
};

// An image counts as right if the others of its label would have led to its answer, so that the
// order is not judged on the images that chose it.
Reordering find_reordering(const std::vector<int32_t>& labels,
                           const std::vector<int32_t>& answers) {
  std::map<int32_t, std::map<int32_t, int>> counts;
  for (size_t i = 0; i < labels.size(); ++i) ++counts[labels[i]][answers[i]];
  Reordering order;
  std::set<int32_t> taken;
  for (const auto& [label, row] : counts) {
    const int32_t usual =
        std::ranges::max_element(row, {}, [](const auto& cell) { return cell.second; })->first;
    if (usual < 0 || !taken.insert(usual).second) return {};
    order.classes[label] = usual;
  }
  for (size_t i = 0; i < labels.size(); ++i) {
    const auto& row = counts[labels[i]];
    const int own = row.at(answers[i]) - 1;
    order.hits.push_back(own > 0 && std::ranges::none_of(row, [&](const auto& cell) {
                           return cell.first != answers[i] && cell.second >= own;
                         }));
  }
  return counts.size() > 1 ? order : Reordering{};
}

std::string reordering_text(const Reordering& order, const std::vector<std::string>& names) {
  constexpr size_t kShown = 12;
  std::vector<std::string> moves;
  for (const auto [label, usual] : order.classes) {
    if (label == usual || moves.size() > kShown) continue;
    const std::string name = name_or_number(names, label);
    moves.push_back(moves.size() == kShown ? "..."
                                           : fmt::format("\"{}\" is its class {}", name, usual));
  }
  return fmt::to_string(fmt::join(moves, ", "));
}

Advice flags_for(const Attempt& attempt, const Model& now, const DataOptions& options) {
  Advice advice;
  std::vector<std::string> flags;
  if (attempt.model.preprocess().spec != now.preprocess().spec) {
    advice.preprocess = attempt.model.preprocess().spec;
    flags.push_back("--preprocess " + advice.preprocess);
  }
  if (attempt.model.input().planar != now.input().planar)
    flags.push_back("--layout " + attempt.model.spec().layout);
  if (attempt.offset != 0)
    flags.push_back(fmt::format("--label-offset {}", options.label_offset + attempt.offset));
  advice.flags = fmt::to_string(fmt::join(flags, " "));
  return advice;
}

std::string diagnosis(const Model& now, const Model& better) {
  const Preprocess& a = now.preprocess();
  const Preprocess& b = better.preprocess();
  return b.framing.alpha && !a.framing.alpha ? "the images' ink is in their alpha channel; "
         : b.transposed && !a.transposed     ? "the images seem to be transposed; "
         : b.inverted && !a.inverted         ? "the images seem to be inverted; "
                                             : "";
}

}  // namespace

Advice advise_by_labels(const AdviceRequest& request) {
  const Model& model = request.model;
  const Answers& known = request.known;
  AdviceSample sample(request);
  if (sample.size() == 0) return {};
  Adviser adviser(sample);
  Attempt now{model};
  for (size_t i = 0; !known.empty() && i < sample.size(); ++i)
    now.answers.push_back(known.at(sample.rows()[i]));
  if (known.empty()) now.answers = sample.run(model).predicted;
  const std::vector<bool> before = adviser.hits(now);
  const size_t right = std::ranges::count(before, true);
  const Attempt best = adviser.improve(now);
  const std::vector<bool> after = adviser.hits(best);
  const auto outcome = [&](const std::vector<bool>& hits) {
    return fmt::format("the model then gets {} of a sample of {} right, and now {}{}",
                       std::ranges::count(hits, true), counted(sample.size(), "image"), right,
                       right == 0 ? " (unless these are findings, which fail by design)" : "");
  };
  const double chance = 1.0 / model.classes();
  const auto helps = [&](const std::vector<bool>& hits) {
    return gain_chance(before, hits) <= kFalseAlarm &&
           share_of(hits) > std::max(chance + 0.2, share_of(before) + kLeastGain);
  };

  // Another labelling can hide what any set-up is worth, so the present one is tried with it too.
  for (const Attempt* attempt : {static_cast<const Attempt*>(&now), &best}) {
    const Reordering order = find_reordering(sample.labels(), attempt->answers);
    if (order.classes.empty() || !helps(order.hits) || gain_chance(after, order.hits) > kStepAlarm)
      continue;
    Advice advice = flags_for({attempt->model}, model, request.options);
    advice.reordered = true;
    advice.text = fmt::format(
        "the labels seem to be in another order than the model's classes ({}); list the classes in "
        "the model's order with --classes{}: {}",
        reordering_text(order, sample.class_names()),
        advice.flags.empty() ? "" : ", and give " + advice.flags, outcome(order.hits));
    return advice;
  }
  if (helps(after)) {
    Advice advice = flags_for(best, model, request.options);
    advice.text =
        fmt::format("{}try {}: {}", diagnosis(model, best.model), advice.flags, outcome(after));
    return advice;
  }
  if (share_of(before) > chance + 0.25 * (1 - chance)) return {};
  return {
      .text = fmt::format(
          "no other preset, framing, channel order or labelling helps; check that the labels are "
          "in the model's class order (--classes) and that the data is of the model's task{}",
          right == 0 ? " (unless these are findings, which fail by design)" : "")};
}

}  // namespace nnfuzz
