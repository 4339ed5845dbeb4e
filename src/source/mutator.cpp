#include "source/mutator.h"

#include <algorithm>

namespace nnfuzz {
namespace {

constexpr int kTries = 50;

StepKind pick(const std::vector<StepKind>& kinds, Random& random) {
  return kinds[random.below(kinds.size())];
}

// At least one count, so that a small stride still moves.
int moved(int value, float spread, Range range, Random& random) {
  const float shift = random.normal() * spread;
  const int counts = static_cast<int>(shift) + (shift < 0 ? -1 : 1);
  return std::clamp(value + counts, range.low, range.high);
}

}  // namespace

Mutator::Mutator(Shape shape, const MutationSettings& settings)
    : settings_(settings),
      renderer_(shape),
      field_cells_(static_cast<size_t>(kFieldSide) * kFieldSide * shape.channels),
      parent_image_(shape.size()),
      parent_reference_(shape.size()),
      new_reference_(shape.size()) {
  for (size_t index = 0; index < kStepKinds; ++index) {
    const auto kind = static_cast<StepKind>(index);
    const StepKind transform = transform_of(kind);
    if (!settings[kind].enabled()) continue;
    if (std::ranges::count(transforms_, transform) == 0) transforms_.push_back(transform);
    if (is_affine(kind)) affine_.push_back(kind);
    if (transform == StepKind::kNoise) noises_.push_back(kind);
  }
  next_steps_.reserve(kStepKinds);
}

Step Mutator::draw(StepKind kind, Random& random, Recipe& recipe) const {
  const Range range = settings_[kind];
  Step step{kind, static_cast<int16_t>(random.between(range.low, range.high))};
  if (step.amount == 0) step.amount = range.high > 0 ? 1 : -1;
  if (kind == StepKind::kTranslation) step.amount_y = random.between(range.low, range.high);
  if (kind == StepKind::kNoise || kind == StepKind::kSpeckle) step.key = random.next();
  if (kind == StepKind::kSmoothNoise) {
    for (size_t i = 0; i < field_cells_; ++i) recipe.field[i] = random.between(-127, 127);
  }
  return step;
}

void Mutator::set_parent(ConstPixels seed, const Recipe& parent) {
  Recipe kept = parent;
  if (kept.count == Recipe::kMaxSteps) --kept.count;
  // A large model's chunks are single images, so a worker meets one parent many times in a row.
  if (seed.data() == seed_.data() && std::ranges::equal(kept.steps(), parent_.steps()) &&
      kept.field == parent_.field) {
    return;
  }
  seed_ = seed;
  parent_ = kept;
  parent_change_ = renderer_.render(seed, parent_, parent_image_);
  std::ranges::copy(renderer_.reference(), parent_reference_.begin());

  // A parent with a few large changes is valid only as long as most of its pixels stay as they are,
  // so the transforms that touch them all need not be tried.
  const bool sparse = !settings_.constraint.small_changes(parent_change_);
  next_steps_.clear();
  for (const StepKind transform : transforms_) {
    const bool possible =
        is_affine(transform) ? !parent_.has_affine() : !sparse || transform == StepKind::kNoise;
    if (possible) next_steps_.push_back(transform);
  }
}

uint64_t Mutator::extend(Random& random, Recipe& recipe, Pixels image) {
  const Constraint& constraint = settings_.constraint;
  recipe = parent_;
  Step step;
  for (int attempt = 0; attempt < kTries && !next_steps_.empty(); ++attempt) {
    // Blur is as strong as the constraint lets through.
    if (step.kind == StepKind::kBlur &&
        step.amount * 2 / 3 > std::max(settings_[step.kind].low, 20)) {
      step.amount = step.amount * 2 / 3;
    } else {
      StepKind kind = pick(next_steps_, random);
      if (kind == StepKind::kNoise) kind = pick(noises_, random);
      if (kind == StepKind::kSmoothNoise && parent_.has(kind)) continue;
      step = draw(kind, random, recipe);
    }
    renderer_.apply(step, recipe, parent_image_, image);
    ConstPixels reference = parent_reference_;
    if (is_affine(step.kind) && parent_.count == 0) {
      reference = image;
    } else if (is_affine(step.kind)) {
      renderer_.apply(step, recipe, seed_, new_reference_);
      reference = new_reference_;
    }
    if (const Difference change = difference(image, reference);
        constraint.allows(change, image.size())) {
      recipe.add(step);
      return change.total;
    }
  }
  recipe = parent_;
  std::ranges::copy(parent_image_, image.begin());
  return parent_change_.total;
}

template <typename Propose>
uint64_t Mutator::first_valid(ConstPixels seed, Recipe& recipe, Pixels image, Propose propose) {
  const Recipe start = recipe;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    propose();
    const Difference change = renderer_.render(seed, recipe, image);
    if (settings_.constraint.allows(change, image.size())) return change.total;
    recipe = start;
  }
  return renderer_.render(seed, recipe, image).total;
}

