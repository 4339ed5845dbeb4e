#include "transform/renderer.h"

#include <algorithm>

namespace nnfuzz {

Renderer::Renderer(Shape shape)
    : shape_(shape), filters_(shape), between_(shape.size()), warped_(shape.size()) {}

void Renderer::apply(const Step& step, const Recipe& recipe, ConstPixels in, Pixels out) {
  if (is_warp(step)) return filters_.warp(in, step.transform->warp(step, shape_), out);
  step.transform->apply(step, {shape_, in, out, recipe.field, filters_});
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
