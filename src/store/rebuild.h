// Turns a run's stored mutants back into images.
#pragma once

#include <vector>

#include "store/run_store.h"
#include "transform/renderer.h"

namespace nnfuzz {

// A run's seeds, by their rows in DATA.
class SeedIndex {
 public:
  explicit SeedIndex(const RunStore& store) : store_(&store), seeds_(store.seeds()) {}

  const RunStore& store() const { return *store_; }
  // Throws InputError unless the run has that seed in use.
  const Seed& at(int64_t row) const;

 private:
  const RunStore* store_;
  std::vector<Seed> seeds_;
};

// One Rebuilder serves one thread. Each image is checked against its stored hash, and stays valid
// until the next call.
class Rebuilder {
 public:
  explicit Rebuilder(const SeedIndex& seeds);

  ImageSpan image(const Mutant& mutant);
  // Generated findings too.
  ImageSpan image(const Finding& finding);
  // Of the mutant rebuilt last.
  ConstPixels reference() const { return renderer_.reference(); }

 private:
  ImageSpan checked(uint64_t hash) const;

  const SeedIndex* seeds_;
  Renderer renderer_;
  std::vector<uint8_t> pixels_;
};

}  // namespace nnfuzz
