#include "transform/mutator.h"

#include <algorithm>

namespace nnfuzz {
namespace {

constexpr int kTries = 50;

template <typename T>
T pick(const std::vector<T>& items, Random& random) {
  return items[random.below(items.size())];
}

// At least one count, so that a small stride still moves.
int moved(int value, float spread, Range range, Random& random) {
  const float shift = random.normal() * spread;
  const int counts = static_cast<int>(shift) + (shift < 0 ? -1 : 1);
  return std::clamp(value + counts, range.low, range.high);
}

std::vector<const Transform*> forms_of(const Transform& head) {
  std::vector<const Transform*> forms;
  std::ranges::copy_if(all_transforms(), std::back_inserter(forms),
                       [&](const Transform* form) { return form->family == head.family; });
  std::ranges::sort(forms, {}, &Transform::id);
  return forms;
}

}  // namespace

Mutator::Mutator(Shape shape, const MutationSettings& settings)
    : settings_(settings),
      renderer_(shape),
      conditions_(settings),
      corners_(shape, settings),
      parent_image_(shape.size()),
      parent_reference_(shape.size()),
      new_reference_(shape.size()) {
  for (const Transform* head : family_heads()) {
    const Transforms forms = forms_of(*head);
    Family family{head, {}, forms.size() > 1, std::ranges::any_of(forms, &Transform::sparse)};
    for (const Transform* form : forms) {
      ranges_[form->id] = settings.range(*form);
      if (!range(form).enabled()) continue;
      family.forms.push_back(form);
      if (form->warp != nullptr) warps_.push_back(form);
      if (form->extra == Extra::kField) field_ = form;
    }
    if (!family.forms.empty()) families_.push_back(std::move(family));
  }
  std::ranges::sort(families_, {}, [](const Family& family) { return family.forms[0]->id; });
  list_options();
  next_families_.reserve(families_.size());
}

void Mutator::list_options() {
  for (const Transform* transform : all_transforms()) {
    if (range(transform).enabled() && transform->warp == nullptr) {
      options_.push_back({transform, transform->chance});
    }
  }
  // A recipe takes one form of a family, each as often as the next.
  for (auto option = options_.begin(); option != options_.end(); ++option) {
    if (option->transform->sparse) continue;
    option->chance /= static_cast<double>(std::count_if(option, options_.end(), [&](auto& later) {
      return later.transform->family == option->transform->family;
    }));
  }
  if (options_.size() == 1 && warps_.empty()) options_[0].chance = 1;
}

std::vector<const Transform*> Mutator::families() const {
  Transforms heads;
  std::ranges::transform(families_, std::back_inserter(heads), &Family::head);
  return heads;
}

Step Mutator::draw(const Transform* transform, Random& random, Recipe& recipe) const {
  const auto [low, high] = range(transform);
  Step step{transform, static_cast<int16_t>(random.between(low, high))};
  if (step.amount == 0) step.amount = high > 0 ? 1 : -1;
  if (transform->extra == Extra::kAmountY) step.amount_y = random.between(low, high);
  if (transform->extra == Extra::kKey) step.key = random.next();
  if (transform->extra == Extra::kField) {
    for (size_t cell = 0; cell < kFieldCells; ++cell)
      set_cell(recipe.field, renderer_.shape().channels, cell,
               random.between(-kFullCell, kFullCell));
  }
  return step;
}

void Mutator::set_parent(ConstPixels seed, const Recipe& parent) {
  if (is_real()) {
    seed_ = seed;
    parent_ = parent;
    return;
  }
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
  next_families_.clear();
  for (uint32_t i = 0; i < families_.size(); ++i) {
    const Family& family = families_[i];
    if (family.head->warp != nullptr ? !parent_.has(is_warp) : !sparse || family.sparse) {
      next_families_.push_back(i);
    }
  }
}

Drawn Mutator::extend(Random& random, Recipe& recipe, Pixels image) {
  if (is_real())
    return proposed(seed_, [&] { return conditions_.extend(parent_, random); }, recipe, image);
  recipe = parent_;
  Step step;
  for (int attempt = 0; attempt < kTries && !next_families_.empty(); ++attempt) {
    const int weakest = step.transform != nullptr ? step.transform->weakest_retry : 0;
    if (weakest > 0 && step.amount * 2 / 3 > std::max(range(step.transform).low, weakest)) {
      step.amount = step.amount * 2 / 3;
    } else {
      const Transform* form = families_[pick(next_families_, random)].pick(random);
      if (form == field_ && parent_.has(uses_field)) continue;
      step = draw(form, random, recipe);
    }
    renderer_.apply(step, recipe, parent_image_, image);
    ConstPixels reference = parent_reference_;
    if (is_warp(step) && parent_.count == 0) {
      reference = image;
    } else if (is_warp(step)) {
      renderer_.apply(step, recipe, seed_, new_reference_);
      reference = new_reference_;
    }
    if (const Difference change = difference(image, reference);
        settings_.constraint.allows(change, image.size())) {
      recipe.add(step);
      return change.total;
    }
  }
  return std::nullopt;
}

template <typename Propose>
Drawn Mutator::first_valid(ConstPixels seed, Recipe& recipe, Pixels image, Propose propose) {
  const Recipe start = recipe;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    propose();
    recipe.window = window_;
    const Difference change = renderer_.render(seed, recipe, image);
    const bool unchanged = change.total == 0 && !recipe.has(is_warp);
    if (!unchanged && settings_.constraint.allows(change, image.size())) return change.total;
    recipe = start;
  }
  return std::nullopt;
}

