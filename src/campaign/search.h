// A search decides what to try next. A round has three phases: plan() and learn() run on one
// thread, and between them make() runs on many, seeing nothing change.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "campaign/oracle.h"
#include "record/finding.h"
#include "source/mutator.h"

namespace nnfuzz {

// One input of a round.
struct Slot {
  uint64_t key = 0;     // all its randomness
  uint32_t choice = 0;  // the search's own note of what to make
  uint32_t seed = 0;    // among the seeds in use
  int32_t expected = 0;

  Recipe* recipe = nullptr;  // filled by make(), with the distance
  uint64_t distance = 0;

  Verdict verdict;
};

class Search {
 public:
  virtual ~Search() = default;

  // Fills each slot's choice, seed and expected label.
  virtual void plan(Random& random, std::span<Slot> slots) = 0;
  virtual void make(Mutator& mutator, std::span<Slot> slots, Pixels images) const = 0;
  virtual void learn(std::span<const Slot> /*slots*/) {}

  // What a resumed run needs beyond the stored corpus and findings.
  virtual std::string save() const { return {}; }
  // False if the bytes do not fit this search.
  virtual bool restore(std::string_view bytes) { return bytes.empty(); }
};

}  // namespace nnfuzz
