#include "transform/planes/plane_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "transform/planes/plane_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnfuzz::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// No MulAdd anywhere: it rounds once on some targets, and twice on others.
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
static_assert(4 * hn::MaxLanes(Floats()) <= kPlaneSlack);

void each_kernel(Operation operation, float* values, const float* other, float first, float second,
                 size_t count) {
  const Floats d;
  const Vector a = hn::Set(d, first);
  const Vector b = hn::Set(d, second);
  const auto each = [&](auto change) HWY_ATTR {
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      hn::StoreU(change(hn::LoadU(d, values + i), hn::LoadU(d, other + i)), d, values + i);
    }
  };
  switch (operation) {
    case Operation::kScale:
      return each([&](Vector x, Vector) HWY_ATTR { return x * a + b; });
    case Operation::kAdd:
      return each([&](Vector x, Vector y) HWY_ATTR { return x + y * a; });
    case Operation::kMultiply:
      return each([](Vector x, Vector y) HWY_ATTR { return x * y; });
    case Operation::kDivide:
      return each([](Vector x, Vector y) HWY_ATTR { return x / y; });
    case Operation::kMax:
      return each([](Vector x, Vector y) HWY_ATTR { return hn::Max(x, y); });
    case Operation::kMin:
      return each([](Vector x, Vector y) HWY_ATTR { return hn::Min(x, y); });
    case Operation::kClamp:
      return each([&](Vector x, Vector) HWY_ATTR { return hn::Clamp(x, a, b); });
    case Operation::kRoot:
      return each([](Vector x, Vector) HWY_ATTR { return hn::Sqrt(x); });
    case Operation::kRound:
      return each([](Vector x, Vector) HWY_ATTR { return hn::Round(x); });
    case Operation::kStep:
      return each([&](Vector x, Vector)
                      HWY_ATTR { return hn::IfThenElseZero(x >= a, hn::Set(d, 1)); });
    case Operation::kZeroBelow:
      return each([&](Vector x, Vector) HWY_ATTR { return hn::IfThenElseZero(x >= a, x); });
    case Operation::kPaint:
      return each([&](Vector x, Vector y) HWY_ATTR { return x + (a - x) * y; });
    case Operation::kRamp:
      for (size_t i = 0; i < count; i += hn::Lanes(d)) {
        hn::StoreU(hn::Iota(d, static_cast<float>(i)) * a + b, d, values + i);
      }
  }
}

void noise_kernel(bool normal, uint64_t key, float* values, size_t count) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> u;
  const hn::RebindToSigned<Floats> s;
  const auto bits = [&](size_t i, uint32_t salt) HWY_ATTR {
    auto x =
        hn::Xor(hn::Iota(u, static_cast<uint32_t>(i)) * hn::Set(u, 0x9e3779b9U), hn::Set(u, salt));
    x = hn::Xor(x, hn::ShiftRight<16>(x)) * hn::Set(u, 0x85ebca6bU);
    x = hn::Xor(x, hn::ShiftRight<13>(x)) * hn::Set(u, 0xc2b2ae35U);
    return hn::Xor(x, hn::ShiftRight<16>(x));
  };
  const auto byte_pairs = [&](auto x) HWY_ATTR {
    const auto even = hn::Set(u, 0x00ff00ffU);
    return hn::And(x, even) + hn::And(hn::ShiftRight<8>(x), even);
  };
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    if (normal) {
      // A sum of eight uniform bytes has a mean of 1020 and a deviation of 209.02.
      const auto pairs = byte_pairs(bits(i, key)) + byte_pairs(bits(i, key >> 32));
      const auto sum = hn::And(pairs, hn::Set(u, 0xffffU)) + hn::ShiftRight<16>(pairs);
      const auto centred = hn::ConvertTo(d, hn::BitCast(s, sum) - hn::Set(s, 1020));
      hn::StoreU(centred * hn::Set(d, 1 / 209.02F), d, values + i);
    } else {
      const auto top = hn::BitCast(s, hn::ShiftRight<8>(bits(i, key)));
      hn::StoreU(hn::ConvertTo(d, top) * hn::Set(d, 0x1p-24F), d, values + i);
    }
  }
}

