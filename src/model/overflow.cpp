#include "model/overflow.h"

#include <algorithm>
#include <cmath>

#include "graph/operators.h"
#include "graph/taps.h"
#include "runtime/cost.h"
#include "runtime/feeder.h"

namespace nnfuzz {
namespace {

// Minus infinity alone does not count in float32, where masks and logarithms hold it by design.
bool overflows(const Tensor& tensor) {
  if (!is_floating(tensor.type)) return false;
  const bool half = tensor.type == ElementType::kFloat16;
  return std::ranges::any_of(tensor.floats(), [&](float value) {
    return !std::isfinite(value) && (half || !(value < 0));
  });
}

}  // namespace

std::optional<Overflow> find_overflow(const Model& model, ImageSpan images) {
  constexpr size_t kMostImages = 8;
  if (!model.has_graph() || images.count == 0) return std::nullopt;
  const std::vector<std::string> tensors = activations(model.graph());
  const Session session(TapBuilder(model.graph()).finish(tensors), model.session_settings());
  Feeder feeder(model.input(), model.preprocess());
  size_t first = tensors.size();
  bool half = false;
  for (size_t i = 0; i < std::min(images.count, kMostImages); ++i) {
    const auto values = session.run(
        {feeder.tensor(images.slice(i, 1), std::max(model.input().fixed_batch, 1))}, tensors);
    const size_t place = std::ranges::find_if(values, overflows) - values.begin();
    if (place >= first) continue;
    first = place;
    half = values[place].type == ElementType::kFloat16;
  }
  if (first == tensors.size()) return std::nullopt;
  const Node& node = *model.graph().producer(tensors[first]);
  return Overflow{tensors[first], node_name(node),
                  fmt::format("tensor '{}' ({}) {}", tensors[first], node.op,
                              half ? "is the first to overflow float16, whose largest value is "
                                     "65,504; keep that layer in float32, or scale its values down"
                                   : "is the first to be NaN or infinite")};
}

}  // namespace nnfuzz
