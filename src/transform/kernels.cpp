#include "transform/kernels.h"

#include <algorithm>
#include <cstdlib>

#include "base/random.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "transform/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnfuzz::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Calls op(tag, i) on vectors that cover [0, count). The last one overlaps the one before, so an
// op must not read what it writes.
template <typename Op>
HWY_INLINE void sweep(size_t count, Op op) {
  const hn::ScalableTag<int32_t> d;
  const size_t lanes = hn::Lanes(d);
  if (count < lanes) {
    for (size_t i = 0; i < count; ++i) op(hn::CappedTag<int32_t, 1>(), i);
    return;
  }
  for (size_t i = 0; i + lanes < count; i += lanes) op(d, i);
  op(d, count - lanes);
}

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const uint8_t* pixels) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, D>(), pixels));
}

// Saturates to 0..255.
template <class D>
HWY_INLINE void store(D /*d*/, hn::Vec<D> values, uint8_t* pixels) {
  const hn::Rebind<uint8_t, D> bytes;
  hn::StoreU(hn::DemoteTo(bytes, values), bytes, pixels);
}

template <int kBits, class D>
HWY_INLINE hn::Vec<D> round_off(D d, hn::Vec<D> values) {
  return hn::ShiftRight<kBits>(hn::Add(values, hn::Set(d, 1 << (kBits - 1))));
}

// 256 a + (b - a) weight.
template <class V>
HWY_INLINE V mix(V a, V b, V weight) {
  return hn::Add(hn::ShiftLeft<8>(a), hn::Mul(hn::Sub(b, a), weight));
}

void difference_kernel(const uint8_t* a, const uint8_t* b, size_t count, Difference* result) {
  const hn::ScalableTag<uint8_t> d;
  const hn::Repartition<uint64_t, decltype(d)> wide;
  const size_t lanes = hn::Lanes(d);
  auto largest = hn::Zero(d);
  auto total = hn::Zero(wide);
  auto changed = hn::Zero(wide);
  for (size_t i = 0; i < count; i += lanes) {
    const auto x = i + lanes <= count ? hn::LoadU(d, a + i) : hn::LoadN(d, a + i, count - i);
    const auto y = i + lanes <= count ? hn::LoadU(d, b + i) : hn::LoadN(d, b + i, count - i);
    const auto gap = hn::Sub(hn::Max(x, y), hn::Min(x, y));
    largest = hn::Max(largest, gap);
    total = hn::Add(total, hn::SumsOf8(gap));
    changed = hn::Add(changed, hn::SumsOf8(hn::Min(gap, hn::Set(d, 1))));
  }
  *result = {hn::ReduceSum(wide, changed), hn::ReduceSum(wide, total), hn::ReduceMax(d, largest)};
}

void scale_kernel(const uint8_t* in, size_t count, int gain, int offset, uint8_t* out) {
  sweep(count, [=](auto d, size_t i) HWY_ATTR {
    const auto scaled = round_off<12>(d, hn::Mul(load(d, in + i), hn::Set(d, gain)));
    store(d, hn::Add(scaled, hn::Set(d, offset)), out + i);
  });
}

void noise_kernel(const uint8_t* in, size_t count, int scale, uint32_t key, uint8_t* out) {
  sweep(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(d)> u;
    auto bits = hn::Mul(hn::Iota(u, static_cast<uint32_t>(i)), hn::Set(u, 0x9e3779b9U));
    bits = hn::Xor(bits, hn::Set(u, key));
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(u, 0x85ebca6bU));
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(u, 0xc2b2ae35U));
    bits = hn::Xor(bits, hn::ShiftRight<16>(bits));
    const auto even = hn::Set(u, 0x00ff00ffU);
    const auto pairs = hn::Add(hn::And(bits, even), hn::And(hn::ShiftRight<8>(bits), even));
    const auto sum = hn::Add(hn::And(pairs, hn::Set(u, 0xffffU)), hn::ShiftRight<16>(pairs));
    const auto centred = hn::Sub(hn::BitCast(d, sum), hn::Set(d, 510));
    const auto noise = round_off<16>(d, hn::Mul(centred, hn::Set(d, scale)));
    store(d, hn::Add(load(d, in + i), noise), out + i);
  });
}

