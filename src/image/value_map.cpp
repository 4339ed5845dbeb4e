#include "image/value_map.h"

namespace nnfuzz {

void ValueMap::sample(Point point, std::vector<float>& all) const {
  const float x = std::clamp<float>((point.x - lattice.left) / lattice.across - 0.5F, 0, width - 1);
  const float y = std::clamp<float>((point.y - lattice.top) / lattice.down - 0.5F, 0, height - 1);
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const float across = x - static_cast<float>(left);
  const size_t count = channels();
  const float* above = &values[(static_cast<size_t>(top) * width + left) * count];
  const float* below = top + 1 < height ? above + width * count : above;
  const size_t right = left + 1 < width ? count : 0;
  for (size_t c = 0; c < count; ++c) {
    const float upper = above[c] + across * (above[right + c] - above[c]);
    const float lower = below[c] + across * (below[right + c] - below[c]);
    all.push_back(upper + (y - static_cast<float>(top)) * (lower - upper));
  }
}

ValueMap ValueMap::reduced(int side) const {
  const int step = (std::max(height, width) + side - 1) / side;
  if (step == 1) return *this;
  const int down = std::min(step, height);
  const int across = std::min(step, width);
  const size_t count = channels();
  ValueMap less{height / down, width / across,
                lattice.carry({0, 0, static_cast<float>(across), static_cast<float>(down)}),
                relative};
  less.values.resize(count * less.height * less.width);
  const float share = 1 / static_cast<float>(down * across);
  for (size_t y = 0; std::cmp_less(y, less.height * down); ++y) {
    const float* from = &values[y * width * count];
    float* to = &less.values[y / down * less.width * count];
    for (int x = 0; x < less.width; ++x, to += count) {
      for (int i = 0; i < across; ++i, from += count) {
        for (size_t c = 0; c < count; ++c) to[c] += share * from[c];
      }
    }
  }
  return less;
}

}  // namespace nnfuzz