void extremes_kernel(const float* values, size_t count, float* least, float* most) {
  const Floats d;
  const Vector first = hn::Set(d, values[0]);
  Vector low = first;
  Vector high = first;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Vector x = hn::IfThenElse(hn::FirstN(d, count - i), hn::LoadU(d, values + i), first);
    low = hn::Min(low, x);
    high = hn::Max(high, x);
  }
  *least = hn::ReduceMin(d, low);
  *most = hn::ReduceMax(d, high);
}

// Calls op(tag, i) on whole vectors, and then on single lanes.
template <typename Op>
HWY_INLINE void without_slack(size_t count, Op op) {
  const Floats d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) op(d, i);
  for (; i < count; ++i) op(hn::CappedTag<float, 1>(), i);
}

void split_kernel(const uint8_t* pixels, size_t count, float* red, float* green, float* blue) {
  without_slack(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<uint8_t, decltype(d)> bytes;
    const auto put = [&](auto levels, float* plane) HWY_ATTR {
      const auto whole = hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), levels);
      hn::StoreU(hn::ConvertTo(d, whole) * hn::Set(d, 1 / 255.0F), d, plane + i);
    };
    if (green == nullptr) return put(hn::LoadU(bytes, pixels + i), red);
    hn::Vec<decltype(bytes)> r, g, b;
    hn::LoadInterleaved3(bytes, pixels + 3 * i, r, g, b);
    put(r, red);
    put(g, green);
    put(b, blue);
  });
}

void join_kernel(const float* red, const float* green, const float* blue, size_t count,
                 uint8_t* pixels) {
  without_slack(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<uint8_t, decltype(d)> bytes;
    const auto get = [&](const float* plane) HWY_ATTR {
      const auto unit = hn::Clamp(hn::LoadU(d, plane + i), hn::Zero(d), hn::Set(d, 1));
      return hn::DemoteTo(bytes, hn::NearestInt(unit * hn::Set(d, 255)));
    };
    if (green == nullptr) return hn::StoreU(get(red), bytes, pixels + i);
    hn::StoreInterleaved3(get(red), get(green), get(blue), bytes, pixels + 3 * i);
  });
}

void sum_kernel(const float* in, const Term* terms, size_t term_count, size_t count, float* out) {
  const Floats d;
  const size_t lanes = hn::Lanes(d);
  for (size_t i = 0; i < count; i += 4 * lanes) {
    Vector a = hn::Zero(d), b = a, c = a, e = a;
    for (size_t n = 0; n < term_count; ++n) {
      const float* from = in + i + terms[n].offset;
      const Vector weight = hn::Set(d, terms[n].weight);
      a += hn::LoadU(d, from) * weight;
      b += hn::LoadU(d, from + lanes) * weight;
      c += hn::LoadU(d, from + 2 * lanes) * weight;
      e += hn::LoadU(d, from + 3 * lanes) * weight;
    }
    hn::StoreU(a, d, out + i);
    hn::StoreU(b, d, out + i + lanes);
    hn::StoreU(c, d, out + i + 2 * lanes);
    hn::StoreU(e, d, out + i + 3 * lanes);
  }
}

// Places along an axis of `size` values, mirrored at its ends, with the values on either side.
struct Between {
  hn::Vec<hn::RebindToSigned<Floats>> before;
  hn::Vec<hn::RebindToSigned<Floats>> after;
  Vector share;  // of the one after
};

// Only `count` of the places are read. The other lanes hold anything, NaN too, and must not become
// addresses.
HWY_INLINE Between between(const float* places, size_t count, int size) {
  const Floats d;
  const hn::RebindToSigned<Floats> s;
  const Vector last = hn::Set(d, static_cast<float>(size - 1));
  const Vector given = hn::Abs(hn::IfThenElseZero(hn::FirstN(d, count), hn::LoadU(d, places)));
  const Vector at = hn::Max(hn::Min(given, last + last - given), hn::Zero(d));
  const auto before = hn::ConvertTo(s, at);
  return {before, hn::Min(before + hn::Set(s, 1), hn::Set(s, size - 1)),
          at - hn::ConvertTo(d, before)};
}

