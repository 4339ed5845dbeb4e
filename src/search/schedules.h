// The ways to pick a parent from the corpus that DeepHunter's paper compares.
#pragma once

#include <string_view>
#include "base/random.h"

namespace nnfuzz {

// How likely DeepHunter is to take an entry that it has taken `times_fuzzed` times.
double priority(int times_fuzzed);

// Of one entry of the corpus, in the order in which they came. It stops counting at this.
constexpr int kMostTimesFuzzed = 20;

// Picks an entry, given each one's count. The first `seeds` are the seeds.
using Schedule = uint32_t (*)(std::string_view times_fuzzed, size_t seeds, Random& random);

// Null for a name that this release does not know.
Schedule make_schedule(std::string_view name);

}  // namespace nnfuzz
