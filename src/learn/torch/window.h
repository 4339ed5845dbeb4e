// The window that a convolution or a pooling slides over its input.
#pragma once

#include <algorithm>

#include "learn/torch/operators.h"

namespace nnfuzz {

struct KernelWindow {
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

inline KernelWindow read_window(const Call& call, const Dims& kernel) {
  const size_t rank = kernel.size();
  KernelWindow window{kernel, call.node.attribute("strides", Dims(rank, 1)),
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

}  // namespace nnfuzz
