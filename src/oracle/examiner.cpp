#include "oracle/examiner.h"

#include <cmath>

namespace nnfuzz {
namespace {

// In float32, taps and batch size move logits by a thousandth of this.
constexpr float kNeedsConfirming = 0.01F;

}  // namespace

void Examiner::Runners::run(ImageSpan images) {
  results.clear();
  shape = images.shape;
  for (Runner& runner : runners) results.push_back(&runner.run(images));
}

std::vector<const Annotation*> Examiner::Runners::answers(size_t index) const {
  std::vector<const Annotation*> all;
  all.reserve(results.size());
  for (const Results* one : results) all.push_back(&one->answers[index]);
  return all;
}

Examiner::Examiner(const RunModels& models, size_t batch, bool exact_taps)
    : models_(&models), trusted_(exact_taps || !models.main.cost().low_precision), shifts_{0} {
  batched_.runners.emplace_back(models.main, batch);
  alone_.runners.emplace_back(models.plain, 1);
  for (const Model& other : models.others) {
    shifts_.push_back(label_shift(models.main.classes(), other));
    batched_.runners.emplace_back(other, batch);
    alone_.runners.emplace_back(other, 1);
  }
  if (models.referee) referee_.emplace(*models.referee, 1);
}

const Results& Examiner::run(ImageSpan images) {
  images_ = images;
  batched_.run(images);
  return *batched_.results[0];
}

Examination Examiner::read(const Runners& runners, size_t index, const Expected& wanted,
                           bool brief) const {
  if (models_->task)
    return judge_scene(*models_->task, models_->failure, wanted, runners.answers(index),
                       runners.shape);
  const int32_t expected = wanted.label;
  Opinions opinions{.count = static_cast<uint8_t>(runners.results.size())};
  for (size_t i = 0; i < opinions.count; ++i) {
    const int32_t own = runners.results[i]->predicted[index];
    opinions.all[i].label = own;
    if (own == kNonFiniteLabel) continue;
    // A background class that the main model lacks becomes one past its last.
    opinions.all[i].label = own + shifts_[i] >= 0 ? own + shifts_[i] : models_->main.classes();
    opinions.all[i].gap = std::max(margin(runners.results[i]->logits(index), own), 0.0F);
  }
  const Opinion& main = opinions.main();
  const Verdict verdict = decide(
      models_->failure, opinions, expected,
      main.label == expected ? main.gap : margin(runners.results[0]->logits(index), expected));
  for (size_t i = 0; i < opinions.count && !(brief && verdict.passes); ++i) {
    const int32_t own = runners.results[i]->predicted[index];
    if (own >= 0) opinions.all[i].confidence = confidence(runners.results[i]->logits(index), own);
  }
  return {opinions, verdict};
}

Examination Examiner::examine(size_t index, const Expected& expected, bool brief) {
  Examination first = read(batched_, index, expected, brief);
  const bool plain = first.about ? models_->failure == Failure::kWrongLabel &&
                                       first.verdict.failure != FindingKind::kNonFinite &&
                                       first.verdict.margin <= -kNeedsConfirming
                                 : first.verdict.failure == FindingKind::kMisclassified &&
                                       first.opinions.main().gap >= kNeedsConfirming;
  if (!first.verdict.failure || (plain && trusted_)) return first;
  return confirm(images_.slice(index, 1), expected);
}

Examination Examiner::confirm(ImageSpan image, const Expected& expected) {
  alone_.run(image);
  return read(alone_, 0, expected, false);
}

std::vector<const Annotation*> Examiner::answers_alone(ImageSpan image) {
  alone_.run(image);
  return alone_.answers(0);
}

Referee Examiner::ask_referee(ImageSpan image, const Expected& expected, const Finding& finding) {
  if (!referee_) return Referee::kAbsent;
  if (models_->task)
    return has_it_right(*models_->task, *expected.seed, finding, referee_->run(image).answers[0],
                        image.shape)
               ? Referee::kKeeps
               : Referee::kDoubts;
  const int32_t own = referee_->run(image).predicted[0];
  const bool keeps =
      own >= 0 && own + label_shift(models_->main.classes(), *models_->referee) == expected.label;
  return keeps ? Referee::kKeeps : Referee::kDoubts;
}

bool taps_are_exact(const RunModels& models, const std::vector<Seed>& seeds, size_t batch) {
  constexpr size_t kLogits = 4000;
  const size_t count = std::max<size_t>(kLogits / models.main.classes(), 4);
  // Another runtime's choice of kernels cannot be seen.
  if (!models.main.cost().low_precision || !models.main.has_graph() || !models.others.empty() ||
      models.task || seeds.size() < count)
    return false;
  Images images{models.main.shape(), {}};
  for (size_t i = 0; i < count; ++i) images.add(seeds[i * seeds.size() / count].pixels);
  return Runner(models.main, batch).run(images.span()).all_logits ==
         Runner(models.plain, 1).run(images.span()).all_logits;
}

}  // namespace nnfuzz
