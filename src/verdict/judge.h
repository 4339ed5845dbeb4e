// Is a new model worse than its baseline? Tests the paired change in each metric against a
// tolerance. This alone decides a check's verdict, and whether the check may stop.
//
// `worse` needs one comparison to lie wholly below the tolerance, at a risk that is shared out
// among all of them, or one output that is not finite. `no_worse` needs the whole and the clean
// images to lie wholly above it for every metric; since all must, that needs no such sharing.
#pragma once

#include "verdict/metrics.h"

namespace nnfuzz {

enum class Outcome { kWorse, kInconclusive, kNoWorse, kBetter };

const char* outcome_name(Outcome outcome);
inline bool passes(Outcome outcome) { return outcome >= Outcome::kNoWorse; }

struct Compared {
  Estimate change;
  Outcome outcome = Outcome::kInconclusive;
  bool suspect = false;  // surely lower, and perhaps by more than the tolerance
};

struct MetricVerdict {
  MetricInfo metric;
  Outcome outcome = Outcome::kInconclusive;
  Compared overall;
  Compared clean;
  std::vector<std::pair<const Transform*, Compared>> by_condition;  // lowest first, as by_class is
  std::vector<std::pair<int32_t, Compared>> by_class;
  // Those that are surely worse, which makes both their class and their condition so.
  std::vector<ClassUnderCondition> worse_pairs;
};

// Outputs, classes or conditions that a verdict says nothing about, for one reason.
struct NotJudged {
  std::string reason;
  std::string noun;  // "class"; empty if each name says what it is
  std::vector<std::string> names;
};

struct Verdict {
  double tolerance = 0;
  Outcome outcome = Outcome::kInconclusive;
  std::vector<MetricVerdict> metrics;
  NonFinite non_finite;
  std::vector<NotJudged> not_judged;
  // Of an inconclusive one: about how many would settle it, if they are like these. Empty if the
  // change is too near the tolerance to say.
  std::optional<uint64_t> more_images;
  std::vector<std::string> missing;  // as a gate's
  bool settled = false;              // more of the sweep could not matter

  const MetricVerdict& main() const { return metrics[0]; }
};

// Pure. An early look takes a far smaller risk than the last one does.
Verdict judge(const Metrics& metrics, const Evidence& evidence);

// A run looks at its results at 250 inputs, and at each doubling of that.
uint64_t next_look(uint64_t inputs);

}  // namespace nnfuzz
