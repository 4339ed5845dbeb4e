#include "graph/taps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph/operators.h"

namespace nnfuzz {

std::string TapBuilder::add(const std::string& op, std::vector<std::string> inputs,
                            Attributes attributes) {
  std::string name = fmt::format("nnfuzz/{}_{}", op, edit_.add_nodes.size());
  edit_.add_nodes.push_back({op, std::move(inputs), {name}, std::move(attributes), name});
  return name;
}

std::string TapBuilder::constant(const Dims& values) {
  return add("Constant", {}, {{"value", Tensor::of_ints({std::ssize(values)}, values)}});
}

std::string TapBuilder::cast(const std::string& tensor, ElementType type) {
  return add("Cast", {tensor}, {{"to", static_cast<int64_t>(type)}});
}

std::string TapBuilder::as_float(const std::string& tensor, ElementType type) {
  std::string value = tensor;
  if (const auto quantized = quantization_of(*graph_, tensor)) {
    value = add("DequantizeLinear", {tensor, quantized->scale, quantized->zero_point});
  }
  return type == ElementType::kFloat32 ? value : cast(value, ElementType::kFloat32);
}

std::string TapBuilder::reduce_mean(const std::string& value, const TapPoint& point, bool single) {
  Dims axes;
  for (int axis = single ? 0 : 1; axis < point.rank; ++axis) {
    if (axis != point.feature_axis) axes.push_back(axis);
  }
  if (axes.empty()) return value;
  if (graph_->opset() >= 18) return add("ReduceMean", {value, constant(axes)});
  return add("ReduceMean", {value}, {{"axes", axes}});
}

// The runtime keeps quantized tensors channels last, so the transpose cancels its own.
std::string TapBuilder::byte_means(const std::string& bytes, const TapPoint& point, float scale,
                                   int64_t zero_point) {
  Dims order;
  for (int axis = 0; axis < point.rank; ++axis) {
    if (axis != point.feature_axis) order.push_back(axis);
  }
  order.push_back(point.feature_axis);
  std::string means = add(kByteMeansOp, {add("Transpose", {bytes}, {{"perm", order}})},
                          {{"scale", scale}, {"zero_point", zero_point}});
  edit_.add_nodes.back().domain = kTapDomain;
  return means;
}

std::string TapBuilder::mean_over_positions(const TapPoint& point, bool absolute, bool single) {
  const Node* producer = graph_->producer(point.tensor);
  const bool dequantized = producer != nullptr && producer->op == "DequantizeLinear";
  const std::string& stored = dequantized ? input_of(*producer, 0) : point.tensor;
  const auto quantized = quantization_of(*graph_, stored);
  if (quantized && !absolute && !quantized->zero_point.empty() &&
      graph_->constant_dims(quantized->scale) == Dims{}) {
    const auto scale = graph_->constant(quantized->scale);
    const auto zero = graph_->constant(quantized->zero_point);
    if (!gpu_ && !single && scale && zero && zero->bytes.size() == 1) {
      return byte_means(stored, point, scale->floats()[0], std::lround(zero->floats()[0]));
    }
    // Dequantizing the means costs far less than dequantizing the tensor.
    const std::string mean = reduce_mean(cast(stored, ElementType::kFloat32), point, single);
    return add("Mul", {add("Sub", {mean, cast(quantized->zero_point, ElementType::kFloat32)}),
                       cast(quantized->scale, ElementType::kFloat32)});
  }
  std::string value = as_float(point.tensor, point.type);
  if (absolute && (producer == nullptr || producer->op != "Relu")) value = add("Abs", {value});
  // This stays in the blocked layout of the convolutions around it, which ReduceMean would leave.
  const bool poolable = point.rank > 2 && point.feature_axis == 1 && !single;
  return poolable ? add("GlobalAveragePool", {value}) : reduce_mean(value, point, single);
}

std::string TapBuilder::neurons(const std::vector<TapPoint>& points, bool absolute, bool single) {
  std::vector<std::string> rows;
  rows.reserve(points.size());
  for (const TapPoint& point : points) rows.push_back(mean_over_positions(point, absolute, single));
  // ONNX Runtime schedules a node's inputs from the last added to the first. Added in reverse, each
  // mean is taken while its layer is still in the cache, and the layer's memory is freed early.
  for (size_t i = rows.size(); i-- > 0;) {
    const bool flat = !single && points[i].rank == 2;
    if (!flat) rows[i] = add("Flatten", {rows[i]}, {{"axis", int64_t{single ? 0 : 1}}});
  }
  return add("Concat", rows, {{"axis", int64_t{1}}});
}

std::string TapBuilder::feed(const std::string& tensor, ElementType type) {
  std::string input = fmt::format("nnfuzz/feed_{}", edit_.add_inputs.size());
  edit_.add_inputs.push_back({input, ElementType::kFloat32, {}});
  std::string value = input;
  if (const auto quantized = quantization_of(*graph_, tensor)) {
    value = add("QuantizeLinear", {input, quantized->scale, quantized->zero_point});
  } else if (type != ElementType::kFloat32) {
    value = cast(input, type);
  }
  edit_.redirect[tensor] = value;
  return input;
}

std::string TapBuilder::disturb(const std::string& tensor, ElementType type) {
  std::string input = fmt::format("nnfuzz/feed_{}", edit_.add_inputs.size());
  edit_.add_inputs.push_back({input, ElementType::kFloat32, {}});
  std::string value = edit_.rename[tensor] = "nnfuzz/undisturbed/" + tensor;
  if (const auto quantized = quantization_of(*graph_, tensor)) {
    value = add("DequantizeLinear", {value, quantized->scale, quantized->zero_point});
    add("QuantizeLinear", {add("Add", {value, input}), quantized->scale, quantized->zero_point});
  } else {
    add("Add", {value, type == ElementType::kFloat32 ? input : cast(input, type)});
  }
  edit_.add_nodes.back().outputs = {tensor};
  return input;
}

Graph TapBuilder::finish(const std::vector<std::string>& outputs) {
  std::vector<Port> ports;
  for (const std::string& name : outputs) {
    if (std::ranges::count(ports, name, &Port::name) == 0) ports.push_back({name});
  }
  edit_.outputs = std::move(ports);
  edit_.prune = true;
  return graph_->edited(edit_);
}

Graph with_unsigned_activations(const Graph& graph) {
  GraphEdit edit;
  for (const Node& node : graph.nodes()) {
    if (node.op != "QuantizeLinear" || !graph.is_activation(node.outputs[0])) continue;
    const auto& readers = graph.consumers(node.outputs[0]);
    auto zero = graph.constant(input_of(node, 2));
    if (!zero || zero->type != ElementType::kInt8 || zero->bytes.size() != 1 ||
        readers.size() != 1 || readers[0]->op != "DequantizeLinear" ||
        input_of(*readers[0], 2) != node.inputs[2] ||
        graph.consumers(readers[0]->outputs[0]).size() != 1 ||
        node.attributes.contains("output_dtype")) {
      continue;
    }
    zero->type = ElementType::kUint8;
    zero->bytes[0] = static_cast<char>(zero->bytes[0] ^ 0x80);
    const std::string name = "nnfuzz/zero_of_" + node.outputs[0];
    edit.constants[name] = *zero;
    for (Node copy : {node, *readers[0]}) {
      copy.inputs[2] = name;
      edit.remove_nodes.push_back(copy.outputs[0]);
      edit.add_nodes.push_back(std::move(copy));
    }
  }
  return edit.add_nodes.empty() ? graph : graph.edited(edit);
}

}  // namespace nnfuzz
