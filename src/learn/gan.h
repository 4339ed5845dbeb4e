// The stages that train a generator. Each one's result is the generator.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "data/dataset.h"
#include "generator/generator.h"
#include "learn/backend.h"
#include "learn/stage.h"
#include "model/model.h"
#include "record/coverage_settings.h"

namespace nnfuzz {

struct GanSettings {
  size_t batch = 0;
  double rate = 0;
  double error_weight = 0;               // the paper's lambda 1
  std::vector<double> neuron_weights;    // its lambda 2, one for each layer
  double threshold = kFuzzGanThreshold;  // above which a scaled neuron is active
  bool flip = false;                     // a mirrored image keeps its class
  bool unbounded_error = false;          // the paper's error term is over logits
  // Release 1's `valid`, for training that began with it: no shifts, no penalty on specks, and
  // transposed convolutions.
  bool first_edition = false;
  uint64_t key = 0;
};

// Everything here must outlive the stages.
struct GanTask {
  const GeneratorInfo& info;
  const Model& model;  // taps its logits, and the neurons that `info` names
  const Samples& samples;
  const GanSettings& settings;
  const Backend& backend;
  // A pretrained network through which the discriminator also sees the images, or null. It taps
  // its neurons. With it, the generator is deeper, and learns to look real before it aims.
  const Model* features = nullptr;
};

// Trains the generator as the decoder of a conditional variational autoencoder.
std::unique_ptr<Stage> start_warm_up(const GanTask& task);
// Inherits the warm-up's state. The referee taps its logits.
std::unique_ptr<Stage> start_valid_gan(const GanTask& task, const Model& referee);
std::unique_ptr<Stage> start_paper_gan(const GanTask& task);

}  // namespace nnfuzz
