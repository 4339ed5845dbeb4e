// Searches feature vectors for their nearest neighbours, by cosine.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace nnfuzz {

// See MatchStats::direction. Empty for a vector of no length.
using Direction = std::span<const int16_t>;
std::vector<int16_t> direction_of(std::span<const float> vector);
// Zero unless they have one size.
float cosine_of(Direction a, Direction b);

constexpr size_t kNeighbours = 10;

struct Neighbour {
  uint32_t place = 0;  // in the gallery
  float cosine = 0;
};

struct Neighbourhood {
  std::vector<Neighbour> nearest;  // the nearest first; the earlier of two that tie
  float mean_cosine = 0;           // over the whole gallery
};

// The query's own place is passed over, and may be past the end. There are kNeighbours, or half of
// a smaller gallery; but none for an empty query.
Neighbourhood find_neighbours(Direction query, std::span<const Direction> gallery, size_t own);

// The places of those among so many images that a gallery holds: all, unless so many queries of
// that length would take too long. Then they are spread evenly.
std::vector<size_t> gallery_places(size_t images, size_t queries, size_t length);

}  // namespace nnfuzz
