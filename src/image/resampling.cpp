#include "image/resampling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/resampling.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnfuzz::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A vector of neighbouring values, from `in` and from each `stride` after it.
template <typename Tag>
HWY_INLINE void blend_lanes(Tag d, const uint8_t* in, size_t stride,
                            std::span<const int32_t> weights, uint8_t* out) {
  const hn::Rebind<uint8_t, Tag> bytes;
  auto sums = hn::Set(d, 1 << (kWeightBits - 1));
  for (const int32_t weight : weights) {
    sums = hn::Add(sums, hn::Mul(hn::PromoteTo(d, hn::LoadU(bytes, in)), hn::Set(d, weight)));
    in += stride;
  }
  hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<kWeightBits>(sums)), bytes, out);
}

// Each of the `inner` values in turn, a vector at a time.
HWY_INLINE void blend_values(const uint8_t* in, size_t inner, std::span<const int32_t> weights,
                             uint8_t* out) {
  const hn::ScalableTag<int32_t> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= inner; i += hn::Lanes(d))
    blend_lanes(d, in + i, inner, weights, out + i);
  for (; i < inner; ++i) {
    int32_t sum = 1 << (kWeightBits - 1);
    for (size_t k = 0; k < weights.size(); ++k) sum += in[k * inner + i] * weights[k];
    out[i] = std::clamp(sum >> kWeightBits, 0, 255);
  }
}

void blend_kernel(ConstPixels source, size_t outer, std::span<const Taps> all, size_t inner,
                  uint8_t* out) {
  for (size_t line = 0; line < outer; ++line) {
    const uint8_t* in = source.data() + line * (source.size() / outer);
    // An RGB pixel is read and written with one value too many, which the last line has no room
    // for.
    if (inner == 3 && line + 1 < outer) {
      for (const Taps& taps : all) {
        blend_lanes(hn::FixedTag<int32_t, 4>(), in + taps.first * inner, 3, taps.weights, out);
        out += 3;
      }
      continue;
    }
    for (const Taps& taps : all) {
      blend_values(in + taps.first * inner, inner, taps.weights, out);
      out += inner;
    }
  }
}

}  // namespace nnfuzz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnfuzz {

HWY_EXPORT(blend_kernel);

void blend_middle_axis(ConstPixels source, size_t outer, std::span<const Taps> all, size_t inner,
                       Pixels target) {
  HWY_DYNAMIC_DISPATCH(blend_kernel)(source, outer, all, inner, target.data());
}

}  // namespace nnfuzz
#endif
