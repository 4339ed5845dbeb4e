// Convolution, matrix products, normalisation and pooling.
#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "learn/torch/operators.h"

namespace nnfuzz {
namespace {

struct Window {
  Dims kernel;
  Dims strides;
  Dims dilations;
  Dims pads;  // every start, then every end

  Dims starts() const { return {pads.begin(), pads.begin() + std::ssize(kernel)}; }
  Dims none() const { return Dims(kernel.size(), 0); }
  bool symmetric() const {
    return std::equal(pads.begin() + std::ssize(kernel), pads.end(), pads.begin());
  }
  // LibTorch pads a pooling's input itself only evenly, and by at most half the kernel.
  bool pool_can_pad() const {
    for (size_t i = 0; i < kernel.size(); ++i) {
      if (pads[i] > kernel[i] / 2) return false;
    }
    return symmetric();
  }
};

Window read_window(const Call& call, const Dims& kernel) {
  const size_t rank = kernel.size();
  Window window{kernel, call.node.attribute("strides", Dims(rank, 1)),
                call.node.attribute("dilations", Dims(rank, 1)),
                call.node.attribute("pads", Dims(2 * rank, 0))};
  const auto automatic = call.node.attribute<std::string>("auto_pad", "");
  if (!automatic.starts_with("SAME")) return window;
  for (size_t i = 0; i < rank; ++i) {
    const int64_t size = call[0].size(static_cast<int64_t>(i) + 2);
    const int64_t reach = (kernel[i] - 1) * window.dilations[i] + 1;
    const int64_t last_start = (size - 1) / window.strides[i] * window.strides[i];
    const int64_t total = std::max<int64_t>(last_start + reach - size, 0);
    window.pads[i] = automatic == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.pads[i + rank] = total - window.pads[i];
  }
  return window;
}

at::Tensor conv(const Call& call) {
  const Window window = read_window(call, call[1].sizes().slice(2).vec());
  const bool even = window.symmetric();
  const at::Tensor x = even ? call.factor(0) : pad_last_axes(call.factor(0), window.pads, 0);
  return at::convolution(x, call.factor(1), call.factor(2), window.strides,
                         even ? window.starts() : window.none(), window.dilations, false,
                         window.none(), call.integer("group", 1));
}

at::Tensor conv_transpose(const Call& call) {
  const Window window = read_window(call, call[1].sizes().slice(2).vec());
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
  return at::batch_norm(call[0], call[1], call[2], call[3], call[4], call.mode.training,
                        call.mode.momentum, call.node.attribute("epsilon", 1e-5F), true);
}

at::Tensor layer_norm(const Call& call) {
  return at::layer_norm(call[0].to(at::kFloat), call[0].sizes().slice(call.axis(-1)), call[1],
                        call.has(2) ? call[2] : at::Tensor(),
                        call.node.attribute("epsilon", 1e-5F));
}

Window pool_window(const Call& call) {
  if (call[0].dim() != 4) throw std::invalid_argument("only 2-D pooling is supported");
  return read_window(call, call.node.attribute("kernel_shape", Dims()));
}

at::Tensor max_pool(const Call& call) {
  const Window window = pool_window(call);
  const bool own = window.pool_can_pad();
  const double lowest = -std::numeric_limits<double>::infinity();
  return at::max_pool2d(own ? call[0] : pad_last_axes(call[0], window.pads, lowest), window.kernel,
                        window.strides, own ? window.starts() : window.none(), window.dilations,
                        call.integer("ceil_mode", 0) != 0);
}

at::Tensor average_pool(const Call& call) {
  const Window window = pool_window(call);
  if (window.dilations != Dims{1, 1}) throw std::invalid_argument("dilation is not supported");
  const bool ceil = call.integer("ceil_mode", 0) != 0;
  const bool count_padding = call.integer("count_include_pad", 0) != 0;
  if (window.pool_can_pad()) {
    return at::avg_pool2d(call[0], window.kernel, window.strides, window.starts(), ceil,
                          count_padding);
  }
  const auto pool = [&](const at::Tensor& x) {
    return at::avg_pool2d(pad_last_axes(x, window.pads, 0), window.kernel, window.strides,
                          window.none(), ceil);
  };
  return count_padding ? pool(call[0]) : pool(call[0]) / pool(at::ones_like(call[0]));
}

// With whole factors, these two conventions both repeat each pixel.
at::Tensor resize(const Call& call) {
  const auto text = [&](const char* name, const char* fallback) {
    return call.node.attribute<std::string>(name, fallback);
  };
  const std::string convention = text("coordinate_transformation_mode", "half_pixel") + " " +
                                 text("nearest_mode", "round_prefer_floor");
  const std::vector<double> scales = call.reals(call.opset < 11 ? 1 : 2);
  const auto whole = [](double scale) { return scale == std::floor(scale); };
  if (text("mode", "nearest") != "nearest" || scales.size() != 4 || scales[0] * scales[1] != 1 ||
      !std::ranges::all_of(scales, whole) ||
      (convention != "asymmetric floor" && convention != "half_pixel round_prefer_floor")) {
    throw std::invalid_argument("only nearest-neighbour enlarging by whole factors is supported");
  }
  return at::upsample_nearest2d(call[0], {call[0].size(2) * std::lround(scales[2]),
                                          call[0].size(3) * std::lround(scales[3])});
}

at::Tensor image_scaler(const Call& call) {
  const at::Tensor bias = at::tensor(call.node.attribute("bias", std::vector<float>{0}));
  return call[0] * call.node.attribute("scale", 1.0F) + bias.view({-1, 1, 1}).to(call[0].device());
}

}  // namespace

OperatorTable layer_operators() {
  return {
      {"AveragePool", average_pool},
      {"BatchNormalization", batch_norm},
      {"Conv", conv},
      {"ConvTranspose", conv_transpose},
      {"Dropout",
       [](const Call& c) { return at::dropout(c[0], c.real(1, "ratio", 0.5), c.mode.training); }},
      {"Gemm", gemm},
      {"GlobalAveragePool", [](const Call& c) { return at::adaptive_avg_pool2d(c[0], {1, 1}); }},
      {"GlobalMaxPool", [](const Call& c) { return c[0].amax({2, 3}, true); }},
      {"ImageScaler", image_scaler},
      {"LayerNormalization", layer_norm},
      {"MatMul", [](const Call& c) { return c.factor(0).matmul(c.factor(1)); }},
      {"MaxPool", max_pool},
      {"Resize", resize},
  };
}

}  // namespace nnfuzz
