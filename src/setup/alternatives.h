// The usual other ways to feed a model, and a sample of the data to try them on.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/runner.h"
#include "setup/advice.h"
#include "stats/distributions.h"

namespace nnfuzz {

// SPECs that differ from the model's in one respect, the commonest first.
std::vector<std::string> other_specs(const Model& model);

class AdviceSample {
 public:
  AdviceSample(const Model& model, const std::filesystem::path& data, const DataOptions& options,
               const Answers& known, WorkerPool& pool);

  size_t size() const { return rows_.size(); }
  const std::vector<uint32_t>& rows() const { return rows_; }
  const std::vector<int32_t>& labels() const { return labels_; }
  const std::vector<std::string>& class_names() const { return class_names_; }
  // Whether `other` would get the very values that `model` does.
  bool fed_alike(const Model& model, const Model& other);
  // On the images at these places; with none given, on all.
  Results run(const Model& model, std::span<const size_t> places = {});

 private:
  const Images& framed(const Framing& framing);

  const std::filesystem::path* data_;
  DataOptions options_;
  WorkerPool* pool_;
  std::vector<uint32_t> rows_;
  std::vector<int32_t> labels_;
  std::vector<std::string> class_names_;
  std::map<Framing, Images> images_;
};

}  // namespace nnfuzz
