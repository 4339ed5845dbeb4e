// What a check's verdict says nothing about.
#pragma once

#include "verdict/judge.h"

namespace nnfuzz {

// With fewer images nothing is shown, even of two files that are the same: they may not even be
// read rightly.
constexpr uint64_t kFewestToJudge = 30;

std::vector<NotJudged> find_not_judged(const RunSettings& settings, const Evidence& evidence,
                                       const MetricVerdict& main);

// Why the check cannot pass, if the models differ in what it passes over.
std::vector<std::string> unjudged_differences(const Evidence& evidence);

}  // namespace nnfuzz
