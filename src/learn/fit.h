// Supervised training of a classifier, new or trained before.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <optional>
#include "data/dataset.h"
#include "learn/backend.h"
#include "learn/stage.h"
#include "learn/training_mutants.h"
#include "model/model.h"

namespace nnfuzz {

// The largest random change of each kind.
struct Augmentation {
  double degrees = 0;
  double scale = 0;     // as a share of the size
  double shift = 0;     // the same
  double colour = 0;    // of contrast, and half as much of brightness
  double noise = 0;     // standard deviation, on the 0-1 scale
  bool flip = false;    // left to right
  double blotches = 0;  // of a smooth field like the fuzzer's, on the 0-1 scale
  double blur = 0;      // the share of a 3x3 mean
};

struct FitSettings {
  size_t batch = 64;
  double rate = 3e-3;  // AdamW's peak learning rate
  double weight_decay = 0;
  Augmentation augmentation;
  // Keeps batch normalisation's statistics and leaves dropout off, as befits a trained model.
  bool fine_tune = false;
  uint64_t key = 0;
  std::optional<MutantSettings> mutants;  // that take the place of most images
};

class Fit : public Stage {
 public:
  virtual std::vector<int32_t> predict(ImageSpan images) = 0;
};

// The model taps its logits; it and the samples must outlive the result. Passes over the samples
// follow each other, each in a new order.
std::unique_ptr<Fit> start_fit(const Model& model, const Samples& samples,
                               const FitSettings& settings, const Backend& backend);

inline size_t steps_per_epoch(size_t images, size_t batch) { return (images + batch - 1) / batch; }

}  // namespace nnfuzz
