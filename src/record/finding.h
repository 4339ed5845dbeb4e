// What a run keeps: its seeds, findings, corpus and unguided sample.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <memory>
#include "record/scene.h"
#include "transform/recipe.h"

namespace nnfuzz {

// The label of a model whose scores are NaN or infinite.
constexpr int32_t kNonFiniteLabel = -1;
// In tasks other than classification, a finding's opinions are of its object, where a model may see
// nothing. Those of a seed or an observation are of the whole image: kHolds, or else kNothing.
constexpr int32_t kNothing = -2;
constexpr int32_t kHolds = 0;
// A region that a segmenter has let grow far past its outline.
constexpr int32_t kSpread = -4;
// The seed of a generated image.
constexpr int64_t kNoSeed = -1;
constexpr size_t kMaxOthers = 8;
// A seed has had a fair try after this many mutants: the fewest that a search gives it in one turn.
constexpr uint32_t kFairTries = 5;

// One model's answer for one image.
struct Opinion {
  int32_t label = 0;
  float confidence = 0;  // the softmax of the label
  float gap = 0;         // its logit less the runner-up's
};

// The main model's opinion and those of the models that it is tested against.
struct Opinions {
  std::array<Opinion, 1 + kMaxOthers> all{};
  uint8_t count = 1;
  std::shared_ptr<const Scene> scene;  // null for a classifier

  const Opinion& main() const { return all[0]; }
  std::span<const Opinion> each() const { return {all.data(), count}; }
  std::span<const Opinion> others() const { return {all.data() + 1, count - size_t{1}}; }
  // The first of others() to disagree with the main model; zero if none does.
  size_t dissenter() const {
    for (size_t i = 0; i < others().size(); ++i) {
      if (others()[i].label != main().label) return i;
    }
    return 0;
  }
  // That one's opinion. With no others, the main model's.
  const Opinion& dissent() const { return count > 1 ? others()[dissenter()] : main(); }
};

// A disagreement is a confident flip if both models prefer their own label by this many logits.
constexpr float kConfidentGap = 0.5F;

inline bool is_confident_flip(const Opinion& main, const Opinion& other) {
  return other.label != main.label && main.gap >= kConfidentGap && other.gap >= kConfidentGap;
}

struct Seed {
  uint32_t row = 0;   // in DATA
  int32_t label = 0;  // for unlabelled data, the main model's
  bool used = false;  // false if the model gets it wrong already
  Opinions opinions;
  std::string name;
  std::vector<uint8_t> pixels;  // of a seed in use, or any of a sweep
};

inline std::map<uint32_t, int32_t> labels_by_row(const std::vector<Seed>& seeds) {
  std::map<uint32_t, int32_t> labels;
  for (const Seed& seed : seeds) labels[seed.row] = seed.label;
  return labels;
}

// The numbers are stored in runs.
enum class FindingKind : uint8_t {
  kMisclassified = 0,
  kNonFinite = 1,
  kDisagreement = 2,
  kMissed = 3,
  kPhantom = 4
};
enum class Referee : int8_t { kDoubts = -1, kAbsent = 0, kKeeps = 1 };

struct FindingKindName {
  FindingKind kind;
  const char* name;
};
inline constexpr FindingKindName kFindingKinds[] = {{FindingKind::kMisclassified, "misclassified"},
                                                    {FindingKind::kNonFinite, "non_finite"},
                                                    {FindingKind::kDisagreement, "disagreement"},
                                                    {FindingKind::kMissed, "missed"},
                                                    {FindingKind::kPhantom, "phantom"}};

inline const char* kind_name(FindingKind kind) {
  return std::ranges::find(kFindingKinds, kind, &FindingKindName::kind)->name;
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

struct Finding : Mutant {
  FindingKind kind = FindingKind::kMisclassified;
  int32_t expected = 0;
  Opinions opinions;
  Referee referee = Referee::kAbsent;
  // Orders a bucket, best first: the mildest mutation, or the most confident disagreement.
  double rank = 0;
  uint64_t found_at = 0;         // inputs run by then
  int32_t neuron = -1;           // that the generator aimed at
  std::vector<uint8_t> pixels;   // of a generated image, which has no recipe
  int32_t object = kWholeImage;  // its place among the seed's targets; `expected` is its class

  int32_t right_answer() const {
    return opinions.scene && opinions.scene->absent ? kNothing : expected;
  }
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
  Opinions opinions;
};

}  // namespace nnfuzz
