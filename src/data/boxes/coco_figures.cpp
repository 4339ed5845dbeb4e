// The masks and key points of COCO's JSON; see json_set.h.
#include "data/boxes/json_set.h"

namespace nnfuzz {
namespace {

// Each character has five bits of a number, and a sixth that says whether more follow. From the
// fourth on, a number is the difference from the run two before it.
std::vector<uint32_t> unpacked_runs(const std::string& text) {
  std::vector<uint32_t> runs;
  uint32_t number = 0;
  int bits = 0;
  for (const char letter : text) {
    const uint32_t code = letter - '0';
    if (bits < 32) number |= (code & 31) << bits;
    bits += 5;
    if ((code & 32) != 0) continue;
    if ((code & 16) != 0 && bits < 32) number |= ~uint32_t{0} << bits;
    runs.push_back(number + (runs.size() > 2 ? runs[runs.size() - 2] : 0));
    number = bits = 0;
  }
  return runs;
}

}  // namespace

std::vector<Region> segments_of(const PlainJson& segmentation, const std::string& file) {
  std::vector<Region> parts;
  if (segmentation.contains("counts")) {
    const PlainJson& size = segmentation.at("size");
    const PlainJson& counts = segmentation["counts"];
    PixelRuns bitmap = sized_runs(0, 0, number_of(size.at(1)), number_of(size.at(0)), file);
    bitmap.by_columns = true;
    bitmap.runs = counts.is_string() ? unpacked_runs(counts) : counts.get<std::vector<uint32_t>>();
    parts.push_back({.bitmap = std::move(bitmap)});
  }
  if (!segmentation.is_array() || segmentation.empty()) return parts;
  const auto add = [&](const PlainJson& numbers) {
    if (!numbers.is_array() || numbers.size() < 6) return;
    Polygon& outline = parts.emplace_back().outline;
    outline.reserve(numbers.size() / 2);
    for (size_t i = 0; i + 1 < numbers.size(); i += 2)
      outline.push_back({coordinate_of(numbers[i]), coordinate_of(numbers[i + 1])});
  };
  if (segmentation[0].is_number()) add(segmentation);
  for (const PlainJson& polygon : segmentation) add(polygon);
  return parts;
}

std::vector<float> key_point_numbers(const PlainJson& points) {
  std::vector<float> numbers;
  // Some tools give each point a list of its own.
  for (const PlainJson& point : points) {
    for (const PlainJson& number : point) numbers.push_back(coordinate_of(number));
  }
  return numbers;
}

}  // namespace nnfuzz
