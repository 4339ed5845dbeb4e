#include "store/rebuild.h"

#include <algorithm>

#include "base/hash.h"

namespace nnfuzz {

const Seed& SeedIndex::at(int64_t row) const {
  const auto seed = std::ranges::lower_bound(seeds_, row, {}, &Seed::row);
  if (seed == seeds_.end() || seed->row != row || !seed->used) store_->damaged("a seed is missing");
  return *seed;
}

Rebuilder::Rebuilder(const SeedIndex& seeds)
    : seeds_(&seeds),
      renderer_(seeds.store().settings().shape),
      pixels_(renderer_.shape().size()) {}

ImageSpan Rebuilder::image(const Mutant& mutant) {
  renderer_.render(seeds_->at(mutant.seed).pixels, mutant.recipe, pixels_);
  return checked(mutant.hash);
}

ImageSpan Rebuilder::image(const Finding& finding) {
  if (finding.pixels.empty()) return image(static_cast<const Mutant&>(finding));
  pixels_ = finding.pixels;
  return checked(finding.hash);
}

ImageSpan Rebuilder::checked(uint64_t hash) const {
  if (hash_bytes(pixels_) != hash) seeds_->store().damaged("an image does not match its hash");
  return {renderer_.shape(), pixels_.data(), 1};
}

}  // namespace nnfuzz
