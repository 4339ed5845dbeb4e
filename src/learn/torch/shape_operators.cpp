// Operators that move or convert values, and the reading of a node's inputs.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "learn/torch/operators.h"

namespace nnfuzz {
namespace {

int64_t from_front(int64_t index, int64_t size) { return index < 0 ? index + size : index; }

template <typename T>
std::vector<T> host_values(const Call& call, size_t i) {
  const at::Tensor& source = call.on_host[i].defined() ? call.on_host[i] : call[i];
  const at::Tensor values = source.to(at::kCPU, c10::CppTypeToScalarType<T>::value).contiguous();
  return {values.const_data_ptr<T>(), values.const_data_ptr<T>() + values.numel()};
}

Dims first_axes(size_t count) {
  Dims axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

at::Tensor shape(const Call& call) {
  const at::Tensor all = at::tensor(call[0].sizes(), call[0].options().dtype(at::kLong));
  return all.slice(0, call.integer("start", 0), call.integer("end", call[0].dim()));
}

at::Tensor reshape(const Call& call) {
  Dims dims = call.ints(1, "shape");
  // A shape that the graph computes already follows the batch's size.
  const bool built_in = call.on_activation && (!call.has(1) || call.on_host[1].defined());
  for (int64_t i = 0; i < std::ssize(dims); ++i) {
    const bool batch = i == 0 && built_in && dims[0] == call.mode.declared_batch;
    if (batch || (dims[i] == 0 && call.integer("allowzero", 0) == 0)) dims[i] = call[0].size(i);
  }
  return call[0].reshape(dims);
}

at::Tensor flatten(const Call& call) {
  const auto rows = element_count(call[0].sizes().slice(0, call.axis(1)).vec());
  return call[0].reshape({static_cast<int64_t>(rows), -1});
}

at::Tensor squeeze(const Call& call) {
  const Dims axes = call.ints(1, "axes");
  return axes.empty() ? call[0].squeeze() : call[0].squeeze(axes);
}

at::Tensor unsqueeze(const Call& call) {
  Dims axes = call.ints(1, "axes");
  for (int64_t& axis : axes) axis = from_front(axis, call[0].dim() + std::ssize(axes));
  std::ranges::sort(axes);
  at::Tensor x = call[0];
  for (const int64_t axis : axes) x = x.unsqueeze(axis);
  return x;
}

at::Tensor transpose(const Call& call) {
  Dims reversed = first_axes(call[0].dim());
  std::ranges::reverse(reversed);
  return call[0].permute(call.node.attribute("perm", reversed));
}

at::Tensor gather(const Call& call) {
  const int64_t axis = call.axis(0);
  Dims dims = call[0].sizes().vec();
  const at::Tensor indices = call[1].flatten().remainder(dims[axis]);
  dims.insert(dims.erase(dims.begin() + axis), call[1].sizes().begin(), call[1].sizes().end());
  return call[0].index_select(axis, indices).reshape(dims);
}

at::Tensor slice_axis(const at::Tensor& x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  if (step > 0) return x.slice(axis, start, end, step);
  const int64_t last = x.size(axis) - 1;
  start = std::clamp<int64_t>(from_front(start, last + 1), 0, last);
  end = std::clamp<int64_t>(from_front(end, last + 1), -1, last);
  return x.flip(axis).slice(axis, last - start, last - end, -step);
}

at::Tensor slice(const Call& call) {
  const Dims starts = call.ints(1, "starts");
  const Dims ends = call.ints(2, "ends");
  const Dims axes = call.ints(3, "axes");
  const Dims steps = call.ints(4);
  at::Tensor x = call[0];
  for (int64_t i = 0; i < std::ssize(starts); ++i) {
    x = slice_axis(x, axes.empty() ? i : axes[i], starts[i], ends[i], steps.empty() ? 1 : steps[i]);
  }
  return x;
}

at::Tensor split_part_of(const Call& call) {
  const int64_t axis = call.axis(0);
  const Dims sizes = call.ints(1, "split");
  const auto part = static_cast<int64_t>(call.output);
  if (!sizes.empty())
    return call[0].narrow(axis, std::reduce(sizes.begin(), sizes.begin() + part), sizes.at(part));
  const int64_t each = (call[0].size(axis) - 1) / std::ssize(call.node.outputs) + 1;
  return call[0].slice(axis, part * each, (part + 1) * each);
}

at::Tensor pad(const Call& call) {
  const Dims given = call.ints(1, "pads");
  const int64_t rank = call[0].dim();
  const Dims axes = call.has(3) ? call.ints(3) : first_axes(rank);
  Dims pads(2 * rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    pads[from_front(axes[i], rank)] = given[i];
    pads[from_front(axes[i], rank) + rank] = given[i + axes.size()];
  }
  return pad_last_axes(call[0], pads, call.real(2, "value", 0),
                       call.node.attribute<std::string>("mode", "constant"));
}

// Unlike LibTorch's, this broadcasts both ways.
at::Tensor expand(const Call& call) { return call[0] + at::zeros(call.ints(1), call[0].options()); }

at::Tensor constant_of_shape(const Call& call) {
  const float zero = 0;
  const Tensor value = call.node.attribute("value", Tensor::of_floats({1}, {&zero, 1}));
  return to_torch(value).to(call[0].device()).squeeze().expand(call.ints(0));
}

at::Tensor range(const Call& call) {
  const double length =
      std::ceil((call.reals(1).at(0) - call.reals(0).at(0)) / call.reals(2).at(0));
  if (!std::isfinite(length)) throw std::invalid_argument("its length is not finite");
  return call[0] + call[2] * at::arange(std::max(length, 0.0), call[0].options());
}

at::Tensor depth_to_space(const Call& call) {
  const int64_t block = call.integer("blocksize", 1);
  if (call.node.attribute<std::string>("mode", "DCR") == "CRD") {
    return at::pixel_shuffle(call[0], block);
  }
  const at::Tensor by_channel = call[0].unflatten(1, {block * block, -1}).transpose(1, 2);
  return at::pixel_shuffle(by_channel.flatten(1, 2), block);
}

at::Tensor cast(const Call& call) {
  return call[0].to(torch_type(static_cast<ElementType>(call.integer("to", 0))));
}

}  // namespace

at::Tensor Call::factor(size_t i) const {
  if (!has(i)) return {};
  return mode.bf16 ? inputs[i].to(at::kBFloat16) : inputs[i];
}

Dims Call::ints(size_t i, const std::string& attribute) const {
  return has(i) ? host_values<int64_t>(*this, i) : node.attribute(attribute, Dims());
}

std::vector<double> Call::reals(size_t i) const {
  return has(i) ? host_values<double>(*this, i) : std::vector<double>();
}

double Call::real(size_t i, const std::string& attribute, double fallback) const {
  return has(i) ? reals(i).at(0) : node.attribute(attribute, static_cast<float>(fallback));
}

int64_t Call::axis(int64_t fallback) const {
  return from_front(integer("axis", fallback), inputs[0].dim());
}

at::ScalarType torch_type(ElementType type) {
  if (is_floating(type)) return at::kFloat;
  if (type == ElementType::kBool) return at::kBool;
  if (element_size(type) == 0) throw std::invalid_argument("its element type is not supported");
  return at::kLong;
}

at::Tensor to_torch(const Tensor& tensor) {
  const at::Tensor flat =
      is_floating(tensor.type) ? at::tensor(tensor.floats()) : at::tensor(tensor.ints());
  return flat.to(torch_type(tensor.type)).reshape(tensor.dims).clone();
}

Tensor from_torch(const at::Tensor& tensor, ElementType type) {
  const at::Tensor values = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
  return Tensor::of_floats(values.sizes().vec(),
                           {values.const_data_ptr<float>(), static_cast<size_t>(values.numel())},
                           type);
}

at::Tensor pad_last_axes(const at::Tensor& x, const Dims& pads, double value,
                         const std::string& mode) {
  const size_t rank = pads.size() / 2;
  Dims from_back;
  for (size_t axis = rank; axis-- > 0;) {
    from_back.insert(from_back.end(), {pads[axis], pads[axis + rank]});
  }
  if (mode == "constant") return at::constant_pad_nd(x, from_back, value);
  // The other modes take no entries for the batch and the channels.
  while (from_back.size() > 4 && from_back.back() == 0 && from_back[from_back.size() - 2] == 0) {
    from_back.resize(from_back.size() - 2);
  }
  return at::pad(x, from_back, mode == "edge" ? "replicate" : mode == "wrap" ? "circular" : mode);
}

OperatorTable shape_operators() {
  return {
      {"Cast", cast},
      {"Concat", [](const Call& c) { return at::cat(c.inputs, c.axis(1)); }},
      {"ConstantOfShape", constant_of_shape},
      {"DepthToSpace", depth_to_space},
      {"Expand", expand},
      {"Flatten", flatten},
      {"Gather", gather},
      {"Identity", [](const Call& c) { return c[0]; }},
      {"Pad", pad},
      {"Range", range},
      {"Reshape", reshape},
      {"Shape", shape},
      {"Slice", slice},
      {"Split", split_part_of},
      {"Squeeze", squeeze},
      {"Tile", [](const Call& c) { return c[0].repeat(c.ints(1)); }},
      {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
}

}  // namespace nnfuzz
