#include "task/segment/mask_review.h"

#include <map>

#include "stats/rates.h"

namespace nnfuzz {
namespace {

// Wrong pixels make a mistake worth showing if they are this share of the image, or else that of
// their labelled region. Fewer are usually a region's rim.
constexpr double kShownShareOfImage = 0.01;
constexpr double kShownShareOfRegion = 0.5;
constexpr uint32_t kFewestShownPixels = 16;
// A label is in doubt if the model has much the same region, under another class.
constexpr double kDoubtingOverlap = 0.5;

struct PixelCounts {
  std::map<std::pair<uint8_t, uint8_t>, uint32_t> pairs;  // by label and prediction
  std::array<uint32_t, 256> labelled{}, predicted{};
  uint32_t all = 0;

  void add(uint8_t label, uint8_t answer, uint32_t count) {
    if (label == kNoClass) return;
    pairs[{label, answer}] += count;
    pairs.try_emplace({label, label});
    labelled[label] += count;
    predicted[answer] += count;
    all += count;
  }
};

// By the pixel at each cell's centre.
std::vector<RegionRun> runs_where(Shape shape, const auto& holds) {
  const int cell = region_cell(shape);
  std::vector<RegionRun> runs;
  for (uint8_t y = 0; y * cell + cell / 2 < shape.height; ++y) {
    for (uint8_t x = 0; x * cell + cell / 2 < shape.width; ++x) {
      if (!holds(static_cast<size_t>(y * cell + cell / 2) * shape.width + x * cell + cell / 2))
        continue;
      if (runs.empty() || runs.back().y != y || runs.back().x + runs.back().length != x)
        runs.push_back({y, x});
      ++runs.back().length;
    }
  }
  return runs;
}

// Class 0 is the background.
ErrorType type_of(uint8_t label, uint8_t answer) {
  if (answer == kNoClass) return ErrorType::kNonFinite;
  return label == 0 ? ErrorType::kBackground : answer == 0 ? ErrorType::kMissed : ErrorType::kClass;
}

}  // namespace

Review review_mask(const std::vector<uint8_t>& labelled, const std::vector<uint8_t>& predicted,
                   Shape shape) {
  const auto answer_at = [&](size_t i) { return i < predicted.size() ? predicted[i] : kNoClass; };
  PixelCounts pixels;
  for (size_t first = 0, end = 0; first < labelled.size(); first = end) {
    while (end < labelled.size() && labelled[end] == labelled[first] &&
           answer_at(end) == answer_at(first))
      ++end;
    pixels.add(labelled[first], answer_at(first), end - first);
  }
  Review review;
  for (const auto& [pair, count] : pixels.pairs) {
    const auto [label, answer] = pair;
    const uint32_t area = pixels.labelled[label];
    const auto overlap = static_cast<float>(ratio(count, area + pixels.predicted[answer] - count));
    Pairing& one = review.pairings.emplace_back(
        Pairing{.label = label,
                .predicted = answer == kNoClass ? code_of(Status::kNonFinite) : answer,
                .score = overlap,
                .credit = label == answer ? overlap : 0,
                .rated = label == answer && label != 0,
                .count = count,
                .area = static_cast<float>(area)});
    const bool shown = count >= kShownShareOfImage * pixels.all ||
                       (count >= kShownShareOfRegion * area && count >= kFewestShownPixels);
    if (label == answer || !shown) continue;
    one.error = type_of(label, answer);
    one.score = static_cast<float>(ratio(count, pixels.all));
    one.region =
        runs_where(shape, [&](size_t i) { return labelled[i] == label && answer_at(i) == answer; });
    if (one.error == ErrorType::kClass && overlap >= kDoubtingOverlap)
      review.doubts.push_back({label, answer, 1 - overlap, overlap});
  }
  return review;
}

}  // namespace nnfuzz
