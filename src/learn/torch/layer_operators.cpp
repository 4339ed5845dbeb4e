// Convolution, matrix products and normalisation.
#include <stdexcept>

#include "learn/torch/operators.h"
#include "learn/torch/window.h"

namespace nnfuzz {
namespace {

// Each block of pixels becomes one pixel with more channels.
at::Tensor fold_blocks(const at::Tensor& x, const Dims& block) {
  return x.permute({0, 2, 3, 1})
      .unflatten(2, {-1, block[1]})
      .unflatten(1, {-1, block[0]})
      .transpose(2, 3)
      .flatten(3)
      .contiguous()
      .permute({0, 3, 1, 2});
}

// A CPU computes an input's gradient 16 channels at a time, so an image's three waste most of the
// work. Folding each stride's pixels into channels gives the same convolution without that waste.
bool is_quicker_folded(const Call& call, const KernelWindow& window) {
  return call[0].requires_grad() && !call[1].requires_grad() && call[0].is_cpu() &&
         window.dilations == Dims{1, 1} && window.strides != Dims{1, 1} && call[0].size(1) <= 4 &&
         call.integer("group", 1) == 1;
}

at::Tensor folded_conv(const Call& call, const KernelWindow& window) {
  Dims image_pads = window.pads;
  Dims kernel_pads(4);
  for (size_t i = 0; i < 2; ++i) {
    const int64_t stride = window.strides[i];
    const int64_t end = window.pads[i] + call[0].size(static_cast<int64_t>(i) + 2);
    const int64_t last_start = (end + window.pads[i + 2] - window.kernel[i]) / stride * stride;
    const int64_t reach = (window.kernel[i] + stride - 1) / stride * stride;
    image_pads[i + 2] = last_start + reach - end;
    kernel_pads[i + 2] = reach - window.kernel[i];
  }
  return at::convolution(fold_blocks(pad_last_axes(call.factor(0), image_pads, 0), window.strides),
                         fold_blocks(pad_last_axes(call.factor(1), kernel_pads, 0), window.strides),
                         call.factor(2), {1, 1}, {0, 0}, {1, 1}, false, {0, 0}, 1);
}

// For a strided 1x1 convolution of fewer channels than a vector holds, oneDNN's gradient of the
// weights writes past its buffer (github.com/uxlfoundation/oneDNN/issues/6035).
bool overruns_in_onednn(const Call& call, const KernelWindow& window) {
  constexpr int64_t kWidestVector = 16;
  return call[1].requires_grad() && element_count(window.kernel) == 1 &&
         element_count(window.strides) > 1 && call[1].size(1) < kWidestVector;
}

// The same 1x1 convolution with no stride, on only the pixels that it reads.
at::Tensor thinned_conv(const Call& call, const KernelWindow& window) {
  at::Tensor x = pad_last_axes(call.factor(0), window.pads, 0);
  for (int64_t axis = 2; axis < x.dim(); ++axis) x = x.slice(axis, 0, {}, window.strides[axis - 2]);
  const Dims ones(window.kernel.size(), 1);
  return at::convolution(x, call.factor(1), call.factor(2), ones, window.none(), ones, false,
                         window.none(), call.integer("group", 1));
}

at::Tensor conv(const Call& call) {
  const KernelWindow window = read_window(call, call[1].sizes().slice(2).vec());
  if (is_quicker_folded(call, window)) return folded_conv(call, window);
  if (overruns_in_onednn(call, window)) return thinned_conv(call, window);
  const bool even = window.symmetric();
  const at::Tensor x = even ? call.factor(0) : pad_last_axes(call.factor(0), window.pads, 0);
  return at::convolution(x, call.factor(1), call.factor(2), window.strides,
                         even ? window.starts() : window.none(), window.dilations, false,
                         window.none(), call.integer("group", 1));
}

at::Tensor conv_transpose(const Call& call) {
  const KernelWindow window = read_window(call, call[1].sizes().slice(2).vec());
  if (!window.symmetric() || call.node.attributes.contains("output_shape") ||
      call.node.attribute<std::string>("auto_pad", "").starts_with("SAME")) {
    throw std::invalid_argument("only explicit, even padding is supported");
  }
  return at::convolution(call.factor(0), call.factor(1), call.factor(2), window.strides,
                         window.starts(), window.dilations, true,
                         call.node.attribute("output_padding", window.none()),
                         call.integer("group", 1));
}

at::Tensor gemm(const Call& call) {
  const at::Tensor a = call.integer("transA", 0) != 0 ? call.factor(0).t() : call.factor(0);
  const at::Tensor b = call.integer("transB", 0) != 0 ? call.factor(1).t() : call.factor(1);
  const float alpha = call.node.attribute("alpha", 1.0F);
  if (!call.has(2)) return a.mm(b) * alpha;
  return at::addmm(call.factor(2), a, b, call.node.attribute("beta", 1.0F), alpha);
}

at::Tensor batch_norm(const Call& call) {
  if (call.integer("training_mode", 0) != 0)
    throw std::invalid_argument("it was exported in training mode");
  return at::batch_norm(call[0], call[1], call[2], call[3], call[4], call.mode.training,
                        call.mode.momentum, call.node.attribute("epsilon", 1e-5F), true);
}

at::Tensor dropout(const Call& call) {
  const double ratio = call.real(1, "ratio", 0.5);
  if (call.has(2) && call.ints(2).at(0) != 0 && ratio > 0)
    throw std::invalid_argument("it was exported in training mode");
  return at::dropout(call[0], ratio, call.mode.training);
}

at::Tensor layer_norm(const Call& call) {
  return at::layer_norm(call[0].to(at::kFloat), call[0].sizes().slice(call.axis(-1)), call[1],
                        call.has(2) ? call[2] : at::Tensor(),
                        call.node.attribute("epsilon", 1e-5F));
}

at::Tensor group_norm(const Call& call, int64_t groups) {
  const at::Tensor x = call[0].to(at::kFloat);
  Dims by_channel(x.dim() - 1, 1);
  by_channel[0] = -1;
  // Until opset 21, GroupNormalization had one weight for each group.
  const auto weight = [&](size_t i) {
    return call[i].unsqueeze(1).expand({-1, x.size(1) / call[i].size(0)}).reshape(by_channel);
  };
  const at::Tensor grouped = x.reshape({x.size(0), groups, -1});
  return at::layer_norm(grouped, grouped.size(2), {}, {}, call.node.attribute("epsilon", 1e-5F))
                 .reshape(x.sizes()) *
             weight(1) +
         weight(2);
}

at::Tensor image_scaler(const Call& call) {
  const at::Tensor bias = at::tensor(call.node.attribute("bias", std::vector<float>{0}));
  return call[0] * call.node.attribute("scale", 1.0F) + bias.view({-1, 1, 1}).to(call[0].device());
}

}  // namespace

OperatorTable layer_operators() {
  return {
      {"BatchNormalization", batch_norm},
      {"Conv", conv},
      {"ConvTranspose", conv_transpose},
      {"Dropout", dropout},
      {"Gemm", gemm},
      {"GroupNormalization",
       [](const Call& c) { return group_norm(c, c.integer("num_groups", 1)); }},
      {"InstanceNormalization", [](const Call& c) { return group_norm(c, c[0].size(1)); }},
      {"ImageScaler", image_scaler},
      {"LayerNormalization", layer_norm},
      {"MatMul", [](const Call& c) { return c.factor(0).matmul(c.factor(1)); }},
  };
}

}  // namespace nnfuzz
