// The images that a generator is measured on: its own, and real ones to set beside them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/pool.h"
#include "data/dataset.h"
#include "generator/generator.h"

namespace nnfuzz {

struct DrawnSample {
  Samples samples;               // labelled with the class that was requested
  std::vector<int32_t> neurons;  // each image's target
};

// Classes in turn, and targets at random. With so many classes that some would get fewer than ten
// images, a random choice of them is drawn, since variety is measured within a class.
DrawnSample draw_sample(const Generator& generator, size_t count, uint64_t key, WorkerPool& pool);

// A random choice of real images with as many of each class as `labels` has, as far as they go.
Samples matching_sample(const Samples& real, std::span<const int32_t> labels, uint64_t key);

// The first images of each class as they came, a row a class, captioned with the model's answer.
// Those that the judge does not see the class in are marked; `judged` may be empty.
std::string sample_sheet_png(const Samples& samples, std::span<const int32_t> predicted,
                             std::span<const int32_t> judged,
                             const std::vector<std::string>& class_names);

// load_data, but it throws InputError for data without labels.
Dataset load_labelled(const std::filesystem::path& path, const DataOptions& options,
                      WorkerPool& pool, Console& console, size_t limit = 0);

}  // namespace nnfuzz
