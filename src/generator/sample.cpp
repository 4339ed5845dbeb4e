#include "generator/sample.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "base/text.h"
#include "image/sheet.h"

namespace nnfuzz {
namespace {

constexpr size_t kChunk = 50;
constexpr size_t kColumns = 10;
constexpr size_t kMostRows = 12;

std::vector<int32_t> shuffled_numbers(size_t count, Random& random) {
  std::vector<int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  random.shuffle(numbers);
  return numbers;
}

}  // namespace

DrawnSample draw_sample(const Generator& generator, size_t count, uint64_t key, WorkerPool& pool) {
  const GeneratorInfo& info = generator.info();
  const int neurons = std::reduce(info.layer_sizes.begin(), info.layer_sizes.end());
  Random random(key);
  std::vector<int32_t> classes = shuffled_numbers(info.classes, random);
  classes.resize(std::clamp<size_t>(count / kColumns, 1, classes.size()));

  DrawnSample drawn;
  std::vector<Request> requests;
  for (size_t i = 0; i < count; ++i) {
    drawn.samples.labels.push_back(classes[i % classes.size()]);
    drawn.neurons.push_back(static_cast<int32_t>(random.below(neurons)));
    requests.push_back({random.next(), drawn.samples.labels[i], drawn.neurons[i]});
  }
  Images& images = drawn.samples.images;
  images.shape = info.shape;
  images.resize(count);
  pool.run((count + kChunk - 1) / kChunk, [&](int, size_t chunk) {
    throw_if_interrupted();
    const size_t first = chunk * kChunk;
    const size_t length = std::min(kChunk, count - first);
    generator.draw({&requests[first], length}, {images[first].data(), length * info.shape.size()});
  });
  return drawn;
}

Samples matching_sample(const Samples& real, std::span<const int32_t> labels, uint64_t key) {
  std::map<int32_t, int64_t> wanted;
  for (const int32_t label : labels) ++wanted[label];
  Random random(key);
  Samples sample{.images = {real.images.shape}};
  for (const int32_t row : shuffled_numbers(real.size(), random)) {
    if (wanted[real.labels[row]]-- > 0) sample.add(real, row);
  }
  return sample;
}

std::string sample_sheet_png(const Samples& samples, std::span<const int32_t> predicted,
                             std::span<const int32_t> judged,
                             const std::vector<std::string>& class_names) {
  const auto name = [&](int32_t label) {
    return legible_name(name_or_number(class_names, label), label);
  };
  std::map<int32_t, std::vector<Tile>> rows;
  for (size_t i = 0; i < samples.size(); ++i) {
    const int32_t label = samples.labels[i];
    if (rows[label].size() == kColumns) continue;
    const ConstPixels pixels = samples.images[i];
    rows[label].push_back(
        {{samples.images.shape, {pixels.begin(), pixels.end()}},
         name(label) + (predicted[i] == label ? "" : "\nas " + name(predicted[i])),
         !judged.empty() && judged[i] != label});
  }
  std::vector<Tile> tiles;
  for (auto& [label, row] : rows) {
    row.resize(kColumns);
    if (tiles.size() < kMostRows * kColumns) tiles.insert(tiles.end(), row.begin(), row.end());
  }
  return contact_sheet_png(tiles, kColumns);
}

Dataset load_labelled(const std::filesystem::path& path, const DataOptions& options,
                      WorkerPool& pool, Console& console, size_t limit) {
  Dataset data = load_data(path, options, pool, console, limit);
  if (!data.info.labelled) {
    throw InputError("{}: it has no labels; give class folders, a CSV, or an .npz with x and y",
                     path.string());
  }
  return data;
}

}  // namespace nnfuzz
