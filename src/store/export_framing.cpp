#include "store/export_framing.h"

namespace nnfuzz {

ExportFraming::ExportFraming(const RunStore& store, bool may_crop)
    : settings_(&store.settings()),
      view_(settings_->main_view()),
      crops_(may_crop && view_.framing.pads() && !settings_->mutation.changes_bars &&
             (settings_->kind->swept || settings_->mutation.is_real())) {
  if (!view_.framing.pads() && !settings_->whole_photos()) return;
  const auto keep = [&](const Seed& seed) {
    if (seed.photo.is_known()) photos_[seed.row] = seed.photo;
  };
  store.each_seed(keep, false);
}

Window ExportFraming::window_of(int64_t seed) const {
  if (!photos_.contains(seed)) return {};
  const Shape stored = photos_.at(seed).shape;
  const Photo framed{stored, place(stored, view_.shape, view_.framing)};
  return photo_window(&framed, view_.shape);
}

View ExportFraming::view_of(int64_t seed) const {
  return crops_ ? View{window_of(seed).shape_in(view_.shape), {.filter = view_.framing.filter}}
                : view_;
}

std::optional<Reframing> ExportFraming::reframing(int64_t seed) const {
  if (!crops_ && !settings_->whole_photos()) return std::nullopt;
  return Reframing(settings_->shape, photos_.contains(seed) ? &photos_.at(seed) : nullptr,
                   view_of(seed));
}

Box ExportFraming::photo_box(int64_t seed) const {
  return crops_ ? Box::whole(shape(seed)) : window_of(seed).box_in(view_.shape);
}

void ExportFraming::apply(int64_t seed, ConstPixels image, Pixels exported) const {
  if (const auto way = reframing(seed)) return way->apply(image, exported);
  std::ranges::copy(image, exported.begin());
}

Box ExportFraming::carry(int64_t seed, const Box& box) const {
  const auto way = reframing(seed);
  return way ? way->to_view(box) : box;
}

Annotation ExportFraming::carry(int64_t seed, const Annotation& truth) const {
  const auto way = reframing(seed);
  return way ? way->to_view(truth) : truth;
}

}  // namespace nnfuzz
