// One output beside its labels, thing by thing, for `nnfuzz errors`.
#pragma once

#include <optional>

#include "record/ground_truth.h"
#include "record/prediction.h"

namespace nnfuzz {

// In place of a class, where the labels or the model have nothing.
constexpr int32_t kNoThing = code_of(Status::kNothing);

// The first six are TIDE's (Bolya et al., ECCV 2020). Any task uses those that apply to it.
enum class ErrorType : uint8_t {
  kClass,
  kLocation,
  kBoth,
  kDuplicate,
  kBackground,
  kMissed,
  kNonFinite
};
constexpr size_t kRepairedTypes = 6;

// Cells side by side, in a grid over the image. A cell is region_cell() pixels square.
struct RegionRun {
  uint8_t y = 0;
  uint8_t x = 0;
  uint8_t length = 0;
};
inline int region_cell(Shape shape) { return (std::max(shape.height, shape.width) + 63) / 64; }

// What the labels have in one place, and what the model has there.
struct Pairing {
  int32_t label = kNoThing;
  int32_t predicted = kNoThing;
  std::optional<ErrorType> error;
  float score = 0;     // the model's for what it predicted, or else for the label
  float credit = 0;    // from 0 for wrong to 1 for right
  bool rated = true;   // its credit counts toward rates and slices
  uint32_t count = 1;  // in the confusion matrix
  // These are for things that have a place.
  float area = 0;
  Box box;            // the label's if there is one, or else the model's
  float overlap = 0;  // the largest share of that box which another labelled one covers
  std::vector<RegionRun> region;
  std::vector<std::vector<Point>> strokes;  // of a mask's outline or a skeleton that fits poorly
};

// A label that the model contradicts.
struct Doubt {
  int32_t label = kNoThing;
  int32_t suggested = kNoThing;
  double belief = 0;     // the model's in the label, from 0 to 1
  float confidence = 0;  // in what it suggests, on the scale of Pairing::score
  Box box;
};

// Something that the model would report at a low enough threshold.
struct ScoredAnswer {
  float score = 0;
  bool right = false;
};
constexpr float kLeastThreshold = 0.01F;

// The errors of one type, and the matches as they would be without those.
struct Repair {
  uint32_t errors = 0;
  MatchStats matches;
};

struct Review {
  std::vector<Pairing> pairings;
  std::vector<Doubt> doubts;
  std::vector<ScoredAnswer> answers;  // of a task that has a threshold
  std::vector<Repair> repairs;        // by ErrorType, of a task that has a repair_metric
  std::vector<int16_t> direction;     // as in MatchStats, until Task::review_together
};

}  // namespace nnfuzz
