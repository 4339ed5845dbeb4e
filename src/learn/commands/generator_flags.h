// The flags of train-generator, and the settings that follow from them.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "learn/commands/commands.h"
#include "learn/gan.h"
#include "record/coverage_settings.h"

namespace nnfuzz {

// The random keys that --seed splits into.
enum GeneratorKey { kRefereeWeights, kRefereeSteps, kGan };

constexpr int kGrids = 5;

struct GeneratorFlags {
  ModelFlags model;
  TrainingFlags training;
  std::string method = "valid";
  std::string time;
  std::optional<uint64_t> steps;
  std::string referee;
  std::string referee_preprocess;
  std::string features;
  std::string features_preprocess;
  std::vector<std::string> layers;
  bool signed_neurons = false;
  double threshold = kFuzzGanThreshold;
  std::optional<double> error_weight;
  std::vector<std::string> neuron_weights;
  bool flip = false;
  bool unbounded_error = false;

  void add_to(Command& command);
  // Whether it trains the paper's networks, in either way.
  bool paper() const { return method != "valid"; }
  bool as_printed() const { return method == "printed"; }
  // Zero for no limit.
  double seconds() const;
  // "G.onnx" and "referee.onnx" give "G.referee.onnx".
  fs::path beside(const std::string& ending) const {
    return fs::path(training.out).replace_extension(ending);
  }
  fs::path grid(int milestone) const {
    return milestone == kGrids ? beside("png")
                               : beside("progress") / fmt::format("{}.png", milestone);
  }
};

// `old_checkpoint` if it resumes training that release 1 began.
GanSettings gan_settings(const GeneratorFlags& flags, const Model& model, bool old_checkpoint);
// For --recipe printed. The paper says that its neuron weight differs by layer, but not how. Its
// neuron loss grows with a layer's values, so each layer's weight is divided by their spread.
std::vector<double> weights_by_layer(const Model& model, const Samples& samples, WorkerPool& pool);
GeneratorInfo generator_info(const GeneratorFlags& flags, const Model& model);

}  // namespace nnfuzz
