#include "transform/planes/filters.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/random.h"
#include "transform/kernels.h"
#include "transform/planes/plane_kernels.h"

namespace nnfuzz {
namespace {

// exp(-x²/2σ²), as a limit and not from the maths library, which differs in the last bit.
float bell(int x, float sigma) {
  constexpr int kSquarings = 20;
  const double exponent = x * static_cast<double>(x) / (2.0 * sigma * sigma + 1e-12);
  if (exponent > 14) return 0;
  double value = 1 - exponent / (1 << kSquarings);
  for (int i = 0; i < kSquarings; ++i) value *= value;
  return static_cast<float>(value);
}

// Bell-shaped weights that add up to one, for steps from `first` to `last` along (x, y).
std::vector<Tap> line_of_taps(int first, int last, float x, float y, float sigma) {
  std::vector<Tap> taps;
  float total = 0;
  for (int i = first; i <= last; ++i) {
    const float weight = bell(i, sigma);
    if (weight == 0) continue;
    taps.push_back(
        {static_cast<int>(std::lround(i * x)), static_cast<int>(std::lround(i * y)), weight});
    total += weight;
  }
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

Plane padded(const Plane& plane, int across, int down) {
  const int width = plane.width();
  Plane larger(plane.height() + 2 * down, width + 2 * across);
  for (int y = 0; y < larger.height(); ++y) {
    const float* from = plane.row(std::clamp(y - down, 0, plane.height() - 1));
    float* to = std::fill_n(larger.row(y), across, from[0]);
    std::fill_n(std::copy_n(from, width, to), across, from[width - 1]);
  }
  return larger;
}

// Of a plane that was padded by so much.
Plane sum_taps(const Plane& larger, int across, int down, std::span<const Tap> taps) {
  std::vector<Term> terms;
  terms.reserve(taps.size());
  for (const Tap& tap : taps)
    terms.push_back({ptrdiff_t{tap.y} * larger.width() + tap.x, tap.weight});
  Plane result(larger.height() - 2 * down, larger.width() - 2 * across);
  for (int y = 0; y < result.height(); ++y) {
    weighted_sum(larger.row(y + down) + across, terms, result.width(), result.row(y));
  }
  return result;
}

}  // namespace

Direction::Direction(float degrees) {
  const Affine turn = rotation(static_cast<int>(std::lround(degrees * 100)));
  x = static_cast<float>(turn.xx) / Affine::kOne;
  y = static_cast<float>(turn.yx) / Affine::kOne;
}

Plane convolve(const Plane& plane, std::span<const Tap> taps) {
  int across = 0;
  int down = 0;
  for (const Tap& tap : taps) {
    across = std::max(across, std::abs(tap.x));
    down = std::max(down, std::abs(tap.y));
  }
  return sum_taps(padded(plane, across, down), across, down, taps);
}

Plane gaussian(const Plane& plane, float sigma, int reach) {
  if (reach == 0) reach = static_cast<int>(std::lround(4 * sigma));
  return convolve(convolve(plane, line_of_taps(-reach, reach, 1, 0, sigma)),
                  line_of_taps(-reach, reach, 0, 1, sigma));
}

Plane disc_blur(const Plane& plane, float radius) {
  const int reach = static_cast<int>(radius) + 2;
  // With running sums down the columns, a column of the disc is the difference of two.
  Plane sums = padded(plane, reach, reach);
  const size_t width = sums.width();
  for (int y = 1; y < sums.height(); ++y) {
    std::transform(sums.row(y), sums.row(y) + width, sums.row(y - 1), sums.row(y), std::plus());
  }
  // A disc gains pixels only at whole squares of the radius, so the two nearest are mixed.
  const int square = static_cast<int>(radius * radius);
  const float beyond = radius * radius - square;
  std::vector<Tap> taps;
  float area = 0;
  for (const auto& [limit, share] :
       {std::pair(square, 1 - beyond), std::pair(square + 1, beyond)}) {
    for (int x = -reach; x <= reach && share > 0; ++x) {
      if (x * x > limit) continue;
      const int half = static_cast<int>(std::sqrt(limit - x * x));
      taps.insert(taps.end(), {{x, half, share}, {x, -half - 1, -share}});
      area += share * (2 * half + 1);
    }
  }
  for (Tap& tap : taps) tap.weight /= area;
  return sum_taps(sums, reach, reach, taps);
}

Plane streak(const Plane& plane, Direction direction, float length, float sigma) {
  return convolve(
      plane, line_of_taps(0, static_cast<int>(std::ceil(length)), direction.x, direction.y, sigma));
}

Plane sample(const Plane& plane, const Plane& x, const Plane& y) {
  Plane result(x.height(), x.width());
  sample_at(plane.row(0), plane.height(), plane.width(), x.row(0), y.row(0), result.size(),
            result.row(0));
  return result;
}

Plane resized(const Plane& plane, int height, int width, float zoom) {
  if (zoom == 1 && height == plane.height() && width == plane.width()) return plane;
  const float across = static_cast<float>(plane.width()) / width / zoom;
  const float down = static_cast<float>(plane.height()) / height / zoom;
  const Plane x = Plane::ramp(1, width, (plane.width() - 1 - across * (width - 1)) / 2, across, 0);
  const Plane y = Plane::ramp(1, height, (plane.height() - 1 - down * (height - 1)) / 2, down, 0);
  Plane result(height, width);
  sample_grid(plane.row(0), plane.height(), plane.width(), {x.row(0), x.size()},
              {y.row(0), y.size()}, result.row(0));
  return result;
}

Plane clouds(int height, int width, float decay, uint64_t key) {
  const int side =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max({height, width, 2}))));
  Plane field(side, side, 0);
  const auto at = [&](int y, int x) -> float& { return field.row(y & (side - 1))[x & (side - 1)]; };
  Random random(key);
  float amplitude = 1;
  for (int half = side / 2; half > 0; half /= 2, amplitude /= decay * decay) {
    // Sets every point of one grid to the mean of four neighbours: at (y, x), and its turns.
    const auto fill = [&](int top, int left, int y, int x) {
      for (int row = top; row < side; row += 2 * half) {
        for (int column = left; column < side; column += 2 * half) {
          const float sum = at(row + y, column + x) + at(row - y, column - x) +
                            at(row + x, column - y) + at(row - x, column + y);
          at(row, column) = sum / 4 + amplitude * static_cast<float>(2 * random.unit() - 1);
        }
      }
    };
    fill(half, half, half, half);
    fill(0, half, half, 0);
    fill(half, 0, half, 0);
  }
  field.normalize();
  Plane part(height, width);
  for (int y = 0; y < height; ++y) std::copy_n(field.row(y), width, part.row(y));
  return part;
}

}  // namespace nnfuzz
