#include "task/embed/gallery.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/interrupt.h"

namespace nnfuzz {

std::vector<int16_t> direction_of(std::span<const float> vector) {
  const double length = std::sqrt(std::transform_reduce(
      vector.begin(), vector.end(), 0.0, std::plus(), [](double value) { return value * value; }));
  std::vector<int16_t> direction(length > 0 ? vector.size() : 0);
  for (size_t i = 0; i < direction.size(); ++i)
    direction[i] = static_cast<int16_t>(std::lround(vector[i] / length * INT16_MAX));
  return direction;
}

float cosine_of(Direction a, Direction b) {
  if (a.size() != b.size()) return 0;
  // The compiler makes vectors only of a loop with a known length.
  constexpr size_t kBlock = 64;
  uint32_t sum = 0;
  size_t first = 0;
  for (; first + kBlock <= a.size(); first += kBlock) {
    for (size_t i = 0; i < kBlock; ++i) sum += a[first + i] * b[first + i];
  }
  for (; first < a.size(); ++first) sum += a[first] * b[first];
  return static_cast<float>(static_cast<int32_t>(sum) / std::pow(INT16_MAX, 2));
}

Neighbourhood find_neighbours(Direction query, std::span<const Direction> gallery, size_t own) {
  throw_if_interrupted();
  const size_t wanted = std::min(kNeighbours, gallery.size() / 2);
  Neighbourhood found;
  if (query.empty() || wanted == 0) return found;
  std::vector<Neighbour>& nearest = found.nearest;
  for (uint32_t place = 0; place < gallery.size(); ++place) {
    if (place == own) continue;
    const float cosine = cosine_of(query, gallery[place]);
    found.mean_cosine +=
        cosine / static_cast<float>(gallery.size() - (own < gallery.size() ? 1 : 0));
    if (nearest.size() == wanted && cosine <= nearest.back().cosine) continue;
    nearest.insert(std::ranges::upper_bound(nearest, cosine, std::greater{}, &Neighbour::cosine),
                   {place, cosine});
    if (nearest.size() > wanted) nearest.pop_back();
  }
  return found;
}

std::vector<size_t> gallery_places(size_t images, size_t queries, size_t length) {
  constexpr size_t kMostProducts = 100'000'000'000;
  constexpr size_t kFewestImages = 1000;
  const size_t affordable = kMostProducts / std::max<size_t>(queries * length, 1);
  std::vector<size_t> places(std::min(images, std::max(affordable, kFewestImages)));
  for (size_t i = 0; i < places.size(); ++i) places[i] = i * images / places.size();
  return places;
}

}  // namespace nnfuzz
