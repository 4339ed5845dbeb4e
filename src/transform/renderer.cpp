#include "transform/renderer.h"

#include <algorithm>

namespace nnfuzz {

Renderer::Renderer(Shape shape)
    : shape_(shape), filters_(shape), between_(shape.size()), warped_(shape.size()) {}

void Renderer::apply(const Step& step, const Recipe& recipe, ConstPixels in, Pixels out) {
  if (is_warp(step)) return filters_.warp(in, step.transform->warp(step, shape_), out);
  const Extent extent = Extent::of(shape_, recipe.window);
  if (extent.shape == shape_)
    return step.transform->apply(step, {extent, in, out, recipe.field, filters_});
  Filters filters(extent.shape);
  std::vector<uint8_t> changed(extent.shape.size());
  const Image photo = cut_out(recipe.window, shape_, in);
  step.transform->apply(step, {extent, photo.pixels, changed, recipe.field, filters});
  std::ranges::copy(in, out.begin());
  paste(changed, recipe.window, shape_, out);
}

Difference Renderer::render(ConstPixels seed, const Recipe& recipe, Pixels image) {
  std::span<const Step> steps = recipe.steps();
  ConstPixels current = reference_ = seed;
  if (const auto warp = std::ranges::find_if(steps, is_warp); warp != steps.end()) {
    if (warped_seed_ != seed.data() || warped_step_ != *warp) apply(*warp, recipe, seed, warped_);
    warped_seed_ = seed.data();
    warped_step_ = *warp;
    reference_ = warped_;
    if (warp == steps.begin()) {
      current = reference_;
      steps = steps.subspan(1);
    }
  }
  if (steps.empty()) std::ranges::copy(current, image.begin());
  // Two buffers take turns, so that the last step lands in `image`.
  for (size_t i = 0; i < steps.size(); ++i) {
    const Pixels target = (steps.size() - i) % 2 == 1 ? image : Pixels(between_);
    apply(steps[i], recipe, current, target);
    current = target;
  }
  return difference(image, reference_);
}

}  // namespace nnfuzz
