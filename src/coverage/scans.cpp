#include "coverage/scans.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "coverage/scans.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnfuzz::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Integers = hn::RebindToSigned<Floats>;

// Lanes past the end are NaN, which fails every comparison.
HWY_INLINE hn::Vec<Floats> load(const float* values, size_t i, size_t count) {
  const Floats d;
  return i + hn::Lanes(d) <= count ? hn::LoadU(d, values + i)
                                   : hn::LoadNOr(hn::NaN(d), d, values + i, count - i);
}

void sections_scan(std::span<const float> values, Ranges ranges, int sections, Feature first,
                   const uint32_t* known, std::vector<Feature>& found) {
  const Floats d;
  const Integers n;
  const size_t count = values.size();
  const auto last = hn::Set(d, static_cast<float>(sections - 1));
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto value = load(values.data(), i, count);
    const auto low = load(ranges.min, i, count);
    const auto high = load(ranges.max, i, count);
    const auto inside =
        hn::And(hn::And(hn::Ge(value, low), hn::Le(value, high)), hn::Lt(low, high));
    const auto place = hn::Mul(hn::Sub(value, low), load(ranges.sections_per_unit, i, count));
    const auto section = hn::ConvertInRangeTo(n, hn::IfThenElseZero(inside, hn::Min(place, last)));
    const auto row = hn::Mul(hn::Iota(n, static_cast<int32_t>(i)), hn::Set(n, sections));
    const auto wanted = hn::RebindMask(n, inside);
    const auto feature = hn::IfThenElseZero(
        wanted, hn::Add(hn::Add(row, section), hn::Set(n, static_cast<int32_t>(first))));
    const auto word =
        hn::GatherIndex(n, reinterpret_cast<const int32_t*>(known), hn::ShiftRight<5>(feature));
    const auto bit = hn::Shr(word, hn::And(feature, hn::Set(n, 31)));
    const auto fresh = hn::AndNot(hn::TestBit(bit, hn::Set(n, 1)), wanted);
    if (hn::AllFalse(n, fresh)) continue;
    HWY_ALIGN int32_t features[hn::MaxLanes(n)];
    const size_t added = hn::CompressStore(feature, fresh, n, features);
    found.insert(found.end(), features, features + added);
  }
}

size_t outside_scan(std::span<const float> values, Ranges ranges, size_t start) {
  const Floats d;
  const size_t count = values.size();
  for (size_t i = start; i < count; i += hn::Lanes(d)) {
    const auto value = load(values.data(), i, count);
    const auto outside = hn::Or(hn::Lt(value, load(ranges.min, i, count)),
                                hn::Gt(value, load(ranges.max, i, count)));
    if (!hn::AllFalse(d, outside)) return i + hn::FindKnownFirstTrue(d, outside);
  }
  return count;
}

size_t beyond_scan(std::span<const float> values, float bar, float sign) {
  const Floats d;
  size_t total = 0;
  for (size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
    const auto value = hn::Mul(load(values.data(), i, values.size()), hn::Set(d, sign));
    total += hn::CountTrue(d, hn::Gt(value, hn::Set(d, bar * sign)));
  }
  return total;
}

// Each pass steps down to the next distinct value, and counts those that are at or above the last.
float kth_scan(std::span<const float> values, size_t k, float sign) {
  const Floats d;
  const auto lowest = hn::Set(d, -INFINITY);
  for (float bar = NAN;;) {
    auto best = lowest;
    size_t reached = 0;
    for (size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
      const auto value = hn::Mul(load(values.data(), i, values.size()), hn::Set(d, sign));
      const auto taken = hn::Ge(value, hn::Set(d, bar));
      reached += hn::CountTrue(d, taken);
      best = hn::Max(best, hn::IfThenElse(hn::Or(taken, hn::IsNaN(value)), lowest, value));
    }
    if (reached >= k) return bar * sign;
    bar = hn::ReduceMax(d, best);
    if (reached + 1 == k || bar == -INFINITY) return bar * sign;
  }
}

}  // namespace nnfuzz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnfuzz {

HWY_EXPORT(sections_scan);
HWY_EXPORT(outside_scan);
HWY_EXPORT(beyond_scan);
HWY_EXPORT(kth_scan);

void find_new_sections(std::span<const float> values, Ranges ranges, int sections, Feature first,
                       const CoverageMap& known, std::vector<Feature>& found) {
  HWY_DYNAMIC_DISPATCH(sections_scan)(values, ranges, sections, first, known.words(), found);
}

size_t next_outside(std::span<const float> values, Ranges ranges, size_t start) {
  return HWY_DYNAMIC_DISPATCH(outside_scan)(values, ranges, start);
}

float kth_value(std::span<const float> values, size_t k, bool highest) {
  return HWY_DYNAMIC_DISPATCH(kth_scan)(values, k, highest ? 1.0F : -1.0F);
}

size_t count_beyond(std::span<const float> values, float bar, bool higher) {
  return HWY_DYNAMIC_DISPATCH(beyond_scan)(values, bar, higher ? 1.0F : -1.0F);
}

}  // namespace nnfuzz
#endif
