// What all stages of training share: the optimiser, the data, and their saved state.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "learn/fit.h"
#include "learn/torch/network.h"

namespace nnfuzz {

at::Device torch_device(const Backend& backend);

struct AdamSettings {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double weight_decay = 0;  // decoupled
};

class Adam {
 public:
  // Unfreezes the network's weights.
  Adam(const Network& network, AdamSettings settings);

  // Moves the weights that have a gradient, and clears those gradients.
  void step(double rate);
  std::vector<at::Tensor> weights() const;
  NamedTensors state() const;

 private:
  struct Slot {
    std::string name;
    at::Tensor weight, mean, square, steps;
  };
  std::vector<Slot> slots_;
  AdamSettings settings_;
};

struct Batch {
  at::Tensor rows;
  at::Tensor images;  // NCHW, from 0 to 1
  at::Tensor labels;
};

// Labelled images, kept on the device as bytes. The samples must outlive it.
class ImageBank {
 public:
  ImageBank(const Samples& samples, at::Device device);

  int64_t size() const { return labels_.size(0); }
  // For tensors of labels or rows.
  at::TensorOptions indices() const { return labels_.options(); }
  Batch take(const at::Tensor& rows) const;
  Batch draw(size_t count) const;

 private:
  at::Tensor pixels_;
  at::Tensor labels_;
};

// A stage's tensors that a checkpoint holds, and its running figures.
class Ledger {
 public:
  Ledger(std::vector<std::string> figures, at::Device device);

  // The tensors must only ever be changed in place.
  void keep(const std::string& prefix, const NamedTensors& tensors);
  void keep(const std::string& prefix, const Network& network);
  // One number for each figure.
  void record(size_t step, const std::vector<at::Tensor>& values);

  Figures figures() const;
  StageState save() const;
  bool restore(const StageState& state);

 private:
  std::vector<std::string> names_;
  at::Tensor means_;
  NamedTensors kept_;
};

// Implements the bookkeeping of `Base`, a Stage.
template <typename Base = Stage>
class TorchStage : public Base {
 public:
  Figures figures() const override { return ledger_.figures(); }
  StageState save() const override { return ledger_.save(); }
  bool restore(const StageState& state) override { return ledger_.restore(state); }

 protected:
  TorchStage(std::vector<std::string> figures, const Backend& backend)
      : device_(torch_device(backend)),
        learning_{.training = true, .bf16 = backend.bf16},
        ledger_(std::move(figures), device_) {}

  at::Device device_;
  Mode learning_;
  Ledger ledger_;
};

}  // namespace nnfuzz