void Mutator::draw_pixel_steps(Random& random, Recipe& recipe) const {
  const auto maybe = [&](StepKind kind, double probability) {
    const bool taken = settings_[kind].enabled() && random.chance(probability);
    if (taken) recipe.add(draw(kind, random, recipe));
    return taken;
  };
  // Speckles meet the constraint by being few, which any other pixel step would undo.
  if (maybe(StepKind::kSpeckle, transforms_.size() == 1 && noises_.size() == 1 ? 1 : 0.05)) return;
  maybe(StepKind::kBlur, transforms_.size() == 1 ? 1 : 0.25);
  maybe(StepKind::kContrast, 1);
  maybe(StepKind::kBrightness, 1);
  const bool white = maybe(StepKind::kNoise, settings_[StepKind::kSmoothNoise].enabled() ? 0.5 : 1);
  if (!white) maybe(StepKind::kSmoothNoise, 1);
}

uint64_t Mutator::fresh(ConstPixels seed, Random& random, Recipe& recipe, Pixels image) {
  recipe = {};
  if (!affine_.empty()) recipe.add(draw(pick(affine_, random), random, recipe));
  return first_valid(seed, recipe, image, [&] { draw_pixel_steps(random, recipe); });
}

uint64_t Mutator::single(ConstPixels seed, StepKind transform, Random& random, Recipe& recipe,
                         Pixels image) {
  recipe = {};
  const StepKind kind = transform == StepKind::kNoise ? pick(noises_, random) : transform;
  return first_valid(seed, recipe, image, [&] { recipe.add(draw(kind, random, recipe)); });
}

void Mutator::move_field(float stride, Random& random, Recipe& recipe) const {
  // Stretch the step to its full range first, so that the field alone says how strong it is.
  const int full = settings_[StepKind::kSmoothNoise].high;
  if (!recipe.has(StepKind::kSmoothNoise)) recipe.add({StepKind::kSmoothNoise});
  Step& step = *std::ranges::find(recipe.steps(), StepKind::kSmoothNoise, &Step::kind);
  if (step.amount != full) {
    for (int8_t& cell : recipe.field) cell = static_cast<int8_t>(cell * step.amount / full);
    step.amount = static_cast<int16_t>(full);
  }
  const size_t cells = 1 + random.below(field_cells_ / 4);
  for (size_t i = 0; i < cells; ++i) {
    int8_t& cell = recipe.field[random.below(field_cells_)];
    cell = static_cast<int8_t>(moved(cell, 254 * stride, {-127, 127}, random));
  }
}

void Mutator::move_parameters(float stride, Random& random, Recipe& recipe) const {
  Step& step = recipe.slots[random.below(recipe.count)];
  if (step.kind == StepKind::kSmoothNoise) return move_field(stride, random, recipe);
  if (random.chance(stride / 2)) {
    step = draw(is_affine(step.kind) ? pick(affine_, random) : step.kind, random, recipe);
    return;
  }
  const Range range = settings_[step.kind];
  const float spread = stride * static_cast<float>(range.high - range.low) / 2;
  step.amount = moved(step.amount, spread, range, random);
  if (step.kind == StepKind::kTranslation)
    step.amount_y = moved(step.amount_y, spread, range, random);
}

uint64_t Mutator::nudge(ConstPixels seed, float stride, Random& random, Recipe& recipe,
                        Pixels image) {
  if (recipe.count == 0) return fresh(seed, random, recipe, image);
  const bool smooth =
      settings_[StepKind::kSmoothNoise].enabled() && !recipe.has(StepKind::kSpeckle);
  return first_valid(seed, recipe, image, [&] {
    if (smooth && random.chance(0.5)) {
      move_field(stride, random, recipe);
    } else {
      move_parameters(stride, random, recipe);
    }
  });
}

}  // namespace nnfuzz
