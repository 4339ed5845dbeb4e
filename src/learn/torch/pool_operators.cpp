// Pooling. LibTorch's own serves where its padding and rounding are ONNX's.
#include <limits>
#include <stdexcept>

#include "learn/torch/window.h"

namespace nnfuzz {
namespace {

Dims spatial_axes(const at::Tensor& x) {
  Dims axes;
  for (int64_t axis = 2; axis < x.dim(); ++axis) axes.push_back(axis);
  return axes;
}

// Every window's values, along further axes at the end. `padding` fills the pads, and `beyond` what
// a last window overhangs them by.
at::Tensor windows_of(const at::Tensor& x, const KernelWindow& window, bool ceil, double padding,
                      double beyond) {
  const size_t rank = window.kernel.size();
  Dims overhang(2 * rank);
  Dims reaches;
  for (size_t i = 0; i < rank; ++i) {
    const int64_t stride = window.strides[i];
    const int64_t end = x.size(static_cast<int64_t>(i) + 2) + window.pads[i];
    const int64_t room = end + window.pads[i + rank] -
                         reaches.emplace_back((window.kernel[i] - 1) * window.dilations[i] + 1);
    // A window that would start in the padding at the end is dropped.
    const int64_t last_start = (room + stride - 1) / stride * stride;
    if (ceil && last_start < end) overhang[i + rank] = last_start - room;
    if (ceil && last_start >= end) overhang[i + rank] = last_start - stride - room;
  }
  at::Tensor all = pad_last_axes(pad_last_axes(x, window.pads, padding), overhang, beyond);
  for (size_t i = 0; i < rank; ++i) {
    all = all.unfold(static_cast<int64_t>(i) + 2, reaches[i], window.strides[i])
              .slice(-1, 0, reaches[i], window.dilations[i]);
  }
  return all.flatten(-static_cast<int64_t>(rank));
}

at::Tensor max_pool(const Call& call) {
  const KernelWindow window = read_window(call, call.node.attribute("kernel_shape", Dims()));
  const bool ceil = call.integer("ceil_mode", 0) != 0;
  const double lowest = -std::numeric_limits<double>::infinity();
  const bool own = window.pool_can_pad();
  const at::Tensor x = call[0].is_floating_point() ? call[0] : call[0].to(at::kFloat);
  if (x.dim() != 4 || (ceil && !own)) return windows_of(x, window, ceil, lowest, lowest).amax(-1);
  return at::max_pool2d(own ? x : pad_last_axes(x, window.pads, lowest), window.kernel,
                        window.strides, own ? window.starts() : window.none(), window.dilations,
                        ceil);
}

at::Tensor average_pool(const Call& call) {
  const KernelWindow window = read_window(call, call.node.attribute("kernel_shape", Dims()));
  const bool ceil = call.integer("ceil_mode", 0) != 0;
  const bool count_padding = call.integer("count_include_pad", 0) != 0;
  // On CUDA, LibTorch's gradient of a padded average is wrong if the channels come last.
  const at::Tensor x = call[0].is_cuda() ? call[0].contiguous() : call[0];
  if (window.dilations == Dims{1, 1} && window.pool_can_pad())
    return at::avg_pool2d(x, window.kernel, window.strides, window.starts(), ceil, count_padding);
  const at::Tensor ones = at::ones_like(call[0].slice(0, 0, 1).slice(1, 0, 1));
  return windows_of(call[0], window, ceil, 0, 0).sum(-1) /
         windows_of(ones, window, ceil, count_padding ? 1 : 0, 0).sum(-1);
}

}  // namespace

OperatorTable pool_operators() {
  return {
      {"AveragePool", average_pool},
      {"GlobalAveragePool",
       [](const Call& c) {
         return c[0].dim() == 4 ? at::adaptive_avg_pool2d(c[0], {1, 1})
                                : c[0].mean(spatial_axes(c[0]), true);
       }},
      {"GlobalMaxPool", [](const Call& c) { return c[0].amax(spatial_axes(c[0]), true); }},
      {"MaxPool", max_pool},
  };
}

}  // namespace nnfuzz