void blend_kernel(const uint8_t* before, const uint8_t* centre, const uint8_t* after, size_t count,
                  int weight, uint8_t* out) {
  sweep(count, [=](auto d, size_t i) HWY_ATTR {
    const auto middle = load(d, centre + i);
    const auto sides = hn::Add(load(d, before + i), load(d, after + i));
    const auto pull = hn::Mul(hn::Sub(sides, hn::Add(middle, middle)), hn::Set(d, weight));
    store(d, hn::Add(middle, round_off<8>(d, pull)), out + i);
  });
}

void field_kernel(const uint8_t* in, const int32_t* rows, const int32_t* places, int height,
                  size_t stride, uint8_t* out) {
  for (int y = 0; y < height; ++y, in += stride, out += stride) {
    const int32_t* upper = rows + (places[y] >> 8) * stride;
    const int weight = places[y] & 255;
    sweep(stride, [=](auto d, size_t i) HWY_ATTR {
      const auto level =
          mix(hn::LoadU(d, upper + i), hn::LoadU(d, upper + stride + i), hn::Set(d, weight));
      store(d, hn::Add(load(d, in + i), round_off<16>(d, level)), out + i);
    });
  }
}

template <int kByte, class D>
HWY_INLINE hn::Vec<D> byte_of(D d, hn::Vec<D> words) {
  return hn::And(hn::ShiftRight<8 * kByte>(words), hn::Set(d, 255));
}

// Puts each byte beside the one that is `stride` further on.
void pair_rows_kernel(const uint8_t* in, size_t count, size_t stride, uint8_t* pairs) {
  const hn::CappedTag<uint8_t, 16> d;
  const size_t below = count - stride;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= below; i += hn::Lanes(d))
    hn::StoreInterleaved2(hn::LoadU(d, in + i), hn::LoadU(d, in + i + stride), d, pairs + 2 * i);
  for (; i < count; ++i) {
    pairs[2 * i] = in[i];
    pairs[2 * i + 1] = i < below ? in[i + stride] : 0;
  }
}

// A colour image is followed by a spare row and eight spare bytes, which are read with a weight of
// zero. A grey one comes from pair_rows_kernel, so that one load has all four neighbours.
template <int kChannels>
HWY_INLINE void warp_row(const uint8_t* in, Shape shape, Affine map, int x0, int y0, uint8_t* out) {
  constexpr int kStep = kChannels == 1 ? 2 : kChannels;
  const int stride = shape.width * kStep;
  sweep(shape.width, [=](auto d, size_t i) HWY_ATTR {
    const auto column = hn::Iota(d, static_cast<int32_t>(i));
    const auto place = [&](int start, int step, int size) HWY_ATTR {
      const auto at = hn::Add(hn::Set(d, start), hn::Mul(column, hn::Set(d, step)));
      return hn::Clamp(round_off<6>(d, at), hn::Zero(d), hn::Set(d, (size - 1) << 8));
    };
    const auto x = place(x0, map.xx, shape.width);
    const auto y = place(y0, map.yx, shape.height);
    const auto offset = hn::Add(hn::Mul(hn::ShiftRight<8>(y), hn::Set(d, stride)),
                                hn::Mul(hn::ShiftRight<8>(x), hn::Set(d, kStep)));
    const auto gather = [&](int shift) HWY_ATTR {
      return hn::GatherOffset(d, reinterpret_cast<const int32_t*>(in),
                              hn::Add(offset, hn::Set(d, shift)));
    };
    const auto across = byte_of<0>(d, x);
    const auto blend = [&](auto upper, auto lower) HWY_ATTR {
      return round_off<16>(d, mix(upper, lower, byte_of<0>(d, y)));
    };
    const auto a = gather(0);
    if constexpr (kChannels == 1) {
      const hn::Repartition<int16_t, decltype(d)> halves;
      const auto weights = hn::Or(hn::Sub(hn::Set(d, 256), across), hn::ShiftLeft<16>(across));
      const auto row = [&](auto bytes) HWY_ATTR {
        return hn::WidenMulPairwiseAdd(d, hn::BitCast(halves, hn::And(bytes, hn::Set(d, 0xff00ff))),
                                       hn::BitCast(halves, weights));
      };
      store(d, blend(row(a), row(hn::ShiftRight<8>(a))), out + i);
    } else {
      const auto b = gather(3);
      const auto c = gather(stride);
      const auto e = gather(stride + 3);
      const hn::Rebind<uint8_t, decltype(d)> bytes;
      const auto channel = [&]<int kByte>() HWY_ATTR {
        return hn::DemoteTo(bytes, blend(mix(byte_of<kByte>(d, a), byte_of<kByte>(d, b), across),
                                         mix(byte_of<kByte>(d, c), byte_of<kByte>(d, e), across)));
      };
      hn::StoreInterleaved3(channel.template operator()<0>(), channel.template operator()<1>(),
                            channel.template operator()<2>(), bytes, out + 3 * i);
    }
  });
}

