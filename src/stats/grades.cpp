#include "stats/grades.h"

#include <utility>
#include "stats/image_tally.h"

namespace nnfuzz {
namespace {

// All that the inputs say of one class.
struct ClassGrades {
  struct Hit : Grade::Hit {
    uint32_t image;
  };
  struct Count : Grade::Count {
    uint32_t image;
  };

  std::vector<Hit> hits;  // best first
  std::vector<Count> counts;

  uint64_t images() const {
    uint64_t count = 0;
    int64_t last = -1;
    for (const Count& one : counts)
      count += one.truths > 0 && std::exchange(last, one.image) != one.image ? 1 : 0;
    return count;
  }
};

// Of the 101 from 0 to 1, each a multiple of 0.01 as NumPy rounds it.
int levels_reached(double recall) {
  auto level = static_cast<int>(recall * 100) + 1;
  while (level * 0.01 > recall) --level;
  return std::min(level, 100) + 1;
}

// The mean over the thresholds of IoU, and that at the first.
class Precision {
 public:
  std::pair<double, double> average(const ClassGrades& grades, std::span<const uint8_t> drawn,
                                    double truths) {
    std::array<double, Grade::kThresholds> right{};
    std::array<double, Grade::kThresholds> ignored{};
    for (auto& curve : curves_) curve.clear();
    double seen = 0;
    for (const ClassGrades::Hit& hit : grades.hits) {
      const double copies = drawn[hit.image];
      seen += copies;
      if (copies == 0 || (hit.right | hit.ignored) == 0) continue;
      for (int level = 0; level < Grade::kThresholds; ++level) {
        if ((hit.ignored >> level & 1) != 0) ignored[level] += copies;
        if ((hit.right >> level & 1) == 0) continue;
        right[level] += copies;
        curves_[level].emplace_back(levels_reached(right[level] / truths),
                                    right[level] / (seen - ignored[level]));
      }
    }
    double sum = 0;
    for (const Curve& curve : curves_) sum += area(curve);
    return {sum / Grade::kThresholds, area(curves_[0])};
  }

 private:
  using Curve = std::vector<std::pair<int, double>>;  // levels of recall reached, and precision

  // At each level, the best precision at that recall or above.
  static double area(const Curve& curve) {
    double best = 0;
    double sum = 0;
    for (size_t i = curve.size(); i-- > 0;) {
      best = std::max(best, curve[i].second);
      sum += best * (curve[i].first - (i > 0 ? curve[i - 1].first : 0));
    }
    return sum / 101;
  }

  std::array<Curve, Grade::kThresholds> curves_;
};

// NaN if no image drawn has the class.
std::pair<double, double> class_score(TaskKind task, const ClassGrades& grades,
                                      std::span<const uint8_t> drawn, Precision& precision) {
  double truths = 0;
  double found = 0;
  double answers = 0;
  for (const ClassGrades::Count& count : grades.counts) {
    const double copies = drawn[count.image];
    truths += copies * count.truths;
    found += copies * count.found;
    answers += copies * count.answers;
  }
  if (truths == 0) return {NAN, NAN};
  if (task == TaskKind::kDetect) return precision.average(grades, drawn, truths);
  return {task == TaskKind::kSegment ? found / (truths + answers - found)
                                     : 2 * found / (truths + answers),
          0};
}

std::array<Estimate, kSizes.size()> found_by_size(TaskKind task,
                                                  std::span<const GradedInput> inputs) {
  std::array<ImageTally, kSizes.size()> tallies;
  for (size_t i = 0; i < inputs.size() && task != TaskKind::kMultiLabel; ++i) {
    for (const Grade::Count& count : inputs[i].grade->counts) {
      const bool background = task == TaskKind::kSegment && count.label == 0;
      if (count.truths > 0 && !background)
        tallies.at(count.size).add(ratio(count.found, count.truths));
    }
    if (i + 1 < inputs.size() && inputs[i + 1].image == inputs[i].image) continue;
    for (ImageTally& tally : tallies) tally.end_image();
  }
  std::array<Estimate, kSizes.size()> all;
  std::ranges::transform(tallies, all.begin(), &ImageTally::estimate);
  return all;
}

}  // namespace

Scores score_grades(TaskKind task, std::span<const GradedInput> inputs,
                    const Resampling& resampling) {
  std::map<int32_t, ClassGrades> classes;
  Scores scores{.by_size = found_by_size(task, inputs)};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto [image, grade] = inputs[i];
    for (const Grade::Hit& hit : grade->hits) classes[hit.label].hits.push_back({hit, image});
    for (const Grade::Count& count : grade->counts)
      classes[count.label].counts.push_back({count, image});
    scores.all.images += i == 0 || inputs[i - 1].image != image ? 1 : 0;
  }
  std::erase_if(classes, [](const auto& entry) { return entry.second.images() == 0; });
  if (classes.empty()) return {};
  scores.at_half.images = scores.all.images;
  for (auto& [label, grades] : classes) {
    std::ranges::stable_sort(grades.hits, std::greater{}, &Grade::Hit::score);
    scores.by_class[label].images = grades.images();
  }

  Precision precision;
  for (size_t draw = 0; draw < Resampling::kDraws; ++draw) {
    double sum = 0;
    double at_half = 0;
    double count = 0;
    for (const auto& [label, grades] : classes) {
      const auto [value, half] = class_score(task, grades, resampling.counts(draw), precision);
      scores.by_class[label].draws.push_back(value);
      if (std::isnan(value)) continue;
      sum += value;
      at_half += half;
      count += 1;
    }
    scores.all.draws.push_back(count > 0 ? sum / count : NAN);
    scores.at_half.draws.push_back(count > 0 ? at_half / count : NAN);
  }
  return scores;
}

Scores score_grades(TaskKind task, const std::vector<Grade>& grades) {
  std::vector<GradedInput> inputs;
  inputs.reserve(grades.size());
  for (const Grade& grade : grades)
    inputs.push_back({static_cast<uint32_t>(inputs.size()), &grade});
  return score_grades(task, inputs, Resampling(grades.size()));
}

}  // namespace nnfuzz
