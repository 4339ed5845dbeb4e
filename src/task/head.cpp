#include "task/head.h"

#include <fmt/ranges.h>

#include <bit>

#include "base/error.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

int64_t wide_axes(const Dims& dims) {
  return dims.empty()
             ? 0
             : std::count_if(dims.begin() + 1, dims.end(), [](int64_t dim) { return dim != 1; });
}

}  // namespace

bool all_finite(Values values) {
  // Only the exponent of an infinity or a NaN carries into the sign bit.
  const auto carry = [](float value) {
    return (std::bit_cast<uint32_t>(value) & 0x7f800000) + 0x00800000;
  };
  // The compiler makes vectors only of a loop with a known length.
  constexpr size_t kBlock = 256;
  uint32_t carried = 0;
  for (; values.size() >= kBlock; values = values.subspan(kBlock)) {
    for (size_t i = 0; i < kBlock; ++i) carried |= carry(values[i]);
  }
  for (const float value : values) carried |= carry(value);
  return carried >> 31 == 0;
}

void AnnotationHead::read(std::span<const Values> values, PredictionBatch& batch,
                          size_t index) const {
  Annotation& annotation = batch.annotations[index] = {};
  const bool finite = std::ranges::all_of(values, all_finite);
  batch.predicted[index] = finite ? 0 : kNotFinite;
  if (finite) annotate(values, batch.shape, annotation);
}

const std::vector<NamedTensor>& HeadClues::outputs() const {
  if (known_outputs) return *known_outputs;
  require_named_output(ends, spec);
  std::vector<std::string> names;
  for (const Port& port : ends.outputs()) {
    if (spec.output.empty() || port.name == spec.output) names.push_back(port.name);
  }
  const Trial trial = run(names);
  batch = trial.batch;
  known_outputs.emplace();
  for (const std::string& name : names) {
    const Tensor& tensor = trial.tensors.at(name);
    if (element_size(tensor.type) > 0) known_outputs->push_back({name, tensor});
  }
  return *known_outputs;
}

bool HeadClues::has_wide_output() const {
  const auto is_wide = [](const Port& port) {
    return wide_axes(port.dims) > 1 || is_box_port(port);
  };
  return std::ranges::any_of(graph.outputs(), is_wide) ||
         std::ranges::any_of(ends.outputs(), is_wide);
}

bool HeadClues::gives_scores() const {
  // A detector may give a score for each anchor, beside a row of other numbers for each.
  const auto is_for_anchors = [&](const Dims& own) {
    return own.size() == 3 && own[2] == 1 && std::ranges::any_of(outputs(), [&](const auto& other) {
             const Dims& dims = other.tensor.dims;
             return dims.size() == 3 && dims[1] == own[1] && dims[2] > 1;
           });
  };
  return std::ranges::any_of(outputs(), [&](const NamedTensor& one) {
    const Dims& dims = one.tensor.dims;
    return is_floating(one.tensor.type) && dims.size() > 1 && wide_axes(dims) <= 1 &&
           !is_for_anchors(dims);
  });
}

bool HeadClues::is_spanned_by(int64_t height, int64_t width) const {
  const double down = static_cast<double>(input.height) / static_cast<double>(height);
  const double across = static_cast<double>(input.width) / static_cast<double>(width);
  return std::min(height, width) > 3 && down > 0.9 && down < 9 &&
         std::fabs(down / across - 1) < 0.1;
}

void HeadClues::refuse(std::string_view cause_and_fix) const {
  std::vector<std::string> all;
  for (const auto& [name, tensor] : outputs())
    all.push_back(fmt::format("'{}' {}", name, dims_text(tensor.dims)));
  throw InputError("{}: gives {}, {}", graph.name(), fmt::join(all, ", "), cause_and_fix);
}

bool is_named(std::string_view output, std::initializer_list<std::string_view> words) {
  const std::string name = lower_case(output);
  return std::ranges::any_of(words, [&](auto word) { return name.find(word) != name.npos; });
}

bool is_box_port(const Port& port) {
  return port.dims.size() > 1 && port.dims.back() == 4 && is_named(port.name, {"box"});
}

std::string describe_ports(const std::vector<Port>& ports) {
  std::string text;
  for (const auto& [name, type, dims] : ports)
    text += fmt::format("{}'{}' {} {}", text.empty() ? "" : ", ", name, type_name(type),
                        dims_text(dims));
  return text;
}

void require_named_output(const Graph& graph, const ModelSpec& spec) {
  if (spec.output.empty() || std::ranges::count(graph.outputs(), spec.output, &Port::name) > 0)
    return;
  throw InputError("{}: has no output '{}'; give --output one of {}", graph.name(), spec.output,
                   describe_ports(graph.outputs()));
}

}  // namespace nnfuzz
