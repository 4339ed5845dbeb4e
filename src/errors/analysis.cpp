#include "errors/analysis.h"

#include "base/files.h"

namespace nnfuzz {

Analysis::Analysis(const Model& reviewed, Census taken, const SweptConditions& swept, uint64_t key,
                   WorkerPool& pool)
    : model(&reviewed),
      census(std::move(taken)),
      classes(study_classes(census)),
      slices(find_slices(census, classes, words(), key, pool)),
      suspects(find_suspects(census)),
      needs(find_needs(census, classes, slices, swept, pool)),
      cautions(reviewed.cautions()) {
  if (census.has_threshold())
    thresholds = study_thresholds(census, reviewed.spec().score_threshold);
  weaknesses = find_weaknesses(*this);
  for (const PassedOver& one : reviewed.passed_over()) {
    if (!one.restates) cautions.push_back("This says nothing of " + one.text());
  }
  cautions.insert(cautions.end(), swept.cautions.begin(), swept.cautions.end());
  for (const FactColumn& column : census.facts) {
    for (const std::string& doubt : column.doubts)
      cautions.push_back(fmt::format("The column {} {}", column.name, doubt));
  }
  if (census.skipped > 0)
    cautions.push_back("Skipped " + counted(census.skipped, "unreadable image"));
  if (const size_t copies = census.copies(); copies > 0) {
    cautions.push_back(
        fmt::format("{} of the images repeat others. They count in every figure, so the overall "
                    "intervals are too narrow; but they are no evidence for a slice or a class",
                    with_commas(copies)));
  }
}

size_t Analysis::mistakes() const {
  size_t count = 0;
  for (const ReviewedImage& image : census.images) count += image.mistakes();
  return count;
}

void Analysis::doubt_set_up(Advice given) {
  advice = std::move(given);
  const auto& [info, figure] = census.figures[0];
  if (advice.flags.empty() && !advice.reordered && !is_near_zero(figure.value, *model)) {
    cautions.push_back("Set-up: " + advice.text);
    return;
  }
  weaknesses.insert(weaknesses.begin(),
                    {"set_up",
                     fmt::format("its {} of {} may come from how it is set up", info.title,
                                 percent(figure.value)),
                     "The rest of this analysis is of the model as it is set up now", advice.text});
}

std::string Analysis::answer() const {
  const std::string name = fs::path(model->name()).filename().string();
  if (!weaknesses.empty()) return fmt::format("{}: {}", name, weaknesses[0].title);
  const std::string images = counted(census.images.size(), "image");
  if (mistakes() == 0) return fmt::format("{} has no {} in {}", name, words().mistake, images);
  return fmt::format("{} has {} in {}, and no slice or class is surely weaker than the rest", name,
                     counted(mistakes(), words().mistake), images);
}

ErrorTypeWords words_for(ErrorType type, const std::string& figure) {
  if (type == ErrorType::kLocation && figure != "box") {
    return {
        "location", "poor " + figure, fmt::format("poor {}s", figure),
        fmt::format("The class is right, but the {} matches its label by less than 0.5", figure),
        "Check that the labels are exact and consistent, or run the model on a larger input"};
  }
  static const ErrorTypeWords kWords[] = {
      {"class", "wrong class", "boxes of the wrong class",
       "The place is right, and the class is not",
       "See which classes it mixes up, and collect examples that tell them apart"},
      {"location", "badly placed", "badly placed boxes",
       "The class is right, and the box overlaps its object by an IoU of only 0.1 to 0.5",
       "Check that the labels' boxes are tight and consistent, or run the model on a larger input"},
      {"both", "wrong class and place", "boxes of the wrong class and place",
       "The box is near an object of another class",
       "Look at these boxes for parts of objects, or for labels that are missing"},
      {"duplicate", "duplicate", "duplicate boxes", "A surer box has found that object already",
       "Suppress overlapping boxes more strongly in your pipeline"},
      {"background", "nothing there", "boxes on the background", "The labels have nothing there",
       "Look for labels that are missing, and then train on more photos of such backgrounds"},
      {"missed", "missed", "objects that it misses outright", "The model reports nothing there",
       "Collect and label more of what it misses, or run it on a larger input"},
      {"non_finite", "NaN or infinite", "outputs that are not numbers",
       "The model's outputs are not numbers",
       "Run `nnfuzz inspect` with this data, which names the tensor that overflows"}};
  return kWords[static_cast<size_t>(type)];
}

}  // namespace nnfuzz
