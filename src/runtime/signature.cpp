#include "runtime/signature.h"

#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "graph/operators.h"
#include "runtime/extra_inputs.h"

namespace nnfuzz {
namespace {

constexpr int64_t kLargestFixedBatch = 65536;

bool is_channels(int64_t size) { return size == 1 || size == 3; }

int64_t square_side(int64_t area) {
  const auto side = static_cast<int64_t>(std::lround(std::sqrt(std::max<int64_t>(area, 0))));
  return side > 1 && side * side == area ? side : 0;
}

// What the way from the input to the first convolution says about the input.
struct Entrance {
  int64_t channels = 0;
  bool transposed = false;
};

Entrance find_entrance(const Graph& graph) {
  Entrance entrance;
  for (const Node& node : graph.nodes()) {
    if (node.op == "Transpose" && graph.is_activation(input_of(node, 0)))
      entrance.transposed = true;
    const std::string weights = weights_of(graph, node);
    if (weights.empty()) continue;
    const auto dims = graph.constant_dims(stored_constant(graph, weights));
    if (is_convolution(node) && dims && dims->size() == 4) entrance.channels = (*dims)[1];
    break;
  }
  return entrance;
}

[[noreturn]] void refuse_dims(const Graph& graph, const Port& port) {
  throw InputError(
      "{}: its input '{}' is {}, which is no grey or RGB image; nnfuzz takes NCHW, NHWC, NHW or "
      "flat inputs (for a flat one that is not square, give --size HxW)",
      graph.name(), port.name, dims_text(port.dims));
}

bool has_batch_axis(const Dims& dims) {
  if (dims.size() == 1) return false;
  if (dims.size() == 2 && dims[1] == 1 && dims[0] > 1) return false;
  if (dims.size() == 2) return dims[0] <= 1 || dims[0] != dims[1] || square_side(dims[1]) > 16;
  if (dims.size() == 3) return dims[0] != 3 && (dims[0] <= 3 || !is_channels(dims[2]));
  return true;
}

// Height, width and channels as declared; kDynamic where open.
struct Declared {
  int64_t height = kDynamic;
  int64_t width = kDynamic;
  int64_t channels = 1;
  bool planar = true;
};

Declared declare_flat(const Graph& graph, int64_t length, const ModelSpec& spec) {
  Declared declared;
  const int64_t area = int64_t{spec.height} * spec.width;
  if (area > 0 && (length == area || length == 3 * area)) {
    declared = {spec.height, spec.width, length / area};
  } else if (const int64_t side = square_side(length); side > 0) {
    declared = {side, side, 1};
  } else if (length != kDynamic) {
    const int64_t colour_side = length % 3 == 0 ? square_side(length / 3) : 0;
    declared = {colour_side, colour_side, 3};
  }
  const Entrance entrance = find_entrance(graph);
  // A quantizer or converter puts its own name in the exporter's place.
  const std::string& inherited = spec.inherited.layout;
  const bool guess = inherited.empty() ? graph.exporter() == "pytorch" : inherited == "nchw";
  declared.planar = entrance.channels > 0 ? !entrance.transposed : guess;
  if (!spec.layout.empty()) declared.planar = spec.layout == "nchw";
  return declared;
}

// The length of a row or column, as in 784x1 or 1x1x784, that holds a whole image; else zero.
int64_t column_length(const Dims& dims, const ModelSpec& spec) {
  if (std::ranges::count(dims, 1) + 1 != std::ssize(dims)) return 0;
  const int64_t length = std::ranges::max(dims);
  const int64_t area = int64_t{spec.height} * spec.width;
  const bool image = length == area || length == 3 * area || square_side(length) > 0 ||
                     (length % 3 == 0 && square_side(length / 3) > 0);
  return image && length > 3 ? length : 0;
}

Declared declare_with_channels(const Graph& graph, const Dims& dims, const ModelSpec& spec) {
  const Entrance entrance = find_entrance(graph);
  bool planar = is_channels(dims[0]);
  if (is_channels(dims[0]) == is_channels(dims[2])) {
    const std::string& layout = spec.layout.empty() ? spec.inherited.layout : spec.layout;
    planar = layout.empty() ? !entrance.transposed : layout == "nchw";
  }
  Declared declared = planar ? Declared{dims[1], dims[2], dims[0], true}
                             : Declared{dims[0], dims[1], dims[2], false};
  if (declared.channels == kDynamic) declared.channels = entrance.channels == 1 ? 1 : 3;
  return declared;
}

const Port& checked_image_port(const Graph& graph) {
  const Port& port = image_port(graph);
  if (!is_floating(port.type) && port.type != ElementType::kUint8 &&
      port.type != ElementType::kInt8) {
    throw InputError(
        "{}: its input '{}' is {}; export it to take float16, float32, float64, uint8 or int8",
        graph.name(), port.name, type_name(port.type));
  }
  return port;
}

// That of the first node to give the input's values a meaning.
InputScale scale_of_input(const Graph& graph, const std::string& input) {
  const auto reader_of = [&](const std::string& tensor) -> const Node* {
    const auto& readers = graph.consumers(tensor);
    const auto reader = std::ranges::find_if(
        readers, [&](auto* node) { return graph.is_activation(node->outputs[0]); });
    return reader == readers.end() ? nullptr : *reader;
  };
  const Node* node = reader_of(input);
  while (node != nullptr &&
         is_op(*node, {"Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"}))
    node = reader_of(node->outputs[0]);
  if (node != nullptr &&
      (node->op == "DequantizeLinear" || node->op.starts_with("QLinear") || node->op == "QGemm")) {
    const auto scale = graph.constant(input_of(*node, 1));
    const auto zero = graph.constant(input_of(*node, 2));
    if (scale && element_count(scale->dims) == 1 && scale->floats()[0] > 0) {
      return {scale->floats()[0], zero ? static_cast<int>(zero->floats().at(0)) : 0};
    }
  }
  throw InputError(
      "{}: its input '{}' is int8, with no one scale and zero point to feed it by; export it with "
      "a DequantizeLinear, or a float input",
      graph.name(), input);
}

}  // namespace

Dims ImageInput::dims(size_t batch) const {
  Dims result = image_dims;
  if (batched) result.insert(result.begin(), static_cast<int64_t>(batch));
  return result;
}

std::string ImageInput::layout() const {
  if (flat) return "flat";
  return std::string(batched ? "N" : "") + (image_dims.size() == 2 ? "HW" : planar ? "CHW" : "HWC");
}

ImageInput find_image_input(const Graph& graph, const ModelSpec& spec, InputScale scale) {
  const Port& port = checked_image_port(graph);
  if (port.type == ElementType::kInt8 && scale.scale == 0) scale = scale_of_input(graph, port.name);
  if (is_floating(port.type)) scale = {};
  Dims dims = port.dims.empty() ? Dims(4, kDynamic) : port.dims;
  ImageInput input{.name = port.name,
                   .type = port.type,
                   .scale = scale,
                   .batched = has_batch_axis(dims),
                   .by_row = is_predictions(spec)};
  if (dims.size() > 4 || (input.batched && dims[0] > kLargestFixedBatch)) refuse_dims(graph, port);
  input.fixed_batch = input.batched ? static_cast<int>(std::max<int64_t>(dims[0], 0)) : 1;
  if (input.batched) dims.erase(dims.begin());

  const int64_t length = dims.size() == 1 ? dims[0] : column_length(dims, spec);
  input.flat = dims.size() == 1 || length > 0;
  Declared declared = input.flat         ? declare_flat(graph, length, spec)
                      : dims.size() == 2 ? Declared{dims[0], dims[1]}
                                         : declare_with_channels(graph, dims, spec);
  if (declared.height == kDynamic) declared.height = spec.height > 0 ? spec.height : kDynamic;
  if (declared.width == kDynamic) declared.width = spec.width > 0 ? spec.width : kDynamic;
  if (declared.height == kDynamic || declared.width == kDynamic) {
    throw OpenSize("{}: takes images of any size ({}); give the one to test, such as --size 224",
                   graph.name(), dims_text(port.dims));
  }
  if (!is_channels(declared.channels) || std::min(declared.height, declared.width) < 1 ||
      std::max(declared.height, declared.width) > kMaxModelSide) {
    refuse_dims(graph, port);
  }
  const auto [height, width, channels, planar] = declared;
  input.shape = {static_cast<int>(height), static_cast<int>(width), static_cast<int>(channels)};
  input.planar = planar;
  input.image_dims = dims.size() == 1   ? Dims{height * width * channels}
                     : input.flat       ? dims
                     : dims.size() == 2 ? Dims{height, width}
                     : planar           ? Dims{channels, height, width}
                                        : Dims{height, width, channels};
  return input;
}

}  // namespace nnfuzz
