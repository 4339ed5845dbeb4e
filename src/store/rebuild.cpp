#include "store/rebuild.h"

#include "base/hash.h"

namespace nnfuzz {

Seed SeedIndex::at(int64_t row) const {
  std::unique_lock guard(reading_);
  std::optional<StoredSeed> stored = store_->stored_seed(row);
  guard.unlock();
  if (stored) store_->unpack(stored->packed, stored->seed);
  if (!stored || stored->seed.pixels.empty()) store_->damaged("a seed is missing");
  return std::move(stored->seed);
}

Rebuilder::Rebuilder(const SeedIndex& seeds)
    : seeds_(&seeds),
      renderer_(seeds.store().settings().shape),
      pixels_(renderer_.shape().size()) {}

std::pair<ImageSpan, Difference> Rebuilder::render(int64_t seed, const Recipe& recipe) {
  if (seed_.pixels.empty() || seed_.row != seed) {
    seed_ = seeds_->at(seed);
    renderer_.forget_seed();
  }
  return {{renderer_.shape(), pixels_.data(), 1, &seed_.photo},
          renderer_.render(seed_.pixels, recipe, pixels_)};
}

ImageSpan Rebuilder::image(const Mutant& mutant) {
  render(mutant.seed, mutant.recipe);
  return checked(mutant.hash);
}

ImageSpan Rebuilder::image(const Finding& finding) {
  if (finding.pixels.empty()) return image(static_cast<const Mutant&>(finding));
  pixels_ = finding.pixels;
  return checked(finding.hash);
}

ImageSpan Rebuilder::checked(uint64_t hash) const {
  if (hash_bytes(pixels_) != hash) seeds_->store().damaged("an image does not match its hash");
  return {renderer_.shape(), pixels_.data(), 1, &seed_.photo};
}

}  // namespace nnfuzz
