// The commands of nnfuzz-learn, and the flags that they share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "flags/command.h"
#include "flags/model_flags.h"
#include "learn/backend.h"
#include "learn/curriculum.h"
#include "learn/fit.h"
#include "stats/rates.h"

namespace nnfuzz {

void add_train(Program& program);
void add_train_generator(Program& program);
void add_retrain(Program& program);

struct TrainingFlags {
  std::string data;
  std::string out;
  bool force = false;
  bool resume = false;
  uint64_t max_images = 0;
  uint64_t seed = 0;
  std::optional<uint64_t> batch;
  std::optional<double> rate;
  std::string precision = "auto";

  // --data, --out, --force, --resume and --max-images. `result` names what is written.
  void add_files(Command& command, const std::string& result);
  // --batch-size, --learning-rate, --precision and --seed, with words for the first two's defaults.
  void add_training(Command& command, const std::string& usual_batch,
                    const std::string& usual_rate);

  Start start() const;
  Backend backend(const std::string& device, const Context& context) const;
  Dataset load(const DataOptions& options, Context& context) const;
  // What a checkpoint must agree on, for a command to add its own to.
  Json settings(const Samples& training) const;
};

// --augment: any of "affine", "flip", "colour" and "noise", or "none".
void add_augment_flag(Command& command, std::vector<std::string>& kinds, const std::string& usual);
Augmentation parse_augmentation(const std::vector<std::string>& kinds);

// The model for ONNX Runtime, which only checks results here and so stays on the CPU.
ModelSpec spec_on_cpu(const ModelFlags& flags);
// Images with one entry in `groups` may be alike; with none, all are independent.
Estimate measure_accuracy(const Model& model, const Samples& samples, WorkerPool& pool,
                          std::span<const int64_t> groups = {});
// Null if it was measured on nothing.
Json value_or_null(const Estimate& rate);

}  // namespace nnfuzz
