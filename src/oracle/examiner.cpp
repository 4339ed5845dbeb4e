#include "oracle/examiner.h"

namespace nnfuzz {

std::span<const PredictionBatch* const> Examiner::Predictors::predict(ImageSpan images) {
  results.clear();
  for (Predictor& predictor : each) results.push_back(&predictor.predict(images));
  return results;
}

Examiner::Examiner(const RunModels& models, size_t batch, bool exact_taps)
    : task_(models.task.get()), trusted_(exact_taps || !models.main.cost().low_precision) {
  batched_.each.emplace_back(models.main, batch);
  alone_.each.emplace_back(models.plain, 1);
  for (const Model& other : models.others) {
    batched_.each.emplace_back(other, batch);
    alone_.each.emplace_back(other, 1);
  }
  if (models.referee) referee_.emplace(*models.referee, 1);
}

const PredictionBatch& Examiner::run(ImageSpan images) {
  images_ = images;
  return *batched_.predict(images)[0];
}

Examination Examiner::examine(size_t index, const TestCase& image) {
  Examination seen = task_->test(image, outputs(index));
  if (seen.result.failure && (seen.doubtful || !trusted_))
    seen = task_->test(image, outputs_alone(images_.slice(index, 1)));
  return seen;
}

Referee Examiner::ask_referee(ImageSpan image, const Seed* seed, const Finding& finding) {
  if (!referee_) return Referee::kAbsent;
  const bool keeps =
      task_->gives(finding.right_answer(), seed, finding, {&referee_->predict(image), 0});
  return keeps ? Referee::kKeeps : Referee::kDoubts;
}

bool taps_are_exact(const RunModels& models, const std::vector<Seed>& seeds, size_t batch) {
  constexpr size_t kScores = 4000;
  const size_t width = models.main.head().width;
  // Another runtime's choice of kernels cannot be seen.
  if (!models.main.cost().low_precision || !models.main.has_graph() || !models.others.empty() ||
      width == 0)
    return false;
  const size_t count = std::max<size_t>(kScores / width, 4);
  if (seeds.size() < count) return false;
  Images images{models.main.shape(), {}};
  for (size_t i = 0; i < count; ++i) images.add(seeds[i * seeds.size() / count].pixels);
  return Predictor(models.main, batch).predict(images.span()).all_scores ==
         Predictor(models.plain, 1).predict(images.span()).all_scores;
}

}  // namespace nnfuzz