void warp_kernel(const uint8_t* in, Shape shape, Affine map, uint8_t* out) {
  const int64_t span_x = shape.width - 1;
  const int64_t span_y = shape.height - 1;
  for (int64_t y = 0; y < shape.height; ++y, out += shape.width * shape.channels) {
    const int64_t down = 2 * y - span_y;
    const int x0 = map.x0 + ((span_x * Affine::kOne - map.xx * span_x + map.xy * down) >> 1);
    const int y0 = map.y0 + ((span_y * Affine::kOne - map.yx * span_x + map.yy * down) >> 1);
    if (shape.channels == 1) {
      warp_row<1>(in, shape, map, x0, y0, out);
    } else {
      warp_row<3>(in, shape, map, x0, y0, out);
    }
  }
}

}  // namespace nnfuzz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnfuzz {

HWY_EXPORT(difference_kernel);
HWY_EXPORT(scale_kernel);
HWY_EXPORT(noise_kernel);
HWY_EXPORT(blend_kernel);
HWY_EXPORT(field_kernel);
HWY_EXPORT(pair_rows_kernel);
HWY_EXPORT(warp_kernel);

namespace {

// By its power series, since maths libraries differ in the last bit. The angle is in hundredths of
// a degree, up to half a turn either way.
int sine(int angle) {
  if (std::abs(angle) > 9000) angle = (angle > 0 ? 18000 : -18000) - angle;
  constexpr int64_t kUnit = int64_t{1} << 28;
  constexpr int64_t kPi = 843314857;
  const int64_t x = std::abs(angle) * kPi / 18000;
  int64_t sum = 0;
  for (int64_t term = x, n = 2; term != 0; n += 2) {
    sum += term;
    term = -(term * x / kUnit) * x / kUnit / (n * (n + 1));
  }
  const int size = static_cast<int>((sum * Affine::kOne + kUnit / 2) / kUnit);
  return angle < 0 ? -size : size;
}

std::vector<int32_t> field_places(int size) {
  std::vector<int32_t> places(size);
  for (int i = 1; i < size; ++i) places[i] = i * (kFieldSide - 1) * 256 / (size - 1);
  return places;
}

}  // namespace

Difference difference(ConstPixels a, ConstPixels b) {
  Difference result;
  HWY_DYNAMIC_DISPATCH(difference_kernel)(a.data(), b.data(), a.size(), &result);
  return result;
}

void scale_and_offset(ConstPixels in, int gain, int offset, Pixels out) {
  HWY_DYNAMIC_DISPATCH(scale_kernel)(in.data(), in.size(), gain, offset, out.data());
}

void add_gaussian_noise(ConstPixels in, int tenths, uint32_t key, Pixels out) {
  // A sum of four uniform bytes has a deviation of 147.8.
  const int scale = static_cast<int>(int64_t{tenths} * 65536 / 1478);
  HWY_DYNAMIC_DISPATCH(noise_kernel)(in.data(), in.size(), scale, key, out.data());
}

