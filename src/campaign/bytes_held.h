// About how much memory a row takes while it waits to be saved.
#pragma once

#include "record/finding.h"

namespace nnfuzz {

inline size_t bytes_held(const Annotation& annotation) {
  return annotation.mask.size() +
         sizeof(Object) * (annotation.boxes.size() + annotation.tags.size());
}

inline size_t bytes_held(const MatchStats& matches) {
  return std::span(matches.hits).size_bytes() + std::span(matches.counts).size_bytes();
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
