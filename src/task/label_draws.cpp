#include "task/label_draws.h"

#include "base/random.h"
#include "task/divergence.h"

namespace nnfuzz {

double label_draw(const Seed& image) { return Random(image.checksum).unit(); }

// An image should be drawn in proportion to how far its labels can move the change.
double label_delay(const Seed& image) {
  constexpr double kMuch = 0.25;
  constexpr double kLongest = 4;
  const Annotation& ours = image.outputs.at(0);
  const Annotation& theirs = image.outputs.at(1);
  const double apart = divergence(ours, theirs);
  const double size = std::max(divergence(ours, {}), divergence(theirs, {}));
  return apart > 0 ? std::clamp(std::sqrt(kMuch * size / apart), 1.0, kLongest) : kLongest;
}

}  // namespace nnfuzz