HWY_INLINE Vector along_row(const float* in, hn::Vec<hn::RebindToSigned<Floats>> start,
                            const Between& x) {
  const Vector first = hn::GatherIndex(Floats(), in, start + x.before);
  return first + (hn::GatherIndex(Floats(), in, start + x.after) - first) * x.share;
}

void sample_kernel(const float* in, int height, int width, const float* xs, const float* ys,
                   size_t count, float* out) {
  const Floats d;
  const auto stride = hn::Set(hn::RebindToSigned<Floats>(), width);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Between x = between(xs + i, count - i, width);
    const Between y = between(ys + i, count - i, height);
    const Vector upper = along_row(in, y.before * stride, x);
    hn::StoreU(upper + (along_row(in, y.after * stride, x) - upper) * y.share, d, out + i);
  }
}

// It goes down one strip of columns at a time, and so reads each row of a strip only once.
void grid_kernel(const float* in, int height, int width, std::span<const float> xs,
                 std::span<const float> ys, float* out) {
  const Floats d;
  const hn::RebindToSigned<Floats> s;
  for (size_t i = 0; i < xs.size(); i += hn::Lanes(d)) {
    const Between x = between(&xs[i], xs.size() - i, width);
    int top = -1;
    int bottom = -1;
    Vector upper = hn::Zero(d);
    Vector lower = upper;
    for (size_t row = 0; row < ys.size(); ++row) {
      const Between y = between(&ys[row], 1, height);
      if (const int before = hn::GetLane(y.before); before != top) {
        upper = before == bottom ? lower : along_row(in, hn::Set(s, before * width), x);
        top = before;
        bottom = hn::GetLane(y.after);
        lower = along_row(in, hn::Set(s, bottom * width), x);
      }
      hn::StoreN(upper + (lower - upper) * hn::BroadcastLane<0>(y.share), d,
                 out + row * xs.size() + i, xs.size() - i);
    }
  }
}

}  // namespace nnfuzz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnfuzz {

HWY_EXPORT(each_kernel);
HWY_EXPORT(noise_kernel);
HWY_EXPORT(extremes_kernel);
HWY_EXPORT(split_kernel);
HWY_EXPORT(join_kernel);
HWY_EXPORT(sum_kernel);
HWY_EXPORT(sample_kernel);
HWY_EXPORT(grid_kernel);

void apply_to_each(Operation operation, float* values, const float* other, float a, float b,
                   size_t count) {
  HWY_DYNAMIC_DISPATCH(each_kernel)(operation, values, other, a, b, count);
}

void fill_with_noise(bool normal, uint64_t key, float* values, size_t count) {
  HWY_DYNAMIC_DISPATCH(noise_kernel)(normal, key, values, count);
}

std::pair<float, float> find_extremes(const float* values, size_t count) {
  std::pair<float, float> found;
  HWY_DYNAMIC_DISPATCH(extremes_kernel)(values, count, &found.first, &found.second);
  return found;
}

void split_pixels(const uint8_t* pixels, size_t count, float* red, float* green, float* blue) {
  HWY_DYNAMIC_DISPATCH(split_kernel)(pixels, count, red, green, blue);
}

void join_pixels(const float* red, const float* green, const float* blue, size_t count,
                 uint8_t* pixels) {
  HWY_DYNAMIC_DISPATCH(join_kernel)(red, green, blue, count, pixels);
}

void weighted_sum(const float* in, std::span<const Term> terms, size_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(sum_kernel)(in, terms.data(), terms.size(), count, out);
}

void sample_at(const float* in, int height, int width, const float* x, const float* y, size_t count,
               float* out) {
  HWY_DYNAMIC_DISPATCH(sample_kernel)(in, height, width, x, y, count, out);
}

void sample_grid(const float* in, int height, int width, std::span<const float> x,
                 std::span<const float> y, float* out) {
  HWY_DYNAMIC_DISPATCH(grid_kernel)(in, height, width, x, y, out);
}

}  // namespace nnfuzz
#endif
