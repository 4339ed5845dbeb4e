#include "advice/causes.h"

#include <set>

namespace nnfuzz {
namespace {

// Of labelled classes, each once for an image; a mask's background is none.
struct NamingCounts {
  size_t labelled = 0;
  size_t named = 0;  // the model gives it some class
  size_t right = 0;
};

size_t classes_labelled(const Annotation& truth) {
  std::set<int32_t> classes(truth.mask.begin(), truth.mask.end());
  classes.erase(0);
  classes.erase(kNoClass);
  for (const Object& one : truth.boxes) classes.insert(one.label);
  for (const Object& one : truth.tags) classes.insert(one.label);
  if (truth.label) classes.insert(*truth.label);
  classes.erase(kOtherClass);
  return classes.size();
}

// With each image held to the labels of the one that is `step` rows on.
NamingCounts count_namings(const AdviceSample& sample, const Feeding& now, int step) {
  const Model& model = now.model();
  const Parts parts = model.task().parts;
  NamingCounts counts;
  for (size_t place = 0; place < sample.size(); ++place) {
    const size_t other = place + step;
    if (other >= sample.size() || sample[other].row != sample[place].row + step) continue;
    const Annotation& truth = sample[other].truth;
    counts.labelled += classes_labelled(truth);
    for (const auto& [label, answer] :
         namings(parts, truth, now.output(place), model.run_threshold())) {
      if (parts.mask && (label == 0 || answer == 0)) continue;
      ++counts.named;
      counts.right += label == answer ? 1 : 0;
    }
  }
  return counts;
}

std::string how_it_is_read(const Model& model) {
  if (!model.task().parts.boxes) return "its output is read wrongly (--output, --task)";
  return fmt::format("its outputs are not laid out as {} (--decode)", model.head().reading.decode);
}

// A list of detections does not show how many classes its model has, so every labelled one counts.
std::string fault_of_few_classes(const AdviceSample& sample, const Feeding& now) {
  const Model& model = now.model();
  std::set<int32_t> reported;
  std::set<int32_t> labelled;
  for (size_t place = 0; model.head().open_classes && place < sample.size(); ++place) {
    for (const Object& one : now.output(place).annotation().boxes) reported.insert(one.label);
    for (const Object& one : sample[place].truth.boxes) labelled.insert(one.label);
  }
  if (reported.empty() || 4 * reported.size() > labelled.size()) return {};
  return fmt::format(
      "it reports only {}, and the labels have {}; name its classes with --classes, as the labels "
      "call them, so that the others do not count",
      counted(reported.size(), "class"), labelled.size());
}

// Empty unless the labels themselves show it.
std::string fault_of_labels(const AdviceSample& sample, const Feeding& now) {
  const NamingCounts counts = count_namings(sample, now, 0);
  if (counts.labelled == 0) {
    return "the labels hold nothing of the model's classes; check that they are the right files, "
           "and name the model's classes with --classes";
  }
  if (std::string fault = fault_of_few_classes(sample, now); !fault.empty()) return fault;
  for (const int step : {1, -1}) {
    const NamingCounts moved = count_namings(sample, now, step);
    const double chance = now.model().task().parts.located() ? 0 : 1.0 / now.model().classes();
    if (moved.labelled < 10 ||
        ratio(moved.right, moved.labelled) < 0.3 + chance + ratio(counts.right, counts.labelled))
      continue;
    return fmt::format(
        "the labels seem to be those of other images, since each image fits the labels of the {} "
        "one; look for a missing or extra row",
        step > 0 ? "next" : "previous");
  }
  if (!now.model().task().parts.boxes || 4 * counts.named < counts.labelled) return {};
  if (2 * counts.right > counts.named) {
    return fmt::format(
        "it finds labelled objects, but its boxes fit them loosely or it reports much else; the "
        "labels may be incomplete, or {}",
        how_it_is_read(now.model()));
  }
  return "its boxes lie on labelled objects but have other classes; list the model's classes in "
         "its order with --classes, or see that the labels are not those of other photos";
}

}  // namespace

std::string likely_cause(const AdviceSample& sample, const Feeding& now) {
  const Model& model = now.model();
  const bool classifies = model.task().parts.label;
  const bool labelled = sample.request().labelled;
  const Bearing seen = now.bearing();
  if (2 * seen.non_finite > sample.size())
    return "its outputs are NaN or infinite; check the model and its runtime";
  if (std::string fault = labelled ? fault_of_labels(sample, now) : ""; !fault.empty())
    return fault;
  const std::string misfed = fmt::format(
      "it may need a mean and std of its own (--preprocess), or {}", how_it_is_read(model));
  if (seen.one_answer) {
    return labelled ? "it gives nearly every image one class; " + misfed
                    : "if the images are of one class, say so with labels; otherwise " + misfed;
  }
  const double chance = 1.0 / model.classes();
  if (classifies ? seen.confidence < chance + 0.3 * (1 - chance) : 5 * seen.sure < sample.size()) {
    return fmt::format(
        "it is sure of hardly anything; the images may not be of the kind that it knows, {}",
        misfed);
  }
  if (!model.task().parts.located()) {
    return "it is sure of other classes than the labelled ones; the labels may be in another order "
           "than its classes (--classes), of other images, or of another task";
  }
  return fmt::format(
      "it is sure of {}s where the labels have none of that class; they may be the labels of other "
      "photos or other classes (--classes), or {}",
      model.task().words.object, how_it_is_read(model));
}

std::string usual_causes(const Model& model) {
  return fmt::format(
      "the usual causes of a low score are --preprocess, --classes{}",
      !model.task().parts.boxes ? " and --label-offset" : ", --label-offset and --decode");
}

}  // namespace nnfuzz
