// A worker's means of asking a run's models about images.
#pragma once

#include <optional>
#include <vector>

#include "oracle/oracle.h"
#include "oracle/run_models.h"
#include "runtime/runner.h"

namespace nnfuzz {

struct Examination {
  Opinions opinions;
  Verdict verdict;
};

// One Examiner serves one thread.
class Examiner {
 public:
  Examiner(const RunModels& models, size_t batch);

  // Runs every model on a batch. The main model's results stay valid until the next call.
  const Results& run(ImageSpan images);
  // Of an image in that batch. A failure that the taps or the batch might have caused is checked
  // with confirm().
  // With `brief`, a passing image's confidences are left at zero.
  Examination examine(size_t index, int32_t expected, bool brief = false);

  // The same image's, as they are.
  Opinions opinions(size_t index) const { return read(batched_, index, 0, false).opinions; }
  // The last word: each unmodified model, on this image alone.
  Examination confirm(ImageSpan image, int32_t expected);
  Referee ask_referee(ImageSpan image, int32_t expected);

 private:
  // The main model and the others, with their latest results.
  struct Runners {
    std::vector<Runner> runners;
    std::vector<const Results*> results;
    void run(ImageSpan images);
  };
  Examination read(const Runners& runners, size_t index, int32_t expected, bool brief) const;

  const RunModels* models_;
  std::vector<int> shifts_;
  Runners batched_;
  Runners alone_;
  std::optional<Runner> referee_;
  ImageSpan images_;
};

}  // namespace nnfuzz
