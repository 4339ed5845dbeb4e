#include "runtime/quantized_ports.h"

#include <fmt/format.h>

#include <cmath>

#include "graph/operators.h"

namespace nnfuzz {
namespace {

// Empty if the range is that of no usual way to feed a model.
std::string values_by_range(const ImageInput& input) {
  const auto [scale, zero_point] = input.scale;
  const float least =
      scale * static_cast<float>((input.type == ElementType::kInt8 ? -128 : 0) - zero_point);
  const float most = least + 255 * scale;
  const auto spans = [&](float from, float to) {
    return std::fabs(least - from) < 0.1F && std::fabs(most - to) < 0.1F;
  };
  if (spans(-1, 1)) return "signed";
  if (spans(-2.118F, 2.64F) && input.shape.channels == 3) return "imagenet:stretch";
  if (least > -1 && most > 100) return "raw";
  return least > -0.1F && most < 1.1F ? "unit" : "";
}

}  // namespace

std::string usual_preprocess(const ImageInput& input) {
  const auto [scale, zero_point] = input.scale;
  if (scale == 0) return input.type == ElementType::kUint8 ? "raw" : "unit";
  if (std::string values = values_by_range(input); !values.empty()) return values;
  if (input.type != ElementType::kUint8) return "unit";
  // Each pixel becomes the level of its own number, as apps feed such a model.
  return fmt::format("mean={:.7g}:std={:.7g}", zero_point / 255.0, 1 / (255.0 * scale));
}

std::string within_range(const std::string& spec, const ImageInput& input) {
  const std::string values = input.scale.scale > 0 ? values_by_range(input) : "";
  if (spec.empty() || values.empty() || spec.starts_with(values)) return spec;
  return values + spec.substr(std::min(spec.find(':'), spec.size()));
}

Graph with_dequantized_maps(const Graph& graph) {
  GraphEdit edit{.outputs = graph.outputs()};
  for (Port& port : *edit.outputs) {
    const auto quantized = quantization_of(graph, port.name);
    const bool map = port.dims.size() > 2 && std::count_if(port.dims.begin() + 1, port.dims.end(),
                                                           [](auto dim) { return dim != 1; }) > 1;
    if (!map || !quantized || element_size(port.type) != 1) {
      port = {port.name};  // which keeps it as it is
      continue;
    }
    const std::string levels = "nnfuzz/levels/" + port.name;
    edit.rename[port.name] = edit.redirect[port.name] = levels;
    edit.add_nodes.push_back(
        {"DequantizeLinear", {levels, quantized->scale, quantized->zero_point}, {port.name}});
    port.type = ElementType::kFloat32;
  }
  return edit.add_nodes.empty() ? graph : graph.edited(edit);
}

}  // namespace nnfuzz