Drawn Mutator::proposed(ConstPixels seed, const std::function<Recipe()>& propose, Recipe& recipe,
                        Pixels image) {
  return first_valid(seed, recipe, image, [&] { recipe = propose(); });
}

Drawn Mutator::fitted(ConstPixels seed, Recipe& recipe, Pixels image) {
  constexpr int kWeakenings = 8;
  for (int attempt = 0; attempt < kWeakenings; ++attempt) {
    const Difference change = renderer_.render(seed, recipe, image);
    if (change.total == 0 && !recipe.has(is_warp)) break;
    if (settings_.constraint.allows(change, image.size())) return change.total;
    // The largest change is nearly in proportion to the amounts, so once is mostly enough.
    const double share = recipe.has(is_sparse)
                             ? 0.9
                             : (settings_.constraint.beta * 255 - 1 - attempt) / change.largest;
    for (Step& step : recipe.steps()) {
      const auto [low, high] = range(step.transform);
      if (!is_warp(step))
        step.amount = std::clamp(static_cast<int>(step.amount * share), low, high);
    }
  }
  return std::nullopt;
}

Drawn Mutator::fitted_field(ConstPixels seed, const Field& valid, Recipe& recipe, Pixels image) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Difference change = renderer_.render(seed, recipe, image);
    if (change.total > 0 && settings_.constraint.allows(change, image.size())) return change.total;
    for (size_t i = 0; i < valid.size(); ++i)
      recipe.field[i] = static_cast<int8_t>(valid[i] + (recipe.field[i] - valid[i]) * 3 / 4);
  }
  return fitted(seed, recipe, image);
}

void Mutator::draw_pixel_steps(Random& random, Recipe& recipe) const {
  const Transform* last = nullptr;
  for (const auto& [transform, chance] : options_) {
    // One place stays free for the field, which a climb may add.
    if (recipe.count + size_t{1} == Recipe::kMaxSteps) return;
    if ((last != nullptr && last->family == transform->family) || !random.chance(chance)) continue;
    recipe.add(draw(last = transform, random, recipe));
    if (transform->sparse) return;
  }
}

Drawn Mutator::fresh(ConstPixels seed, Random& random, Recipe& recipe, Pixels image) {
  if (is_real()) return proposed(seed, [&] { return conditions_.fresh(random); }, recipe, image);
  recipe = {};
  if (!warps_.empty()) recipe.add(draw(pick(warps_, random), random, recipe));
  const Drawn drawn = first_valid(seed, recipe, image, [&] { draw_pixel_steps(random, recipe); });
  // The warp alone is a mutant too.
  return drawn || recipe.count == 0 ? drawn : renderer_.render(seed, recipe, image).total;
}

Drawn Mutator::single(ConstPixels seed, const Transform& head, Random& random, Recipe& recipe,
                      Pixels image) {
  recipe = {};
  const Transform* form = std::ranges::find(families_, &head, &Family::head)->pick(random);
  return first_valid(seed, recipe, image, [&] { recipe.add(draw(form, random, recipe)); });
}

void Mutator::move_field(float stride, Random& random, Recipe& recipe) const {
  // Stretch the step to its full range first, so that the field alone says how strong it is.
  const int full = range(field_).high;
  if (!recipe.has(uses_field)) recipe.add({field_});
  Step& step = *std::ranges::find_if(recipe.steps(), uses_field);
  if (step.amount != full) {
    for (int8_t& cell : recipe.field) cell = static_cast<int8_t>(cell * step.amount / full);
    step.amount = static_cast<int16_t>(full);
  }
  const int channels = renderer_.shape().channels;
  for (size_t left = 1 + random.below(kFieldCells / 4); left > 0; --left) {
    const size_t cell = random.below(kFieldCells);
    set_cell(recipe.field, channels, cell,
             moved(recipe.field[cell * channels], 2 * kFullCell * stride, {-kFullCell, kFullCell},
                   random));
  }
}

void Mutator::move_parameters(float stride, Random& random, Recipe& recipe) const {
  Step& step = recipe.slots[random.below(recipe.count)];
  if (uses_field(step)) return move_field(stride, random, recipe);
  if (random.chance(stride / 2)) {
    step = draw(is_warp(step) ? pick(warps_, random) : step.transform, random, recipe);
    return;
  }
  const Range within = range(step.transform);
  const float spread = stride * static_cast<float>(within.high - within.low) / 2;
  step.amount = moved(step.amount, spread, within, random);
  if (step.transform->extra == Extra::kAmountY) {
    step.amount_y = moved(step.amount_y, spread, within, random);
  }
}

Drawn Mutator::nudge(ConstPixels seed, float stride, Random& random, Recipe& recipe, Pixels image) {
  if (recipe.count == 0) return fresh(seed, random, recipe, image);
  if (is_real())
    return proposed(seed, [&] { return conditions_.nudge(recipe, stride, random); }, recipe, image);
  const bool smooth = field_ != nullptr && !recipe.has(is_sparse) &&
                      (recipe.has(uses_field) || recipe.count < Recipe::kMaxSteps);
  return first_valid(seed, recipe, image, [&] {
    if (smooth && random.chance(0.5)) {
      move_field(stride, random, recipe);
    } else {
      move_parameters(stride, random, recipe);
    }
  });
}

}  // namespace nnfuzz
