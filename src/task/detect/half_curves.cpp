#include "task/detect/half_curves.h"

#include <bit>
#include <ranges>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "task/detect/half_curves.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnfuzz::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using HalfFloats = hn::CappedTag<float, kHalves>;
using HalfVector = hn::Vec<HalfFloats>;
using Halves = std::array<float, kHalves>;

// At one threshold of IoU, down to some rank.
struct HWY_ALIGN_MAX Curve {
  Halves right{};
  Halves ignored{};
  Halves levels{};  // of recall, that `right` reaches
  Halves best{};    // the highest precision at that rank or a later one
};

// 1 in the halves that have the hit.
HWY_INLINE HalfVector weights_at(const PooledHit& hit, size_t lane) {
  const hn::RebindToSigned<HalfFloats> whole;
  const hn::Rebind<uint8_t, HalfFloats> bytes;
  return hn::ConvertTo(HalfFloats(), hn::PromoteTo(whole, hn::LoadU(bytes, hit.in->data() + lane)));
}

template <int kSign>
HWY_INLINE void count_hit(const PooledHit& hit, Halves& sum) {
  const HalfFloats d;
  for (size_t i = 0; i < kHalves; i += hn::Lanes(d)) {
    const HalfVector before = hn::LoadU(d, &sum[i]);
    hn::StoreU(kSign > 0 ? before + weights_at(hit, i) : before - weights_at(hit, i), d, &sum[i]);
  }
}

// Of the 101 levels of recall from 0 to 1.
HWY_INLINE HalfVector levels_of(HalfVector right, HalfVector truths) {
  const HalfFloats d;
  const HalfVector one = hn::Set(d, 1);
  return hn::Floor(hn::Set(d, 100) * right / truths + hn::Set(d, 1e-4F)) + hn::Min(right, one);
}

// Takes a right hit off the end of the curve, and adds the area that was under it.
HWY_INLINE void step_down(const PooledHit& hit, const Halves& seen, const Halves& truths,
                          Curve& curve, Halves& area) {
  const HalfFloats d;
  for (size_t i = 0; i < kHalves; i += hn::Lanes(d)) {
    const HalfVector right = hn::Load(d, &curve.right[i]);
    const HalfVector reported = hn::LoadU(d, &seen[i]) - hn::Load(d, &curve.ignored[i]);
    const HalfVector best =
        hn::Max(hn::Load(d, &curve.best[i]), right / hn::Max(reported, hn::Set(d, 1)));
    const HalfVector fewer = right - weights_at(hit, i);
    const HalfVector levels = levels_of(fewer, hn::LoadU(d, &truths[i]));
    const HalfVector width = hn::Load(d, &curve.levels[i]) - levels;
    hn::StoreU(hn::LoadU(d, &area[i]) + best * width, d, &area[i]);
    hn::Store(best, d, &curve.best[i]);
    hn::Store(fewer, d, &curve.right[i]);
    hn::Store(levels, d, &curve.levels[i]);
  }
}

Halves area_kernel(std::span<const PooledHit> hits, Halves truths, int thresholds) {
  const HalfFloats d;
  const unsigned used = (1U << thresholds) - 1;
  std::vector<Curve> curves(thresholds);
  HWY_ALIGN Halves seen{};
  HWY_ALIGN Halves area{};
  for (const PooledHit& hit : hits) {
    count_hit<1>(hit, seen);
    for (unsigned bits = hit.ignored & used; bits != 0; bits &= bits - 1)
      count_hit<1>(hit, curves[std::countr_zero(bits)].ignored);
    for (unsigned bits = hit.right & used; bits != 0; bits &= bits - 1)
      count_hit<1>(hit, curves[std::countr_zero(bits)].right);
  }
  for (float& count : truths) count = std::max(count, 1.0F);
  for (Curve& curve : curves) {
    for (size_t i = 0; i < kHalves; i += hn::Lanes(d)) {
      hn::Store(levels_of(hn::Load(d, &curve.right[i]), hn::LoadU(d, &truths[i])), d,
                &curve.levels[i]);
    }
  }
  // From the worst hit back, so that the best precision at a recall or above is at hand.
  for (const PooledHit& hit : std::views::reverse(hits)) {
    for (unsigned bits = hit.ignored & used; bits != 0; bits &= bits - 1)
      count_hit<-1>(hit, curves[std::countr_zero(bits)].ignored);
    for (unsigned bits = hit.right & used; bits != 0; bits &= bits - 1)
      step_down(hit, seen, truths, curves[std::countr_zero(bits)], area);
    count_hit<-1>(hit, seen);
  }
  for (float& sum : area) sum /= static_cast<float>(101 * thresholds);
  return area;
}

}  // namespace nnfuzz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnfuzz {

HWY_EXPORT(area_kernel);

std::array<float, kHalves> average_precision_of_halves(std::span<const PooledHit> hits,
                                                       const std::array<float, kHalves>& truths,
                                                       int thresholds) {
  return HWY_DYNAMIC_DISPATCH(area_kernel)(hits, truths, thresholds);
}

}  // namespace nnfuzz
#endif
