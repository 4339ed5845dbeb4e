#include "runtime/float_planes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/float_planes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnfuzz::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

bool planes_kernel(Shape shape, const uint8_t* pixels, const Preprocess& preprocess,
                   float* values) {
  const hn::ScalableTag<float> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  const size_t area = shape.size() / shape.channels;
  if (area < hn::Lanes(d)) return false;
  // Copies, which the stores cannot change.
  const float divisor = preprocess.divisor;
  const auto [mean, deviation] = std::pair(preprocess.mean, preprocess.deviation);
  const int red = preprocess.bgr ? 2 : 0;
  const auto put = [&](auto levels, int channel, size_t i) HWY_ATTR {
    auto value = hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), levels));
    if (divisor != 1) value = hn::Div(value, hn::Set(d, divisor));
    value = hn::Sub(value, hn::Set(d, mean[channel]));
    if (deviation[channel] != 1) value = hn::Div(value, hn::Set(d, deviation[channel]));
    hn::StoreU(value, d, values + channel * area + i);
  };
  for (size_t next = 0; next < area; next += hn::Lanes(d)) {
    const size_t i = std::min(next, area - hn::Lanes(d));
    if (shape.channels == 1) {
      put(hn::LoadU(bytes, pixels + i), 0, i);
      continue;
    }
    hn::Vec<decltype(bytes)> r, g, b;
    hn::LoadInterleaved3(bytes, pixels + 3 * i, r, g, b);
    put(r, red, i);
    put(g, 1, i);
    put(b, 2 - red, i);
  }
  return true;
}

}  // namespace nnfuzz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnfuzz {

HWY_EXPORT(planes_kernel);

bool write_float_planes(Shape shape, ConstPixels pixels, const Preprocess& preprocess,
                        float* values) {
  return HWY_DYNAMIC_DISPATCH(planes_kernel)(shape, pixels.data(), preprocess, values);
}

}  // namespace nnfuzz
#endif
