#include "image/resampling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/resampling.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnfuzz::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Weights = std::span<const int32_t>;

HWY_INLINE Weights weights_of(const Blends& blends, size_t pixel) {
  return Weights(blends.weights).subspan(pixel * blends.sources, blends.sources);
}

template <typename Tag>
HWY_INLINE auto weighted(Tag d, const uint8_t* in, int32_t weight) {
  return hn::Mul(hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, Tag>(), in)), hn::Set(d, weight));
}

template <typename Tag>
HWY_INLINE void store_rounded(Tag d, hn::Vec<Tag> sums, uint8_t* out) {
  const hn::Rebind<uint8_t, Tag> bytes;
  const auto rounded = hn::Add(sums, hn::Set(d, 1 << (kWeightBits - 1)));
  hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<kWeightBits>(rounded)), bytes, out);
}

// Blends `length` values with those at each multiple of `length` after them.
HWY_INLINE void blend_values(const uint8_t* in, size_t length, Weights weights, uint8_t* out) {
  const hn::ScalableTag<int32_t> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= length; i += hn::Lanes(d)) {
    auto sums = hn::Zero(d);
    for (size_t k = 0; k < weights.size(); ++k)
      sums = hn::Add(sums, weighted(d, in + k * length + i, weights[k]));
    store_rounded(d, sums, out + i);
  }
  for (; i < length; ++i) {
    int32_t sum = 1 << (kWeightBits - 1);
    for (size_t k = 0; k < weights.size(); ++k) sum += in[k * length + i] * weights[k];
    out[i] = std::clamp(sum >> kWeightBits, 0, 255);
  }
}

// Four RGB lines share each weight. A pixel is read and written with one value too many, so another
// line must follow them. That value would spoil the start of the next line, so each line's last
// pixel is written exactly.
HWY_INLINE void blend_four_lines(const uint8_t* in, size_t in_length, const Blends& blends,
                                 uint8_t* out) {
  const hn::FixedTag<int32_t, 4> d;
  const size_t pixels = blends.firsts.size();
  const size_t out_length = 3 * pixels;
  for (size_t x = 0; x + 1 < pixels; ++x, out += 3) {
    const uint8_t* from = in + size_t{3} * blends.firsts[x];
    auto first = hn::Zero(d), second = first, third = first, fourth = first;
    for (const int32_t weight : weights_of(blends, x)) {
      first = hn::Add(first, weighted(d, from, weight));
      second = hn::Add(second, weighted(d, from + in_length, weight));
      third = hn::Add(third, weighted(d, from + 2 * in_length, weight));
      fourth = hn::Add(fourth, weighted(d, from + 3 * in_length, weight));
      from += 3;
    }
    store_rounded(d, first, out);
    store_rounded(d, second, out + out_length);
    store_rounded(d, third, out + 2 * out_length);
    store_rounded(d, fourth, out + 3 * out_length);
  }
  for (size_t line = 0; line < 4; ++line) {
    blend_values(in + line * in_length + size_t{3} * blends.firsts.back(), 3,
                 weights_of(blends, pixels - 1), out + line * out_length);
  }
}

void across_kernel(ConstPixels source, size_t lines, size_t channels, const Blends& blends,
                   uint8_t* out) {
  const size_t in_length = source.size() / lines;
  const size_t out_length = channels * blends.firsts.size();
  size_t line = 0;
  for (; channels == 3 && line + 4 < lines; line += 4)
    blend_four_lines(&source[line * in_length], in_length, blends, out + line * out_length);
  for (; line < lines; ++line) {
    for (size_t x = 0; x < blends.firsts.size(); ++x) {
      blend_values(&source[line * in_length + blends.firsts[x] * channels], channels,
                   weights_of(blends, x), out + line * out_length + x * channels);
    }
  }
}

void down_kernel(ConstPixels source, size_t length, const Blends& blends, uint8_t* out,
                 size_t stride) {
  for (size_t y = 0; y < blends.firsts.size(); ++y)
    blend_values(&source[blends.firsts[y] * length], length, weights_of(blends, y),
                 out + y * stride);
}

}  // namespace nnfuzz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnfuzz {

HWY_EXPORT(across_kernel);
HWY_EXPORT(down_kernel);

void blend_across(ConstPixels source, size_t lines, size_t channels, const Blends& blends,
                  Pixels target) {
  HWY_DYNAMIC_DISPATCH(across_kernel)(source, lines, channels, blends, target.data());
}

void blend_down(ConstPixels source, size_t length, const Blends& blends, Pixels target,
                size_t stride) {
  HWY_DYNAMIC_DISPATCH(down_kernel)(source, length, blends, target.data(), stride);
}

}  // namespace nnfuzz
#endif
