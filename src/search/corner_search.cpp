#include "search/corner_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>
#include "search/rough_log2.h"

namespace nnfuzz {
namespace {

// A seed's urgency is the log2 of its tries plus this many times its margin over the typical one.
// From 5 to 10 does equally well on LeNet-5 and ResNet-18; at 2, far seeds waste the first tries.
constexpr float kMarginWeight = 5;
// A round's tries for one seed all start from the same recipe, so each is worth less than the last.
constexpr float kCrowding = 0.3F;
constexpr uint32_t kMostPlanned = 20;
// The urgency of making a finding milder, and how it grows with the log2 of the tries spent on
// that.
constexpr float kMildening = 6;
constexpr float kMildeningGrowth = 0.5F;
constexpr double kWeakening = 0.85;
constexpr uint32_t kStalledTries = 150;  // tries without a gain, before a restart
// A donor is the best of this many, which mostly have the seed's class if enough seeds do.
constexpr int kCandidates = 4;
constexpr double kKinDonor = 0.7;
constexpr size_t kEnoughKin = 10;

// The field keeps its strength, since it is what the refining works on. False if that changes
// nothing that can be seen.
bool weaken(Recipe& recipe) {
  bool seen = false;
  for (Step& step : recipe.steps()) {
    if (uses_field(step)) continue;
    step.amount_y = static_cast<int16_t>(step.amount_y * kWeakening);
    seen = seen || std::abs(step.amount) > 2 * step.transform->scale.notch;
    step.amount = static_cast<int16_t>(step.amount * kWeakening);
  }
  return seen;
}

}  // namespace

CornerSearch::CornerSearch(const std::vector<Seed>& seeds)
    : seeds_(&seeds), climbers_(seeds.size()), by_margin_(seeds.size()) {
  std::iota(by_margin_.begin(), by_margin_.end(), 0);
  for (const uint32_t seed : by_margin_) by_label_[seeds[seed].label()].push_back(seed);
  std::ranges::stable_sort(by_margin_, {}, [&](uint32_t seed) { return clean_margin(seed); });
  if (const float median = clean_margin(by_margin_[seeds.size() / 2]); median > 0)
    typical_margin_ = median;
}

float CornerSearch::urgency(uint32_t seed, uint32_t planned) const {
  constexpr float kTier = 1000;
  const Climber& climber = climbers_[seed];
  const uint32_t tries = climber.tries + planned;
  const float crowding = kCrowding * static_cast<float>(planned);
  if (climber.phase == kWeakened && planned > 0) return 3 * kTier;
  if (climber.phase != kClimbing)
    return kMildening + kMildeningGrowth * rough_log2(climber.age + planned + 1) + crowding;
  if (climber.broken) return kTier + rough_log2(tries + 1);
  const float nearness = std::min(climber.margin, clean_margin(seed)) / typical_margin_;
  const float cost =
      std::min(kMarginWeight * nearness + rough_log2(tries + 1) + crowding, kTier / 2);
  // Every seed has its fair tries first, one at a time if there are enough seeds.
  if (tries < kFairTries) return cost + 10 * static_cast<float>(planned) - kTier;
  return planned < kMostPlanned ? cost : cost + 2 * kTier;
}

uint32_t CornerSearch::choose_donor(uint32_t seed, Random& random) const {
  const std::vector<uint32_t>& kin = by_label_.at((*seeds_)[seed].label());
  const std::vector<uint32_t>& among =
      kin.size() >= kEnoughKin && random.chance(kKinDonor) ? kin : by_margin_;
  uint32_t best = seed;
  for (int met = 0, drawn = 0; met < kCandidates && drawn < 8 * kCandidates; ++drawn) {
    const uint32_t other = among[random.below(among.size())];
    if (other == seed || climbers_[other].lent.count == 0) continue;
    if (met++ == 0 || climbers_[other].drop > climbers_[best].drop) best = other;
  }
  return best;
}

void CornerSearch::plan(Random& random, std::span<Slot> slots) {
  using Turn = std::tuple<float, uint32_t, uint32_t>;  // urgency, seed and tries planned
  std::vector<Turn> turns;
  turns.reserve(climbers_.size());
  for (uint32_t seed = 0; seed < climbers_.size(); ++seed)
    turns.emplace_back(urgency(seed, 0), seed, 0);
  std::priority_queue queue(std::greater{}, std::move(turns));
  for (Slot& slot : slots) {
    const auto [due, seed, planned] = queue.top();
    queue.pop();
    queue.emplace(urgency(seed, planned + 1), seed, planned + 1);
    slot.seed = seed;
    slot.expected = (*seeds_)[seed].label();
    const Climber& climber = climbers_[seed];
    slot.move = climber.phase == kClimbing ? chooser_.choose(climber.age, random)
                : random.chance(0.5)       ? Move::kFlipCells
                                           : Move::kFlipBlock;
    slot.donor = choose_donor(seed, random);
  }
}

void CornerSearch::make(Mutator& mutator, std::span<Slot> slots, Pixels images) const {
  const size_t size = images.size() / slots.size();
  for (size_t i = 0; i < slots.size(); ++i) {
    Slot& slot = slots[i];
    Random random(slot.key);
    const Climber& climber = climbers_[slot.seed];
    *slot.recipe = climber.best;
    const ConstPixels seed = (*seeds_)[slot.seed].pixels;
    const Pixels image = images.subspan(i * size, size);
    slot.change = climber.phase == kWeakened
                      ? mutator.fitted(seed, *slot.recipe, image)
                      : make_move(slot.move, climbers_[slot.donor].lent, seed, mutator, random,
                                  *slot.recipe, image);
  }
}

void CornerSearch::climb(const Slot& slot) {
  Climber& climber = climbers_[slot.seed];
  const float margin = slot.change ? slot.result.margin : INFINITY;
  ++climber.tries;
  ++climber.age;
  climber.stalled = margin < climber.margin ? 0 : climber.stalled + 1;
  // Taking equals too lets a climb cross the flat ground that saturated scores make.
  if (!slot.change || margin > climber.margin) return;
  climber.best = *slot.recipe;
  climber.margin = margin;
  const float drop = clean_margin(slot.seed) - margin;
  if (climber.phase == kClimbing && drop > climber.drop) {
    climber.lent = climber.best;
    climber.drop = drop;
  }
}

void CornerSearch::end_turn(Climber& climber, bool failed) {
  if (failed) {
    if (climber.phase == kClimbing) climber.age = 0;
    climber.phase = kWeakened;
    climber.margin = INFINITY;
    if (!weaken(climber.best)) climber.restart();
  } else if (climber.phase == kWeakened && climber.best.has(uses_field)) {
    climber.phase = kRefining;
  } else if (climber.phase == kWeakened || climber.stalled > kStalledTries) {
    climber.restart();
  }
}

void CornerSearch::learn(std::span<const Slot> slots) {
  turns_.clear();
  for (const Slot& slot : slots) {
    const Climber& climber = climbers_[slot.seed];
    turns_.emplace_back(slot.seed, !(slot.change && slot.result.failure));
    if (climber.phase != kClimbing) continue;
    const float before = std::min(climber.margin, clean_margin(slot.seed));
    const float gain = slot.change ? (before - slot.result.margin) / typical_margin_ : 0;
    chooser_.reward(climber.age, slot.move, gain > 0 ? std::min(gain, 1.0F) : 0);
  }
  for (const Slot& slot : slots) climb(slot);
  // Once for each seed, and only now: a new phase must not take up the old one's other tries.
  std::ranges::sort(turns_);
  for (size_t i = 0; i < turns_.size(); ++i) {
    const auto [seed, held] = turns_[i];
    if (i == 0 || seed != turns_[i - 1].first) end_turn(climbers_[seed], !held);
  }
}

// What broke one object is a good start for the next.
void CornerSearch::margin_moved(uint32_t seed) {
  Climber& climber = climbers_[seed];
  climber.margin = INFINITY;
  climber.stalled = 0;
}

void CornerSearch::save(SearchState& state) const {
  state.put("best", climbers_, &Climber::best);
  state.put("margin", climbers_, &Climber::margin);
  state.put("tries", climbers_, &Climber::tries);
  state.put("age", climbers_, &Climber::age);
  state.put("stalled", climbers_, &Climber::stalled);
  state.put("lent", climbers_, &Climber::lent);
  state.put("drop", climbers_, &Climber::drop);
  state.put("phase", climbers_, &Climber::phase);
  chooser_.save(state);
}

bool CornerSearch::restore(const SearchState& state) {
  return state.get("best", climbers_, &Climber::best) &&
         state.get("margin", climbers_, &Climber::margin) &&
         state.get("tries", climbers_, &Climber::tries) &&
         state.get("age", climbers_, &Climber::age) &&
         state.get("stalled", climbers_, &Climber::stalled) &&
         state.get("lent", climbers_, &Climber::lent) &&
         state.get("drop", climbers_, &Climber::drop) &&
         state.get("phase", climbers_, &Climber::phase) && chooser_.restore(state);
}

}  // namespace nnfuzz
