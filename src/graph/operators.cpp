#include "graph/operators.h"

namespace nnfuzz {

const std::string& input_of(const Node& node, size_t index) {
  static const std::string none;
  return index < node.inputs.size() ? node.inputs[index] : none;
}

bool is_convolution(const Node& node) {
  return is_op(node, {"Conv", "ConvTranspose", "FusedConv", "ConvInteger", "QLinearConv"});
}

std::string weights_of(const Graph& graph, const Node& node) {
  const bool product =
      is_op(node, {"Gemm", "MatMul", "FusedGemm", "FusedMatMul", "MatMulInteger", "MatMulNBits",
                   "DynamicQuantizeMatMul", "MatMulIntegerToFloat", "QLinearMatMul", "QGemm"});
  if (!product && !is_convolution(node)) return {};
  const std::string& first = input_of(node, 0);
  const std::string& second = input_of(node, node.op.starts_with('Q') ? 3 : 1);
  if (graph.is_activation(first) == graph.is_activation(second)) return {};
  return graph.is_activation(first) ? second : first;
}

std::string stored_constant(const Graph& graph, std::string tensor) {
  for (const Node* node = graph.producer(tensor); node != nullptr && !node->inputs.empty();
       node = graph.producer(tensor)) {
    tensor = node->inputs[0];
  }
  return tensor;
}

bool is_pooling(const Graph& graph, const Node& node) {
  if (!graph.is_activation(input_of(node, 0))) return false;
  if (node.op.ends_with("Pool")) return true;
  if (!is_op(node, {"ReduceMean", "ReduceMax"})) return false;
  // Exporters write global pooling as a reduction over the two spatial axes.
  const auto axes = graph.constant(input_of(node, 1));
  return (axes ? axes->ints() : node.attribute("axes", Dims{})).size() == 2;
}

bool is_conversion(const Node& node) {
  return is_op(node, {"QuantizeLinear", "DequantizeLinear", "Cast", "Identity", "Dropout"});
}

bool is_pointwise(const Node& node) {
  return is_conversion(node) ||
         is_op(node, {"Add", "Sub", "Mul", "Div", "Sum", "Pow", "Neg", "Max", "Min", "Erf", "Exp",
                      "Log", "Sqrt", "QLinearAdd", "QLinearMul"}) ||
         is_op(node, {"BatchNormalization", "InstanceNormalization", "LayerNormalization",
                      "GroupNormalization", "RMSNormalization", "LRN"}) ||
         is_op(node, {"Relu",          "LeakyRelu",  "PRelu",          "Clip",
                      "Elu",           "Selu",       "Celu",           "Gelu",
                      "FastGelu",      "BiasGelu",   "QuickGelu",      "Swish",
                      "Mish",          "HardSwish",  "Sigmoid",        "HardSigmoid",
                      "Tanh",          "Softplus",   "Softsign",       "ThresholdedRelu",
                      "Softmax",       "LogSoftmax", "QLinearSigmoid", "QLinearLeakyRelu",
                      "QLinearSoftmax"});
}

std::optional<Quantization> quantization_of(const Graph& graph, std::string tensor) {
  const Node* node = graph.producer(tensor);
  while (node != nullptr && is_op(*node, {"MaxPool", "Reshape", "Flatten", "Transpose", "Squeeze",
                                          "Unsqueeze", "Relu", "Clip", "Identity"})) {
    tensor = input_of(*node, 0);
    node = graph.producer(tensor);
  }
  if (node == nullptr || !node->op.starts_with('Q') || node->op == "QuickGelu") return std::nullopt;
  size_t scale = 3;
  if (node->op == "QLinearConcat") scale = 0;
  if (node->op == "QuantizeLinear") scale = 1;
  if (is_op(*node, {"QLinearConv", "QLinearMatMul", "QLinearAdd", "QLinearMul"})) scale = 6;
  if (node->op == "QGemm") scale = 7;
  if (input_of(*node, scale).empty()) return std::nullopt;
  return Quantization{input_of(*node, scale), input_of(*node, scale + 1)};
}

bool is_quantized(const Graph& graph) {
  return std::ranges::any_of(
      graph.nodes(), [](const Node& node) { return node.op.find("uantize") != std::string::npos; });
}

}  // namespace nnfuzz
