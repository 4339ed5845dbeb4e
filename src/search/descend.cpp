#include "search/descend.h"

#include <algorithm>
#include <cmath>

#include "transform/slopes.h"

namespace nnfuzz {
namespace {

// A margin this far below zero is likely to be so on the user's runtime too, where it counts.
constexpr float kSurelyFailed = -0.05F;
constexpr float kStrideDecayAPass = 0.3F;

void drop_idle_steps(Recipe& recipe) {
  for (size_t i = recipe.count; i-- > 0;) {
    if (recipe.slots[i].amount == 0 && recipe.slots[i].amount_y == 0) recipe.remove(i);
  }
}

}  // namespace

void descend(const Gradients& gradients, const std::vector<Seed>& seeds, Mutator& mutator,
             std::span<Slot> slots, Pixels images) {
  const size_t size = mutator.shape().size();
  const auto image = [&](size_t i) { return images.subspan(i * size, size); };
  std::vector<Descent> descents(slots.size());
  for (Slot& slot : slots) slot.passes = slot.change ? slot.passes : 0;
  for (uint32_t pass = 0;; ++pass) {
    std::vector<size_t> going;
    std::vector<Objective> objectives;
    Images batch{mutator.shape(), {}};
    for (size_t i = 0; i < slots.size(); ++i) {
      if (pass >= slots[i].passes) continue;
      going.push_back(i);
      objectives.push_back(slots[i].objective);
      batch.add(image(i));
    }
    if (going.empty()) break;
    const auto [values, slopes] = gradients.at(batch.span(), objectives);
    for (size_t k = 0; k < going.size(); ++k) {
      Slot& slot = slots[going[k]];
      const auto own = std::span(slopes).subspan(k * size, size);
      Drawn moved;
      if ((slot.objective.neuron || values[k] > kSurelyFailed) &&
          std::ranges::all_of(own, [](float slope) { return std::isfinite(slope); })) {
        moved = descents[going[k]].step(
            mutator, seeds[slot.seed].pixels, own,
            slot.stride / (1 + kStrideDecayAPass * static_cast<float>(pass)), *slot.recipe,
            image(going[k]));
      }
      if (moved) {
        slot.change = moved;
      } else {
        slot.passes = pass + 1;
      }
    }
  }
  for (Slot& slot : slots) {
    if (slot.passes > 0) drop_idle_steps(*slot.recipe);
  }
}

}  // namespace nnfuzz
