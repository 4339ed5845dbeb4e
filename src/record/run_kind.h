// The kinds of run, and all that follows from a run's kind.
#pragma once

#include <string_view>

namespace nnfuzz {

// What makes an image a finding, beside scores that are not finite.
enum class Failure {
  kWrongLabel,    // the main model does not give the expected label
  kDisagreement,  // another model does not give the main model's
  kRegression,    // the main model does not give the expected label, and the first other does
};

struct RunKind {
  std::string_view name;    // as stored
  std::string_view source;  // where its images come from, as the summary says it
  Failure failure = Failure::kWrongLabel;
  // Its images are made from seeds by recipes. Otherwise findings hold their pixels, all of them
  // are exported by default, and coverage is that of the findings, as in FuzzGAN.
  bool seeded = true;
  // It takes every image under every condition, and searches for nothing.
  bool swept = false;
};

inline constexpr RunKind kMutationRun{"mutation", "mutation"};
inline constexpr RunKind kDifferentialRun{"differential", "mutation", Failure::kDisagreement};
inline constexpr RunKind kGeneratedRun{.name = "generated", .source = "generator", .seeded = false};

inline constexpr RunKind kSweepRun{.name = "sweep", .source = "conditions", .swept = true};
inline constexpr RunKind kCheckRun{
    .name = "check", .source = "conditions", .failure = Failure::kRegression, .swept = true};

inline constexpr const RunKind* kRunKinds[] = {&kSweepRun, &kCheckRun, &kMutationRun,
                                               &kDifferentialRun, &kGeneratedRun};

}  // namespace nnfuzz
