// About how much memory a row takes while it waits to be saved.
#pragma once

#include "image/figure.h"
#include "image/value_map.h"
#include "record/finding.h"

namespace nnfuzz {

inline size_t bytes_held(const Annotation& annotation) {
  size_t bytes = annotation.mask.size() +
                 sizeof(Object) * (annotation.boxes.size() + annotation.tags.size()) +
                 (annotation.values ? std::span(annotation.values->values).size_bytes() : 0);
  for (const Object& one : annotation.boxes) {
    if (!one.figure) continue;
    bytes += sizeof(Figure) + std::span(one.figure->points).size_bytes();
    if (one.figure->silhouette) bytes += std::span(one.figure->silhouette->runs).size_bytes();
  }
  return bytes;
}

inline size_t bytes_held(const MatchStats& matches) {
  size_t bytes = std::span(matches.hits).size_bytes() + std::span(matches.counts).size_bytes() +
                 std::span(matches.direction).size_bytes();
  for (const MatchStats& more : matches.figures) bytes += bytes_held(more);
  return bytes;
}

template <typename Item>
size_t bytes_held(const std::vector<Item>& items) {
  size_t bytes = 0;
  for (const Item& item : items) bytes += sizeof(item) + bytes_held(item);
  return bytes;
}

inline size_t bytes_held(const Seed& seed) {
  return sizeof(seed) + seed.pixels.size() + bytes_held(seed.truth.annotation) +
         bytes_held(seed.outputs) + bytes_held(seed.matches);
}

inline size_t bytes_held(const Finding& finding) {
  return sizeof(finding) + bytes_held(finding.outputs);
}

inline size_t bytes_held(const Observation& seen) {
  return sizeof(seen) + bytes_held(seen.matches);
}

}  // namespace nnfuzz
