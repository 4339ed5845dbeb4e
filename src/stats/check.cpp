#include "stats/check.h"

#include <algorithm>
#include <cmath>

namespace nnfuzz {
namespace {

constexpr double kSlack = 1e-6;

class Judge {
 public:
  Judge(double tolerance, WeightRelation weights) : tolerance_(tolerance), weights_(weights) {}

  // `worse_risk` and `pass_risk` are the chances that it may take on each verdict.
  Compared compare(const Clusters& images, double worse_risk, double pass_risk) const {
    const double unseen = unseen_share(images);
    Compared result{{images.mean(), images.bound(-1, kFinalRisk, unseen),
                     images.bound(1, kFinalRisk, unseen), images.count()}};
    const double high = images.bound(1, worse_risk, unseen);
    const double low = images.bound(-1, pass_risk, unseen);
    if (high < -tolerance_ - kSlack) {
      result.outcome = Outcome::kWorse;
    } else if (low >= -tolerance_ - kSlack) {
      result.outcome = low > 0 ? Outcome::kBetter : Outcome::kNoWorse;
    }
    result.suspect = high < 0 && images.mean() < -tolerance_;
    return result;
  }

 private:
  // Two unrelated models may differ on every input of some kind of image that the sample lacks.
  // Rounded weights only tip near-ties, one input at a time.
  double unseen_share(const Clusters& images) const {
    if (weights_ == WeightRelation::kNone || images.count() < kFewestToJudge) return 1;
    return weights_ == WeightRelation::kIdentical ? 0 : 1 / images.typical_weight();
  }

  double tolerance_;
  WeightRelation weights_;
};

// As if there were `factor` times as many images.
Check judge_scaled(const Changes& changes, double tolerance, WeightRelation weights, double risk,
                   double factor) {
  const Judge judge(tolerance, weights);
  const double share = risk / 4;  // for the whole, the clean images, the conditions and the classes
  Check check{tolerance};
  check.overall = judge.compare(changes.overall.images().scaled(factor), share, risk);
  check.clean = judge.compare(changes.clean.images().scaled(factor), share, risk);
  const auto compare_parts = [&](const auto& tallies, auto& parts, auto key) {
    const double each = share / static_cast<double>(tallies.size());
    for (const auto& [id, tally] : tallies)
      parts.emplace_back(key(id), judge.compare(tally.images().scaled(factor), each, each));
  };
  compare_parts(changes.by_condition, check.by_condition, transform_with_id);
  compare_parts(changes.by_class, check.by_class, std::identity());
  conclude(check, weights);
  return check;
}

}  // namespace

void conclude(Check& check, WeightRelation weights) {
  bool worse = false;
  bool suspect = false;
  const auto note = [&](const Compared& part) {
    worse = worse || part.outcome == Outcome::kWorse;
    suspect = suspect || part.suspect;
  };
  const auto note_all = [&](auto& parts) {
    for (const auto& part : parts) note(part.second);
    std::ranges::stable_sort(parts, {}, [](const auto& part) {
      return std::pair(part.second.outcome != Outcome::kWorse, part.second.change.value);
    });
  };
  note(check.overall);
  note(check.clean);
  note_all(check.by_condition);
  note_all(check.by_class);

  const bool clean_holds = weights != WeightRelation::kNone || passes(check.clean.outcome);
  if (worse) {
    check.outcome = Outcome::kWorse;
  } else if (clean_holds && !suspect && check.clean.change.images >= kFewestToJudge) {
    check.outcome = check.overall.outcome;
  }
}

uint64_t images_to_add(uint64_t images, double factor) {
  const double more = static_cast<double>(images) * (factor - 1);
  const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(more)) - 1));
  return std::llround(std::ceil(more / unit) * unit);
}

const char* outcome_name(Outcome outcome) {
  if (passes(outcome)) return outcome == Outcome::kBetter ? "better" : "no_worse";
  return outcome == Outcome::kWorse ? "worse" : "inconclusive";
}

void Changes::add(const Seed& image, std::span<const Observation> inputs, size_t cells) {
  const auto change = [&](const Opinions& opinions) {
    return int{opinions.main().label == image.label} -
           int{opinions.others()[0].label == image.label};
  };
  ImageTally& of_class = by_class[image.label];
  clean.add(change(image.opinions));
  for (ImageTally* tally : {&overall, &of_class}) {
    // Every image has its clean input, so in a part of a sweep that would count for too much.
    tally->add(change(image.opinions), ratio(inputs.size(), cells));
    for (const Observation& input : inputs) tally->add(change(input.opinions));
  }
  for (const Observation& input : inputs)
    by_condition[input.transform->id].add(change(input.opinions));
  for (ImageTally* tally : {&overall, &clean, &of_class}) tally->end_image();
  for (auto& [id, tally] : by_condition) tally.end_image();
}

bool Check::settled() const {
  const auto holds = [](const auto& part) { return passes(part.second.outcome); };
  return outcome == Outcome::kWorse ||
         (passes(outcome) && std::ranges::all_of(by_condition, holds));
}

Check judge_changes(const Changes& changes, double tolerance, WeightRelation weights, double risk) {
  Check check = judge_scaled(changes, tolerance, weights, risk, 1);
  if (check.outcome != Outcome::kInconclusive || risk < kFinalRisk) return check;
  // One image of a class, many times over, would pass for proof about the class.
  Changes likely = changes;
  std::erase_if(likely.by_class, [&](const auto& entry) {
    return !std::ranges::find(check.by_class, entry.first, [](auto& part) {
              return part.first;
            })->second.suspect;
  });
  for (int step = 1; step <= 38 && !check.more_images; ++step) {
    const double factor = std::pow(1.2, step);  // up to a thousand
    if (judge_scaled(likely, tolerance, weights, risk, factor).outcome == Outcome::kInconclusive)
      continue;
    check.more_images = images_to_add(changes.clean.images().count(), factor);
  }
  return check;
}

}  // namespace nnfuzz
