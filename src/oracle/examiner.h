// A worker's means of asking a run's models about images, and the run's task about their outputs.
#pragma once

#include "model/predictor.h"
#include "oracle/run_models.h"

namespace nnfuzz {

// One Examiner serves one thread.
class Examiner {
 public:
  // With `exact_taps`, a quantized model's plain failures need no confirming.
  Examiner(const RunModels& models, size_t batch, bool exact_taps = false);

  // Runs every model on a batch. The main model's results stay valid until the next call.
  const PredictionBatch& run(ImageSpan images);
  // Of an image in that batch.
  ModelOutputs outputs(size_t index) const { return {batched_.results, index}; }
  // Those of each unmodified model on this image alone, which have the last word.
  ModelOutputs outputs_alone(ImageSpan image) { return {alone_.predict(image), 0}; }

  // Tests an image of the batch, and again alone if the taps or the batch might have failed it.
  Examination examine(size_t index, const TestCase& image);
  Referee ask_referee(ImageSpan image, const Seed* seed, const Finding& finding);

 private:
  // The main model and the others, with their latest results.
  struct Predictors {
    std::vector<Predictor> each;
    std::vector<const PredictionBatch*> results;

    std::span<const PredictionBatch* const> predict(ImageSpan images);
  };

  const Task* task_;
  bool trusted_;  // whether the main model's batched results are its own
  Predictors batched_;
  Predictors alone_;
  std::optional<Predictor> referee_;
  ImageSpan images_;
};

// Whether a quantized or float16 model, tapped and in batches of that size, gives the very scores
// that it gives unmodified and alone. A tap that costs it a fusion changes many of them, so this
// compares some thousands, on the seeds; with too few to tell, it is false.
bool taps_are_exact(const RunModels& models, const std::vector<Seed>& seeds, size_t batch);

}  // namespace nnfuzz
