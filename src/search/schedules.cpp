#include "search/schedules.h"

#include <algorithm>
#include "record/search_state.h"

namespace nnfuzz {
namespace {

uint32_t by_priority(std::string_view times_fuzzed, size_t /*seeds*/, Random& random) {
  while (true) {
    const uint32_t entry = random.below(times_fuzzed.size());
    if (random.chance(priority(times_fuzzed[entry]))) return entry;
  }
}

uint32_t any_entry(std::string_view times_fuzzed, size_t /*seeds*/, Random& random) {
  return random.below(times_fuzzed.size());
}

// One of the five newest entries and one at random.
uint32_t recent_entry(std::string_view times_fuzzed, size_t seeds, Random& random) {
  constexpr size_t kNewest = 5;
  const size_t age = random.below(kNewest + 1);
  if (age == kNewest || age >= times_fuzzed.size()) return any_entry(times_fuzzed, seeds, random);
  return times_fuzzed.size() - 1 - age;
}

// A stack. An entry that gains is covered by its children, and one that has had a turn is dropped.
// When the stack is empty, it starts again from a seed.
uint32_t newest_entry(std::string_view times_fuzzed, size_t seeds, Random& random) {
  const size_t top = times_fuzzed.rfind('\0');
  return top != std::string_view::npos ? top : random.below(seeds);
}

}  // namespace

double priority(int times_fuzzed) {
  constexpr double kLeastPriority = 0.5;
  return std::max(1 - static_cast<double>(times_fuzzed) / kMostTimesFuzzed, kLeastPriority);
}

Schedule make_schedule(std::string_view name) {
  if (name == kDeepHunterSchedule) return by_priority;
  if (name == kUniformSchedule) return any_entry;
  if (name == kTensorFuzzSchedule) return recent_entry;
  return name == kDeepTestSchedule ? newest_entry : nullptr;
}

}  // namespace nnfuzz
