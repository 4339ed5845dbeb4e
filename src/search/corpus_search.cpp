#include "search/corpus_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnfuzz {

constexpr size_t kMutantsPerParent = 20;

void share_out(std::span<const double> potentials, size_t total, std::vector<size_t>& shares) {
  const double sum = std::accumulate(potentials.begin(), potentials.end(), 0.0);
  shares.clear();
  double running = 0;
  size_t given = 0;
  for (const double potential : potentials) {
    running += potential;
    const auto due = static_cast<size_t>(std::llround(running / sum * static_cast<double>(total)));
    shares.push_back(due - given);
    given = due;
  }
}

void CorpusSearch::add_parent(uint32_t seed, const Recipe& recipe, uint64_t change) {
  const double room = constraint_.beta * 255 * static_cast<double>((*seeds_)[seed].pixels.size());
  const double potential = std::max(room - static_cast<double>(change), 1.0);
  parents_.push_back({recipes_.size(), seed, static_cast<float>(potential)});
  encode_recipe(recipe, recipes_);
  times_fuzzed_.push_back(0);
}

Recipe CorpusSearch::recipe_of(uint32_t parent) const {
  const size_t start = parents_[parent].start;
  const size_t end = parent + 1 < parents_.size() ? parents_[parent + 1].start : recipes_.size();
  return decode_recipe(std::string_view(recipes_).substr(start, end - start)).value();
}

uint32_t CorpusSearch::choose_parent(Random& random) {
  // Every seed has a turn first. Otherwise the children of the first few to be chosen fill the
  // corpus, and most seeds are hardly tried. The stride is prime, and so visits each seed once.
  constexpr uint64_t kStride = 2'654'435'761;
  if (seeds_served_ < seeds_->size()) return seeds_served_++ * kStride % seeds_->size();
  return schedule_(times_fuzzed_, seeds_->size(), random);
}

void CorpusSearch::plan(Random& random, std::span<Slot> slots) {
  chosen_.clear();
  potentials_.clear();
  while (chosen_.size() * kMutantsPerParent < slots.size()) {
    const uint32_t parent = chosen_.emplace_back(choose_parent(random));
    potentials_.push_back(parents_[parent].potential);
    if (times_fuzzed_[parent] < kMostTimesFuzzed) ++times_fuzzed_[parent];
  }
  share_out(potentials_, slots.size(), shares_);
  Slot* slot = slots.data();
  for (size_t i = 0; i < chosen_.size(); ++i) {
    const uint32_t seed = parents_[chosen_[i]].seed;
    for (size_t n = 0; n < shares_[i]; ++n, ++slot) {
      slot->choice = chosen_[i];
      slot->seed = seed;
    }
  }
}

void CorpusSearch::make(Mutator& mutator, std::span<Slot> slots, Pixels images) const {
  const size_t size = images.size() / slots.size();
  for (size_t i = 0; i < slots.size(); ++i) {
    Slot& slot = slots[i];
    if (i == 0 || slot.choice != slots[i - 1].choice) {
      mutator.set_photo(&(*seeds_)[slot.seed].photo);
      mutator.set_parent((*seeds_)[slot.seed].pixels, recipe_of(slot.choice));
    }
    Random random(slot.key);
    slot.change = mutator.extend(random, *slot.recipe, images.subspan(i * size, size));
  }
}

void CorpusSearch::save_or_restore(SearchState& state) {
  state.expect(parents_.size() >= seeds_->size());
  state.column("times_fuzzed", times_fuzzed_);
  if (state.fills() && state.fits())
    seeds_served_ =
        seeds_->size() - std::count(times_fuzzed_.data(), &times_fuzzed_[seeds_->size()], 0);
}

}  // namespace nnfuzz
