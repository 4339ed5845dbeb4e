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

bool all_finite(Values values) {
  constexpr uint32_t kExponent = 0x7f800000;
  uint32_t highest = 0;
  for (const float value : values)
    highest = std::max(highest, std::bit_cast<uint32_t>(value) & kExponent);
  return highest != kExponent;
}

}  // namespace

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
  return std::ranges::any_of(outputs(), [](const NamedTensor& one) {
    return is_floating(one.tensor.type) && one.tensor.dims.size() > 1 &&
           wide_axes(one.tensor.dims) <= 1;
  });
}

void HeadClues::refuse(std::string_view cause_and_fix) const {
  std::vector<std::string> all;
  for (const auto& [name, tensor] : outputs())
    all.push_back(fmt::format("'{}' {}", name, dims_text(tensor.dims)));
  throw InputError("{}: gives {}, {}", graph.name(), fmt::join(all, ", "), cause_and_fix);
}

bool is_box_port(const Port& port) {
  return port.dims.size() > 1 && port.dims.back() == 4 &&
         lower_case(port.name).find("box") != std::string::npos;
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
