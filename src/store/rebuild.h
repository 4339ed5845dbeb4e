// Turns a run's stored mutants back into images.
#pragma once

#include <mutex>
#include <vector>

#include "store/run_store.h"
#include "transform/renderer.h"

namespace nnfuzz {

// A run's seeds, by their rows in DATA. It reads them as they are asked for, by any thread.
class SeedIndex {
 public:
  explicit SeedIndex(const RunStore& store) : store_(&store) {}
  const RunStore& store() const { return *store_; }
  // Throws InputError unless the run has that seed's pixels.
  Seed at(int64_t row) const;

 private:
  const RunStore* store_;
  mutable std::mutex reading_;
};

// One Rebuilder serves one thread. Each image is checked against its stored hash, and stays valid
// until the next call.
class Rebuilder {
 public:
  explicit Rebuilder(const SeedIndex& seeds);

  ImageSpan image(const Mutant& mutant);
  // Of a recipe that is not stored, and so has no hash to check. Gives its change too.
  std::pair<ImageSpan, Difference> render(int64_t seed, const Recipe& recipe);
  // Generated findings too.
  ImageSpan image(const Finding& finding);
  // Of the mutant rebuilt last; a generated image has no seed.
  const Seed* seed() const { return seed_.pixels.empty() ? nullptr : &seed_; }
  ConstPixels reference() const { return renderer_.reference(); }

 private:
  ImageSpan checked(uint64_t hash) const;

  const SeedIndex* seeds_;
  Seed seed_;  // the last one used
  Renderer renderer_;
  std::vector<uint8_t> pixels_;
};

}  // namespace nnfuzz
