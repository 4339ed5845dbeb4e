// Is a new model worse than its baseline? Tests the paired change in accuracy against a tolerance.
//
// `worse` needs one comparison to lie wholly below the tolerance, at a level that is shared out
// among all of them. `no_worse` needs the whole and the clean images to lie wholly above it; since
// both must, that needs no such sharing.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record/finding.h"
#include "record/settings.h"
#include "stats/image_tally.h"
#include "stats/sweep_rates.h"

namespace nnfuzz {

enum class Outcome { kWorse, kInconclusive, kNoWorse, kBetter };

const char* outcome_name(Outcome outcome);
inline bool passes(Outcome outcome) { return outcome >= Outcome::kNoWorse; }

// The chance of a wrong verdict that the last look may take, and each look before it. A run has a
// look at each doubling, so two dozen of them would still leave the sum under 5%.
constexpr double kFinalRisk = 0.025;
constexpr double kEarlyRisk = 0.001;
// Fewer say nothing, even of two files that are the same: they may not even be read rightly.
constexpr uint64_t kFewestToJudge = 30;

// The main model's accuracy less that of the first other.
struct Changes {
  ImageTally overall;
  ImageTally clean;
  std::map<int, ImageTally> by_condition;  // by id
  std::map<int32_t, ImageTally> by_class;

  // A whole sweep has `cells` inputs for each image, beside the clean one.
  void add(const Seed& image, std::span<const Observation> inputs, size_t cells);
};

struct Compared {
  Estimate change;
  Outcome outcome = Outcome::kInconclusive;
  bool suspect = false;  // surely lower, and perhaps by more than the tolerance
};

struct Check {
  double tolerance = 0;
  Outcome outcome = Outcome::kInconclusive;
  Compared overall;
  Compared clean;
  std::vector<std::pair<const Transform*, Compared>> by_condition;  // lowest first, as by_class is
  std::vector<std::pair<int32_t, Compared>> by_class;
  // For the tasks beyond classification: those that are surely worse, which makes both of their
  // parts so.
  std::vector<ClassUnderCondition> worse_pairs;
  // Of an inconclusive one: about how many would settle it, if they are like these. Empty if the
  // change is too near the tolerance to say.
  std::optional<uint64_t> more_images;
  std::vector<std::string> missing;  // as a gate's

  // Whether more of the sweep could still matter.
  bool settled() const;
};

Check judge_changes(const Changes& changes, double tolerance, WeightRelation weights, double risk);

// Puts the parts in order, and gives the verdict that follows from them.
void conclude(Check& check, WeightRelation weights);

// Rounded up to two digits: the images to add to those, to have `factor` times as many.
uint64_t images_to_add(uint64_t images, double factor);

}  // namespace nnfuzz
