// The models of a run, and a worker's means of asking them about images.
#pragma once

#include <optional>
#include <vector>

#include "campaign/oracle.h"
#include "record/settings.h"
#include "runtime/runner.h"
#include "store/run_folder.h"

namespace nnfuzz {

struct Panel {
  // Throws InputError if a second model has other classes.
  explicit Panel(Model tapped, std::vector<Model> against = {}, std::optional<Model> judge = {});

  Model main;
  Model plain;  // the main model with no taps
  std::vector<Model> others;
  std::optional<Model> referee;
};

// What to add to the other model's labels to get the main one's: nonzero where only one of them has
// ImageNet's extra background class. Throws InputError for any other difference.
int label_shift(int main_classes, const Model& other);

// The taps that a run with these settings reads.
Taps taps_for(const RunSettings& settings);
// Throws InputError if the file is gone or has changed.
Model load_recorded(const RunFolder& folder, const ModelRecord& record, const Taps& taps = {});
// With `search`, as the search ran it; otherwise with no taps and no referee.
Panel load_panel(const RunFolder& folder, const RunSettings& settings, bool search);

struct Examination {
  Opinions opinions;
  Verdict verdict;
};

// One Examiner serves one thread.
class Examiner {
 public:
  Examiner(const Panel& panel, size_t batch);

  // Runs every model on a batch. The main model's results stay valid until the next call.
  const Results& run(ImageSpan images);
  // Of an image in that batch. A failure that the taps or the batch might have caused is checked
  // with confirm().
  // With `brief`, a passing image's confidences are left at zero.
  Examination examine(size_t index, int32_t expected, bool brief = false);

  // The last word: each unmodified model, on this image alone.
  Examination confirm(ImageSpan image, int32_t expected);
  Referee ask_referee(ImageSpan image, int32_t expected);

 private:
  // The main model and the others, with their latest results.
  struct Bench {
    std::vector<Runner> runners;
    std::vector<const Results*> results;
    void run(ImageSpan images);
  };
  Examination read(const Bench& bench, size_t index, int32_t expected, bool brief) const;

  const Panel* panel_;
  std::vector<int> shifts_;
  Bench batched_;
  Bench alone_;
  std::optional<Runner> referee_;
  ImageSpan images_;
};

}  // namespace nnfuzz
