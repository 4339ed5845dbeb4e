#include "runtime/extra_inputs.h"

#include <fmt/ranges.h>

#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "runtime/plain_executor.h"

namespace nnfuzz {
namespace {

enum class Filling { kMask, kOnes, kWidthFirst, kHeightFirst };

struct ExtraKind {
  std::string_view name;
  Filling filling;
  int length = 2;  // for an image, where the model leaves it open; any after the two sides are ones
};

constexpr ExtraKind kExtraKinds[] = {
    {"pixel_mask", Filling::kMask},               // DETR: the pixels that are no padding
    {"orig_target_sizes", Filling::kWidthFirst},  // RT-DETR, D-FINE and DEIM
    {"im_shape", Filling::kHeightFirst},          // PaddleDetection
    {"im_size", Filling::kHeightFirst},           // its older YOLOv3
    {"scale_factor", Filling::kOnes},             // PaddleDetection
    {"image_shape", Filling::kHeightFirst},       // YOLOv3 from Keras
    {"image_info", Filling::kHeightFirst, 3},     // OpenVINO's R-CNNs, with a scale
    {"im_info", Filling::kHeightFirst, 3},        // the same, from Caffe and Detectron
};

// TensorFlow's converters turn "name" into "serving_default_name:0".
const ExtraKind* kind_of_input(const std::string& input) {
  constexpr std::string_view kPrefix = "serving_default_";
  std::string name = lower_case(input.substr(0, input.find(':')));
  if (name.starts_with(kPrefix)) name.erase(0, kPrefix.size());
  const auto* kind = std::ranges::find(kExtraKinds, name, &ExtraKind::name);
  return kind == std::end(kExtraKinds) ? nullptr : kind;
}

Dims dims_to_fill(const Port& port, const ExtraKind& kind, const ImageInput& image) {
  const int64_t batch = std::max(image.fixed_batch, 1);
  const Dims own = kind.filling == Filling::kMask ? Dims{image.shape.height, image.shape.width}
                                                  : Dims{kind.length};
  Dims dims = port.dims.empty() ? Dims(own.size() + 1, kDynamic) : port.dims;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const size_t left = dims.size() - axis;
    if (dims[axis] == kDynamic)
      dims[axis] = left <= own.size() ? own[own.size() - left] : axis == 0 ? batch : 1;
  }
  return dims;
}

Tensor filled(const Graph& graph, const Port& port, const ImageInput& image) {
  constexpr size_t kMostValues = size_t{1} << 26;
  const ExtraKind& kind = *kind_of_input(port.name);
  const Dims dims = dims_to_fill(port, kind, image);
  const bool sides = kind.filling == Filling::kWidthFirst || kind.filling == Filling::kHeightFirst;
  const size_t count = element_count(dims);
  const size_t size = element_size(port.type);
  if (count == 0 || count > kMostValues || size == 0 || (sides && (dims.back() < 2 || size < 2))) {
    throw InputError(
        "{}: its input '{}' is {} {}, which nnfuzz cannot fill; export it with the image as its "
        "only input",
        graph.name(), port.name, type_name(port.type), dims_text(port.dims));
  }
  std::vector<float> values(count, 1);
  for (size_t row = 0; sides && row < count; row += dims.back()) {
    const size_t height_at = kind.filling == Filling::kWidthFirst ? 1 : 0;
    values[row + height_at] = static_cast<float>(image.shape.height);
    values[row + 1 - height_at] = static_cast<float>(image.shape.width);
  }
  if (is_floating(port.type)) return Tensor::of_floats(dims, values, port.type);
  Tensor tensor{port.type, dims, {}};
  for (const float value : values) {
    const auto whole = static_cast<int64_t>(value);
    tensor.bytes.append(reinterpret_cast<const char*>(&whole), size);  // its low bytes
  }
  return tensor;
}

class FillingRuntime : public Runtime {
 public:
  FillingRuntime(std::shared_ptr<const Runtime> inner, std::vector<NamedTensor> extras)
      : inner_(std::move(inner)), extras_(std::move(extras)) {}

  RuntimeRecord describe() const override { return inner_->describe(); }
  std::vector<std::string> cautions() const override { return inner_->cautions(); }
  std::vector<Tensor> run(const std::vector<NamedTensor>& inputs,
                          const std::vector<std::string>& outputs) const override {
    std::vector<NamedTensor> all = inputs;
    std::ranges::copy_if(extras_, std::back_inserter(all), [&](const NamedTensor& extra) {
      return std::ranges::count(inputs, extra.name, &NamedTensor::name) == 0;
    });
    return inner_->run(all, outputs);
  }
  std::unique_ptr<Executor> bind(const Port& input,
                                 const std::vector<std::string>& outputs) const override {
    return std::make_unique<PlainExecutor>(*this, input, outputs);
  }

 private:
  std::shared_ptr<const Runtime> inner_;
  std::vector<NamedTensor> extras_;
};

}  // namespace

const Port& image_port(const Graph& graph) {
  if (graph.inputs().size() == 1) return graph.inputs()[0];
  std::vector<const Port*> unknown;
  for (const Port& port : graph.inputs()) {
    if (kind_of_input(port.name) == nullptr) unknown.push_back(&port);
  }
  if (unknown.size() == 1) return *unknown[0];
  if (unknown.empty())
    throw InputError("{}: has no input for an image; export it with one", graph.name());
  std::ranges::stable_sort(unknown, std::greater(), [](auto* port) { return port->dims.size(); });
  std::vector<std::string> others;
  for (const Port* port : unknown | std::views::drop(1))
    others.push_back(
        fmt::format("'{}' {} {}", port->name, type_name(port->type), dims_text(port->dims)));
  throw InputError(
      "{}: has {} inputs, and nnfuzz does not know what to give {} beside the image '{}'; export "
      "it "
      "with the image as its only input, or with others only of these names: {}",
      graph.name(), graph.inputs().size(), fmt::join(others, " or "), unknown[0]->name,
      fmt::join(kExtraKinds | std::views::transform(&ExtraKind::name), ", "));
}

std::vector<NamedTensor> extra_inputs(const Graph& graph, const ImageInput& image) {
  std::vector<NamedTensor> extras;
  for (const Port& port : graph.inputs()) {
    if (port.name != image.name) extras.push_back({port.name, filled(graph, port, image)});
  }
  return extras;
}

std::string describe_extra_input(const NamedTensor& extra) {
  const Filling filling = kind_of_input(extra.name)->filling;
  return fmt::format("its input '{}' is filled with {}", extra.name,
                     filling == Filling::kWidthFirst    ? "the image's width and height"
                     : filling == Filling::kHeightFirst ? "the image's height and width"
                                                        : "ones");
}

Graph with_inputs_filled(const Graph& graph, const std::vector<NamedTensor>& extras) {
  GraphEdit edit;
  for (const auto& [name, tensor] : extras) {
    edit.remove_inputs.push_back(name);
    edit.constants[name] = tensor;
  }
  return extras.empty() ? graph : graph.edited(edit);
}

std::shared_ptr<const Runtime> with_inputs_filled(std::shared_ptr<const Runtime> runtime,
                                                  std::vector<NamedTensor> extras) {
  if (runtime == nullptr || extras.empty()) return runtime;
  return std::make_shared<FillingRuntime>(std::move(runtime), std::move(extras));
}

}  // namespace nnfuzz
