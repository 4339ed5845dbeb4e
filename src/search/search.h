// A search decides what to try next. A round has three phases: plan() and learn() run on one
// thread, and between them make() runs on many, seeing nothing change.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "coverage/goals.h"
#include "record/finding.h"
#include "record/search_state.h"
#include "search/gradients.h"
#include "search/moves.h"
#include "task/task.h"
#include "transform/mutator.h"

namespace nnfuzz {

// One input of a round, with any gradient steps that lead to it.
struct Slot {
  uint64_t key = 0;     // all its randomness
  uint32_t choice = 0;  // the search's own note of what to make
  uint32_t seed = 0;    // among the seeds in use
  int32_t asked = 0;    // the class of a generated image

  Recipe* recipe = nullptr;  // filled by make(), with the change
  Drawn change = 0;          // empty for a rejected mutant, which is not run and has no result

  TestResult result;
  // Of a climb.
  Move move = Move::kCorner;
  uint32_t donor = 0;
  std::vector<Approach> approaches;  // filled by watch()
  // Of a descent, which goes on from what make() gives.
  uint32_t passes = 0;
  float stride = 0;
  Objective objective;
  // Of a try that the Softener has taken over.
  bool softens = false;
  double size = 0;  // see Softener::size_of

  // That a model has seen, on the way and at the end.
  uint32_t mutants() const { return 1 + passes; }
  // Its share of the budget.
  uint32_t inputs() const { return 1 + kInputsAPass * passes; }
};

class Search {
 public:
  virtual ~Search() = default;

  // Fills each slot's choice, and its seed or the class to ask for.
  virtual void plan(Random& random, std::span<Slot> slots) = 0;
  virtual void make(Mutator& mutator, std::span<Slot> slots, Pixels images) const = 0;
  // Sees the neurons of an input that has its result, on the thread that made it.
  virtual void watch(Slot& /*slot*/, std::span<const float> /*neurons*/) const {}
  virtual void learn(std::span<const Slot> /*slots*/) {}

  // Whether it leaves broken seeds alone, and gives up part of its round to the Softener instead.
  virtual bool yields_to_softening() const { return false; }

  // These tell of any search's results, and of the stored ones when a run is resumed.
  virtual void seed_broke(uint32_t /*seed*/) {}
  // The margin is now that of other objects in the seed, since those that it followed broke.
  virtual void margin_moved(uint32_t /*seed*/) {}
  // A seed, or a passing mutant that added to a guiding criterion.
  virtual void add_parent(uint32_t /*seed*/, const Recipe& /*recipe*/, uint64_t /*change*/) {}

  // Calls `state.column` for each field that a resumed run needs beyond those.
  virtual void save_or_restore(SearchState& /*state*/) {}
};

// One that makes each input on its own, from a seed.
class SeedSearch : public Search {
 public:
  explicit SeedSearch(const std::vector<Seed>& seeds) : seeds_(seeds) {}

  void make(Mutator& mutator, std::span<Slot> slots, Pixels images) const final {
    const size_t size = images.size() / slots.size();
    for (size_t i = 0; i < slots.size(); ++i) {
      Random random(slots[i].key);
      mutator.set_photo(&seeds_[slots[i].seed].photo);
      slots[i].change = mutate(mutator, slots[i], random, images.subspan(i * size, size));
    }
  }

 protected:
  // Fills the slot's recipe and the image.
  virtual Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const = 0;

  const std::vector<Seed>& seeds_;
};

}  // namespace nnfuzz
