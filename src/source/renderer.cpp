#include "source/renderer.h"

#include <algorithm>

namespace nnfuzz {
namespace {

Affine affine_of(const Step& step, Shape shape) {
  const auto fixed = [](int64_t ten_thousandths) {
    return static_cast<int>(ten_thousandths * Affine::kOne / 10000);
  };
  switch (step.kind) {
    case StepKind::kTranslation:
      return {.x0 = -fixed(int64_t{step.amount} * shape.width),
              .y0 = -fixed(int64_t{step.amount_y} * shape.height)};
    case StepKind::kScaling: {
      const int inverse = Affine::kOne * 10000 / (10000 + step.amount);
      return {.xx = inverse, .yy = inverse};
    }
    case StepKind::kShear:
      return {.xy = fixed(step.amount)};
    default:
      return rotation(step.amount);
  }
}

}  // namespace

Renderer::Renderer(Shape shape)
    : shape_(shape), filters_(shape), between_(shape.size()), warped_(shape.size()) {}

void Renderer::apply(const Step& step, const Recipe& recipe, ConstPixels in, Pixels out) {
  switch (step.kind) {
    case StepKind::kBrightness:
      return scale_and_offset(in, 4096, step.amount, out);
    case StepKind::kContrast:
      return scale_and_offset(in, (1000 + step.amount) * 4096 / 1000, 0, out);
    case StepKind::kBlur:
      return filters_.blur(in, step.amount, out);
    case StepKind::kNoise:
      return add_gaussian_noise(in, step.amount, step.key, out);
    case StepKind::kSpeckle:
      return add_speckles(shape_, in, step.amount, step.key, out);
    case StepKind::kSmoothNoise:
      return filters_.add_field(in, recipe.field, step.amount, out);
    default:
      return filters_.warp(in, affine_of(step, shape_), out);
  }
}

Difference Renderer::render(ConstPixels seed, const Recipe& recipe, Pixels image) {
  std::span<const Step> steps = recipe.steps();
  ConstPixels current = reference_ = seed;
  if (const auto affine = std::ranges::find_if(steps, is_affine, &Step::kind);
      affine != steps.end()) {
    if (warped_seed_ != seed.data() || warped_step_ != *affine)
      apply(*affine, recipe, seed, warped_);
    warped_seed_ = seed.data();
    warped_step_ = *affine;
    reference_ = warped_;
    if (affine == steps.begin()) {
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
