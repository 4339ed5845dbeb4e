#include "graph/quantize.h"

#include <hwy/base.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/random.h"
#include "graph/operators.h"

namespace nnfuzz {
namespace {

// Scalars, and the scales of Resize, are part of the architecture and not learned.
std::map<std::string, Tensor> find_weights(const Graph& graph) {
  std::map<std::string, Tensor> weights;
  for (const Node& node : graph.nodes()) {
    if (is_op(node, {"Resize", "Upsample", "Clip"})) continue;
    for (const std::string& input : node.inputs) {
      auto value = weights.contains(input) ? std::nullopt : graph.constant(input);
      if (value && !value->dims.empty() &&
          (value->type == ElementType::kFloat32 || value->type == ElementType::kFloat64)) {
        weights.emplace(input, std::move(*value));
      }
    }
  }
  return weights;
}

template <typename T>
void round_in_place(char* bytes) {
  constexpr T kLargestHalf = 65504;
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  value = hwy::F32FromF16(
      hwy::F16FromF32(static_cast<float>(std::clamp(value, -kLargestHalf, kLargestHalf))));
  std::memcpy(bytes, &value, sizeof(T));
}

}  // namespace

Quantized round_weights_to_half(const Graph& graph, double ratio, uint64_t seed) {
  GraphEdit edit{.constants = find_weights(graph)};
  size_t total = 0;
  for (const auto& [name, tensor] : edit.constants) total += element_count(tensor.dims);
  if (total == 0) {
    throw InputError("{}: has no float32 or float64 weights; give the unquantized model",
                     graph.name());
  }
  const auto rounded = static_cast<size_t>(std::llround(ratio * static_cast<double>(total)));

  // Selection sampling: every subset of that size is equally likely.
  Random random(seed);
  size_t wanted = rounded;
  size_t left = total;
  for (auto& [name, tensor] : edit.constants) {
    const size_t size = element_size(tensor.type);
    for (size_t at = 0; at < tensor.bytes.size(); at += size, --left) {
      if (random.unit() * static_cast<double>(left) >= static_cast<double>(wanted)) continue;
      (size == sizeof(float) ? round_in_place<float> : round_in_place<double>)(&tensor.bytes[at]);
      --wanted;
    }
  }
  return {graph.edited(edit), total, rounded};
}

bool differ_only_by_rounding(const Graph& a, const Graph& b) try {
  return round_weights_to_half(a, 1, 0).graph.hash() == round_weights_to_half(b, 1, 0).graph.hash();
} catch (const InputError&) {
  return false;  // one has no weights to round
}

}  // namespace nnfuzz
