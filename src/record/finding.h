// What a run keeps: its seeds, findings, corpus and unguided sample.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "record/ground_truth.h"
#include "record/prediction.h"
#include "transform/recipe.h"

namespace nnfuzz {

// The seed of a generated image.
constexpr int64_t kNoSeed = -1;
// A seed has had a fair try after this many mutants: the fewest that a search gives it in one turn.
constexpr uint32_t kFairTries = 5;

// A clean image. Its vectors of outputs and matches have one for each model, or none.
struct Seed {
  uint32_t row = 0;   // in DATA
  bool used = false;  // false if the model gets it wrong already
  GroundTruth truth;
  Predictions predictions;
  std::vector<Annotation> outputs;
  std::vector<MatchStats> matches;
  std::string name;
  std::vector<uint8_t> pixels;  // of a seed in use, or any of a sweep
  uint64_t checksum = 0;        // of those, in a stored seed or one of a sweep
  Photo photo;

  // What a prediction of the whole image says when it is right. Zero where images have no class.
  int32_t label() const { return truth.annotation.label.value_or(0); }
  // Whether models can be compared on it. A class is known even where the main model misses it.
  bool is_comparable() const { return used || truth.annotation.label; }
};

inline std::map<uint32_t, int32_t> labels_by_row(const std::vector<Seed>& seeds) {
  std::map<uint32_t, int32_t> labels;
  for (const Seed& seed : seeds) labels[seed.row] = seed.label();
  return labels;
}

// The numbers are stored in runs.
enum class FindingKind : uint8_t {
  kMisclassified = 0,
  kNonFinite = 1,
  kDisagreement = 2,
  kMissed = 3,
  kPhantom = 4,
  kBrokenMask = 5,
  kWrongPose = 6,
  kChanged = 7
};
enum class Referee : int8_t { kDoubts = -1, kAbsent = 0, kKeeps = 1 };

struct FindingKindName {
  FindingKind kind;
  const char* name;
  Status status = Status::kLabel;  // of the prediction, where the kind has one of its own
};
inline constexpr FindingKindName kFindingKinds[] = {
    {FindingKind::kMisclassified, "misclassified"},
    {FindingKind::kNonFinite, "non_finite"},
    {FindingKind::kDisagreement, "disagreement"},
    {FindingKind::kMissed, "missed"},
    {FindingKind::kPhantom, "phantom"},
    {FindingKind::kBrokenMask, "broken_mask", Status::kBrokenMask},
    {FindingKind::kWrongPose, "wrong_pose", Status::kWrongPose},
    {FindingKind::kChanged, "changed", Status::kChanged}};

inline const char* kind_name(FindingKind kind) {
  return std::ranges::find(kFindingKinds, kind, &FindingKindName::kind)->name;
}

inline Status own_status(FindingKind kind) {
  return std::ranges::find(kFindingKinds, kind, &FindingKindName::kind)->status;
}

// Enough to rebuild an image.
struct Mutant {
  uint64_t hash = 0;  // of its pixels
  int64_t seed = kNoSeed;
  Recipe recipe;
  uint64_t change = 0;  // L1, from the reference image
};

// What a finding is about, if it is none of its seed's targets.
constexpr int32_t kPhantomObject = -1;
constexpr int32_t kWholeImage = -2;

// What a model got wrong in one image.
struct Mistake {
  FindingKind kind = FindingKind::kMisclassified;
  int32_t expected = 0;             // the class of the image, or of the object
  Predictions predictions;          // of the same
  int32_t object = kWholeImage;     // its place among the seed's targets
  Box box;                          // where that is
  bool absent = false;              // the right answer is that there is none
  std::vector<Annotation> outputs;  // one for each model, or none

  // As Prediction::code gives it.
  int32_t right_answer() const { return absent ? code_of(Status::kNothing) : expected; }
};

struct Finding : Mutant, Mistake {
  Referee referee = Referee::kAbsent;
  // Orders a bucket, best first: the mildest mutation, or the most confident disagreement.
  double rank = 0;
  uint64_t found_at = 0;          // inputs run by then
  std::optional<int32_t> neuron;  // that the generator aimed at
  std::vector<uint8_t> pixels;    // of a generated image, which has no recipe
};

struct CorpusEntry : Mutant {
  bool parent = false;  // it added to a guiding criterion, so it may be mutated further
};

// One unguided mutant or swept image, for rates.
struct Observation {
  uint64_t key = 0;  // unique to it
  uint32_t seed = 0;
  // The head of the one family applied, with its share of the full range; null for a whole recipe.
  // In a sweep, the condition with its severity.
  const Transform* transform = nullptr;
  float strength = 0;
  Predictions predictions;
  std::vector<MatchStats> matches;  // of a sweep: one for each model, or none
};

}  // namespace nnfuzz
