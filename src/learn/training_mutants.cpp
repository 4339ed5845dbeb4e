#include "learn/training_mutants.h"

#include <algorithm>

#include "transform/slopes.h"

namespace nnfuzz {

// More would find harder mutants, but leave fewer steps.
constexpr size_t kSearchTries = 4;

TrainingMutants::TrainingMutants(ImageSpan images, const MutantSettings& settings)
    : images_(images),
      settings_(settings),
      tries_(settings.search ? kSearchTries : 1),

      mutators_(settings.pool->size(), Mutator(images.shape, settings.mutation)),
      drawn_{images.shape, {}},
      refined_{images.shape, {}} {}

bool TrainingMutants::has_field() const {
  return std::ranges::any_of(all_transforms(), [&](const Transform* transform) {
    return transform->extra == Extra::kField && settings_.mutation.range(*transform).enabled();
  });
}

// LibTorch's threads go on spinning after each operation, so small images are not worth the pool.
void TrainingMutants::each(size_t count, const WorkerPool::Task& task) const {
  constexpr size_t kSmall = 4096;
  if (images_.shape.size() > kSmall) return settings_.pool->run(count, task);
  for (size_t i = 0; i < count; ++i) task(0, i);
}

Drawn TrainingMutants::draw_one(Mutator& mutator, ConstPixels seed, Random& random, Recipe& recipe,
                                Pixels image) const {
  if (!settings_.search || mutator.is_real()) return mutator.fresh(seed, random, recipe, image);
  recipe = mutator.corners().fresh(random);
  return mutator.fitted(seed, recipe, image);
}

ImageSpan TrainingMutants::draw(std::span<const int64_t> rows, uint64_t key) {
  drawn_.resize(rows.size() * tries_);
  recipes_.resize(rows.size() * tries_);
  each(recipes_.size(), [&](int worker, size_t i) {
    const size_t row = rows[i / tries_];
    Random random(split_key(key, i));
    mutators_[worker].set_photo(images_.photo(row));
    if (row < settings_.originals &&
        draw_one(mutators_[worker], images_[row], random, recipes_[i], drawn_[i])) {
      return;
    }
    recipes_[i] = {};
    std::ranges::copy(images_[row], drawn_[i].begin());
  });
  return drawn_.span();
}

ImageSpan TrainingMutants::refine(std::span<const int64_t> rows, std::span<const int64_t> chosen,
                                  std::span<const float> slopes) {
  refined_.resize(rows.size());
  const size_t size = images_.shape.size();
  each(rows.size(), [&](int worker, size_t i) {
    Mutator& mutator = mutators_[worker];
    Recipe recipe = recipes_[chosen[i]];
    // Speckles and a field do not go together, and the model has to meet both.
    const bool refined = recipe.count > 0 && !recipe.has(is_sparse) &&
                         mutator.corners().follow_slopes(
                             recipe, field_slopes(images_.shape, slopes.subspan(i * size, size))) &&
                         mutator.fitted(images_[rows[i]], recipe, refined_[i]);
    if (!refined) std::ranges::copy(drawn_[chosen[i]], refined_[i].begin());
  });
  return refined_.span();
}

}  // namespace nnfuzz
