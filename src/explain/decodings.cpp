// The usual faults in a model's last steps; see searches.h.
#include "explain/searches.h"

namespace nnfuzz {
namespace {

using Row = std::span<float>;
using Edit = std::function<void(FieldRole, Row)>;

void apply_softmax(Row row) { std::ranges::copy(probabilities(row), row.begin()); }

float logit(float score) {
  const float safe = std::clamp(score, 1e-12F, 1 - 1e-7F);
  return std::log(safe / (1 - safe));
}

Edit on_each(std::vector<FieldRole> roles, std::function<float(float)> change) {
  return [roles = std::move(roles), change = std::move(change)](FieldRole role, Row row) {
    if (std::ranges::count(roles, role) > 0) std::ranges::transform(row, row.begin(), change);
  };
}

Edit on_classes(void (*change)(Row)) {
  return [change](FieldRole role, Row row) {
    if (role == FieldRole::kClasses) change(row);
  };
}

Edit on_boxes(std::function<std::array<float, 4>(float, float, float, float)> change) {
  return [change = std::move(change)](FieldRole role, Row row) {
    if (role == FieldRole::kPlaces && row.size() == 4)
      std::ranges::copy(change(row[0], row[1], row[2], row[3]), row.begin());
  };
}

// By least squares: the factor that takes the reference's numbers of that role to the copy's.
float fitted_factor(const Planting& now, FieldRole wanted) {
  const Study& study = now.study();
  double both = 0;
  double ours = 0;
  for (size_t photo = 0; photo < study.half(); ++photo) {
    for (const auto& [role, field] : study.reference().head().fields) {
      if (role != wanted) continue;
      const bool logits = now.fed(photo).batch.width > 0;
      const std::vector<float> a =
          logits ? study.coordinates(now.fed(photo)) : now.fed(photo).values[field.tensor];
      const std::vector<float> b =
          logits ? study.coordinates(now.theirs(photo)) : now.theirs(photo).values[field.tensor];
      each_place(field, std::min(a.size(), b.size()), [&](size_t at) {
        both += double{a[at]} * b[at];
        ours += double{a[at]} * a[at];
      });
    }
  }
  return ours > 0 ? static_cast<float>(both / ours) : 1;
}

void add_factor(const Planting& now, FieldRole role, const char* things,
                std::vector<Decoding>& all) {
  const float factor = fitted_factor(now, role);
  if (factor == 0 || (factor > 0.9F && factor < 1.1F)) return;
  all.push_back(
      {fmt::format("its {} are {:.3g} times the reference's, as with a wrong unit or output scale",
                   things, factor),
       fmt::format("divide its {} by {:.3g}", things, factor),
       on_each({role}, [factor](float value) { return factor * value; }), nullptr, true});
}

// A classifier's values are logits, whatever its outputs are.
std::vector<Decoding> of_logits() {
  constexpr const char* kOnce = "apply softmax once, and nothing else, to its last layer's outputs";
  return {
      {"its scores have been through softmax twice, which flattens every confidence",
       "remove one softmax", on_classes(apply_softmax)},
      {"its scores have been through a sigmoid in place of softmax", kOnce,
       on_each({FieldRole::kClasses}, [](float value) { return -std::log1p(std::exp(-value)); })},
      {"its scores have been through a sigmoid that the reference lacks", kOnce,
       on_each({FieldRole::kClasses}, logistic)},
      {"its probabilities have been through a sigmoid", kOnce, on_classes([](Row row) {
         apply_softmax(row);
         std::ranges::transform(row, row.begin(), logistic);
       })},
      {"its logits have been through a ReLU", kOnce,
       on_each({FieldRole::kClasses}, [](float value) { return std::max(value, 0.0F); })}};
}

std::vector<Decoding> of_scores(const Head& head) {
  const auto has = [&](FieldRole role) {
    return std::ranges::count(head.fields, role, [](const auto& one) { return one.first; }) > 0;
  };
  std::vector<std::pair<const char*, std::vector<FieldRole>>> groups{
      {"scores", {FieldRole::kClasses, FieldRole::kScore}}};
  if (has(FieldRole::kClasses) && has(FieldRole::kScore))
    groups.insert(groups.end(), {{"class scores", {FieldRole::kClasses}},
                                 {"objectness scores", {FieldRole::kScore}}});
  std::vector<Decoding> all;
  for (const auto& [name, roles] : groups) {
    all.push_back(
        {fmt::format("its {} have been through a sigmoid once more than the reference's", name),
         fmt::format("remove one sigmoid from its {}", name), on_each(roles, logistic)});
    all.push_back({fmt::format("its {} lack the sigmoid that the reference's have", name),
                   fmt::format("apply a sigmoid to its {}", name), on_each(roles, logit)});
  }
  all.push_back({"its scores are 1 minus the reference's", "take each of its scores from 1",
                 on_each(groups[0].second, [](float score) { return 1 - score; })});
  if (has(FieldRole::kClasses)) {
    all.push_back({"its class scores have been through a softmax that the reference's have not",
                   "remove that softmax", on_classes(apply_softmax)});
    all.push_back({"its class scores have been through a softmax in place of a sigmoid",
                   "replace that softmax with a sigmoid", on_classes([](Row row) {
                     std::ranges::transform(row, row.begin(), logit);
                     apply_softmax(row);
                   })});
  }
  if (has(FieldRole::kPlaces))
    all.push_back(
        {"all its outputs have been through a sigmoid, boxes included", "remove that sigmoid",
         on_each({FieldRole::kClasses, FieldRole::kScore, FieldRole::kPlaces}, logistic)});
  return all;
}

void add_box_faults(Shape input, std::vector<Decoding>& all) {
  using Four = std::array<float, 4>;
  const auto across = static_cast<float>(input.width);
  const auto down = static_cast<float>(input.height);
  const auto add = [&](const char* theirs, const char* ours, auto change) {
    all.push_back(
        {fmt::format("its boxes are given as {}, and the reference's as {}", theirs, ours),
         fmt::format("convert its boxes to {}", ours), on_boxes(change)});
  };
  constexpr const char* kCentres = "a centre and a size";
  constexpr const char* kCorners = "two corners";
  constexpr const char* kSizes = "the top left corner and a size";
  add("shares of the image", "pixels", [=](float a, float b, float c, float d) {
    return Four{a / across, b / down, c / across, d / down};
  });
  add("pixels", "shares of the image", [=](float a, float b, float c, float d) {
    return Four{a * across, b * down, c * across, d * down};
  });
  add(kCorners, kCentres, [](float x, float y, float w, float h) {
    return Four{x - w / 2, y - h / 2, x + w / 2, y + h / 2};
  });
  add(kSizes, kCentres,
      [](float x, float y, float w, float h) { return Four{x - w / 2, y - h / 2, w, h}; });
  add(kCentres, kCorners, [](float a, float b, float c, float d) {
    return Four{(a + c) / 2, (b + d) / 2, c - a, d - b};
  });
  add(kSizes, kCorners,
      [](float a, float b, float c, float d) { return Four{a, b, c - a, d - b}; });
  add("y before x", "x before y",
      [](float a, float b, float c, float d) { return Four{b, a, d, c}; });
}

// Scores that rounding has wiped out are near whatever makes the reference's small.
bool has_lost_its_scores(const Planting& now) {
  if (!now.study().has_many_numbers()) return false;
  const Answer& answer = now.theirs(now.telling_photos()[0]);
  return std::ranges::any_of(now.study().reference().head().fields, [&](const auto& one) {
    if (one.first != FieldRole::kClasses && one.first != FieldRole::kScore) return false;
    const HeadField& field = one.second;
    const std::vector<float>& values = answer.values[field.tensor];
    bool is_flat = true;
    each_place(field, values.size(),
               [&](size_t at) { is_flat &= values[at] == values[field.place(0, 0)]; });
    return is_flat;
  });
}

std::vector<Decoding> of_raw_outputs(const Planting& now) {
  if (now.study().reference().head().fields.empty() || has_lost_its_scores(now)) return {};
  const Model& reference = now.study().reference();
  std::vector<Decoding> all =
      reference.head().width > 0 ? of_logits() : of_scores(reference.head());
  if (reference.task().parts.boxes) add_box_faults(reference.shape(), all);
  add_factor(now, FieldRole::kPlaces, "boxes' numbers", all);
  add_factor(now, FieldRole::kClasses, reference.head().width > 0 ? "logits" : "class scores", all);
  add_factor(now, FieldRole::kScore, "scores", all);
  return all;
}

}  // namespace

Planting find_decoding(const Planting& now) {
  const Study& study = now.study();
  if (now.unexplained() <= kNothingLeft) return now;
  std::vector<Decoding> all = faults_of_boxes(now);
  std::ranges::move(faults_of_figures(now), std::back_inserter(all));
  if (!now.theirs(0).values.empty())
    std::ranges::move(of_raw_outputs(now), std::back_inserter(all));
  if (all.empty()) return now;
  const size_t photos = std::min<size_t>(study.half(), study.has_many_numbers() ? 3 : 16);
  std::vector<double> distances(all.size());
  study.pool().run(all.size(), [&](int /*worker*/, size_t i) {
    for (size_t photo = 0; photo < photos; ++photo)
      distances[i] += study.distance(decoded(study, now.fed(photo), all[i]), now.theirs(photo));
  });
  double present = 0;
  for (size_t photo = 0; photo < photos; ++photo) present += now.distance(photo);
  // A named fault goes before a fitted factor that does no better.
  const double least = std::ranges::min(distances);
  const auto best = std::ranges::find_if(
      distances, [&](double distance) { return distance <= 1.1 * least + 1e-9 * present; });
  if (least > present / 2) return now;
  const Planting decoding = now.with_decoding(all[best - distances.begin()]);
  return decoding.is_confirmed_over(now) ? decoding : now;
}

}  // namespace nnfuzz