void add_speckles(Shape shape, ConstPixels in, int count, uint32_t key, Pixels out) {
  std::ranges::copy(in, out.begin());
  Random random(key);
  for (int speckle = 0; speckle < count; ++speckle) {
    const size_t first = random.below(in.size() / shape.channels) * size_t{1} * shape.channels;
    for (int channel = 0; channel < shape.channels; ++channel) out[first + channel] = random.next();
  }
}

Affine rotation(int angle) {
  const int sin = sine(angle);
  const int cos = sine(9000 - std::abs(angle));
  return {.xx = cos, .xy = -sin, .yx = sin, .yy = cos};
}

Filters::Filters(Shape shape)
    : shape_(shape),
      bytes_(shape.size() + (shape.channels == 1 ? shape.size() : size_t{3} * shape.width) + 8),
      field_rows_(static_cast<size_t>(kFieldSide + 1) * shape.width * shape.channels),
      field_x_(field_places(shape.width)),
      field_y_(field_places(shape.height)) {}

void Filters::warp(ConstPixels in, const Affine& map, Pixels out) {
  if (shape_.channels == 1) {
    HWY_DYNAMIC_DISPATCH(pair_rows_kernel)(in.data(), in.size(), shape_.width, bytes_.data());
  } else {
    std::ranges::copy(in, bytes_.begin());
  }
  HWY_DYNAMIC_DISPATCH(warp_kernel)(bytes_.data(), shape_, map, out.data());
}

void Filters::blur(ConstPixels in, int sigma, Pixels out) {
  // A pass with side weights of w/256 adds a variance of w/128; w = 64 is the binomial kernel.
  const int total = (sigma * sigma * 128 + 5000) / 10000;
  const int passes = std::max(1, (total + 63) / 64);
  const int weight = (total + passes / 2) / passes;
  const auto blend = HWY_DYNAMIC_POINTER(blend_kernel);
  const size_t size = in.size();
  const size_t pixel = shape_.channels;
  const size_t row = shape_.width * pixel;
  const size_t right = shape_.width > 1 ? pixel : 0;
  const size_t down = shape_.height > 1 ? row : 0;
  uint8_t* half = bytes_.data();
  for (int pass = 0; pass < passes; ++pass, in = out) {
    // Along rows as if they were one, then the columns at each end again.
    const uint8_t* from = in.data();
    blend(from, from + right, from + 2 * right, size - 2 * right, weight, half + right);
    const auto edge = [&](size_t at, size_t inner) {
      half[at] = from[at] + (((from[inner] - from[at]) * weight + 128) >> 8);
    };
    for (size_t start = 0; start < size; start += row) {
      for (size_t channel = 0; channel < right; ++channel) {
        edge(start + channel, start + right + channel);
        edge(start + row - right + channel, start + row - 2 * right + channel);
      }
    }
    const uint8_t* last = half + size - row;
    blend(half, half + down, half + 2 * down, size - 2 * down, weight, out.data() + down);
    blend(half, half, half + down, row, weight, out.data());
    blend(last - down, last, last, row, weight, out.data() + size - row);
  }
}

void Filters::add_field(ConstPixels in, std::span<const int8_t> field, int tenths, Pixels out) {
  const int channels = shape_.channels;
  const int64_t scale = int64_t{tenths} * 65536 / (int64_t{10} * kFullCell);
  int32_t* level = field_rows_.data();  // in 1/256 of a level
  for (int row = 0; row < kFieldSide; ++row) {
    const int8_t* cells = &field[static_cast<size_t>(row) * kFieldSide * channels];
    for (const int32_t place : field_x_) {
      const int8_t* left = cells + (place >> 8) * channels;
      const int weight = place & 255;
      const int8_t* right = weight > 0 ? left + channels : left;
      for (int c = 0; c < channels; ++c) {
        *level++ =
            static_cast<int32_t>((left[c] * (256 - weight) + right[c] * weight) * scale >> 16);
      }
    }
  }
  HWY_DYNAMIC_DISPATCH(field_kernel)(in.data(), field_rows_.data(), field_y_.data(), shape_.height,
                                     static_cast<size_t>(shape_.width) * channels, out.data());
}

}  // namespace nnfuzz
#endif
