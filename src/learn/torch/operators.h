// ONNX operators as differentiable LibTorch calls. Every floating type is computed as float32.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "learn/torch/aten.h"

namespace nnfuzz {

struct Mode {
  bool training = false;  // batch normalisation measures the batch, and dropout drops
  bool bf16 = false;      // for convolutions and matrix products
  double momentum = 0.1;  // the batch's share of the new running statistics
  // A batch size that the graph has built in. Reshaping to it keeps the actual size instead.
  int64_t declared_batch = 0;
};

// One node, about to run.
struct Call {
  const Node& node;
  int opset;
  const Mode& mode;
  std::vector<at::Tensor> inputs;  // undefined where omitted
  // Copies of small constant inputs, which can be read without waiting for a GPU.
  const std::vector<at::Tensor>& on_host;
  bool on_activation;  // the first input depends on the image
  bool may_overwrite;  // nothing else reads the first input, not even a gradient
  size_t output = 0;   // which of a Split's outputs is wanted

  const at::Tensor& operator[](size_t i) const { return inputs[i]; }
  bool has(size_t i) const { return i < inputs.size() && inputs[i].defined(); }
  // In the mode's precision; undefined if omitted.
  at::Tensor factor(size_t i) const;

  // A setting given as input i or, in older opsets, as an attribute. Empty if there is neither.
  Dims ints(size_t i, const std::string& attribute = "") const;
  std::vector<double> reals(size_t i) const;
  double real(size_t i, const std::string& attribute, double fallback) const;

  int64_t integer(const std::string& attribute, int64_t fallback) const {
    return node.attribute<int64_t>(attribute, fallback);
  }
  // The `axis` attribute, counted from the front of the first input.
  int64_t axis(int64_t fallback) const;
};

// Gives a node's first output, or any of a Split's. Throws std::invalid_argument for a variant that
// it does not cover.
using Operator = at::Tensor (*)(const Call&);
using OperatorTable = std::map<std::string, Operator>;

OperatorTable layer_operators();
OperatorTable math_operators();
OperatorTable pool_operators();
OperatorTable resize_operators();
OperatorTable shape_operators();

at::ScalarType torch_type(ElementType type);
at::Tensor to_torch(const Tensor& tensor);
// `type` is floating.
Tensor from_torch(const at::Tensor& tensor, ElementType type = ElementType::kFloat32);

// Pads as ONNX lists it: every axis's start, then every axis's end, for the last axes.
at::Tensor pad_last_axes(const at::Tensor& x, const Dims& pads, double value,
                         const std::string& mode = "constant");

}  // namespace nnfuzz
