// A worker's means of asking a run's models about images.
#pragma once

#include <optional>
#include <vector>

#include "oracle/oracle.h"
#include "oracle/run_models.h"
#include "oracle/scene_oracle.h"
#include "runtime/runner.h"

namespace nnfuzz {

// One Examiner serves one thread.
class Examiner {
 public:
  // With `exact_taps`, a quantized model's plain failures need no confirming.
  Examiner(const RunModels& models, size_t batch, bool exact_taps = false);

  // Runs every model on a batch. The main model's results stay valid until the next call.
  const Results& run(ImageSpan images);
  // Of an image in that batch. A failure that the taps or the batch might have caused is checked
  // with confirm().
  // With `brief`, a passing image's confidences are left at zero.
  Examination examine(size_t index, const Expected& expected, bool brief = false);

  // The same image's, as they are.
  Opinions opinions(size_t index) const { return read(batched_, index, {}, false).opinions; }
  // The last word: each unmodified model, on this image alone.
  Examination confirm(ImageSpan image, const Expected& expected);
  Referee ask_referee(ImageSpan image, const Expected& expected, const Finding& finding);

  // For a task beyond classification: the models' answers to an image of that batch, or of the
  // unmodified models to this one. They stay valid until the next such call.
  std::vector<const Annotation*> answers(size_t index) const { return batched_.answers(index); }
  std::vector<const Annotation*> answers_alone(ImageSpan image);

 private:
  // The main model and the others, with their latest results.
  struct Runners {
    std::vector<Runner> runners;
    std::vector<const Results*> results;
    Shape shape;
    void run(ImageSpan images);
    std::vector<const Annotation*> answers(size_t index) const;
  };
  Examination read(const Runners& runners, size_t index, const Expected& expected,
                   bool brief) const;

  const RunModels* models_;
  bool trusted_;  // whether the main model's batched results are its own
  std::vector<int> shifts_;
  Runners batched_;
  Runners alone_;
  std::optional<Runner> referee_;
  ImageSpan images_;
};

// Whether a quantized or float16 model, tapped and in batches of that size, gives the very logits
// that it gives unmodified and alone. A tap that costs it a fusion changes many of them, so this
// compares some thousands, on the seeds; with too few to tell, it is false.
bool taps_are_exact(const RunModels& models, const std::vector<Seed>& seeds, size_t batch);

}  // namespace nnfuzz
