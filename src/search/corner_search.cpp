#include "search/corner_search.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

namespace nnfuzz {
namespace {

// A seed's urgency is the log2 of its tries plus this many times its margin over the typical one.
// From 5 to 10 does equally well on LeNet-5 and ResNet-18; at 2, far seeds waste the first tries.
constexpr float kMarginWeight = 5;
// A round's tries for one seed all start from the same recipe, so each is worth less than the last.
constexpr float kCrowding = 0.3F;
constexpr uint32_t kMostPlanned = 20;
// The urgency of making a finding milder, and its growth with the log2 of the tries so spent.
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

CornerSearch::CornerSearch(const std::vector<Seed>& seeds) : MarginSearch(seeds) {
  for (uint32_t seed = 0; seed < seeds.size(); ++seed)
    by_label_[seeds[seed].label()].push_back(seed);
}

float CornerSearch::urgency(uint32_t seed, uint32_t planned) const {
  constexpr float kTier = 1000;
  const CornerClimb& climber = climbers_[seed];
  const uint32_t tries = climber.tries + planned;
  const float crowding = kCrowding * static_cast<float>(planned);
  if (climber.phase == kWeakened && planned > 0) return 3 * kTier;
  if (climber.phase != kClimbing)
    return kMildening + kMildeningGrowth * rough_log2(climber.age + planned + 1) + crowding;
  if (climber.broken) return kTier + rough_log2(tries + 1);
  const float cost =
      std::min(kMarginWeight * nearness(seed) + rough_log2(tries + 1) + crowding, kTier / 2);
  // Every seed has its fair tries first, one at a time if there are enough seeds.
  if (tries < kFairTries) return cost + 10 * static_cast<float>(planned) - kTier;
  return planned < kMostPlanned ? cost : cost + 2 * kTier;
}

uint32_t CornerSearch::choose_donor(uint32_t seed, Random& random) const {
  const std::vector<uint32_t>& kin = by_label_.at(seeds_[seed].label());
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
    const CornerClimb& climber = climbers_[seed];
    slot.move = climber.phase == kClimbing ? chooser_.choose(climber.age, random)
                : random.chance(0.5)       ? Move::kFlipCells
                                           : Move::kFlipBlock;
    slot.donor = choose_donor(seed, random);
  }
}

Drawn CornerSearch::mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const {
  const CornerClimb& climber = climbers_[slot.seed];
  const ConstPixels seed = seeds_[slot.seed].pixels;
  *slot.recipe = climber.best;
  if (climber.phase == kWeakened) return mutator.fitted(seed, *slot.recipe, image);
  return make_move(slot.move, climbers_[slot.donor].lent, seed, mutator, random, *slot.recipe,
                   image);
}

void CornerSearch::climb(const Slot& slot) {
  CornerClimb& climber = climbers_[slot.seed];
  if (!climber.take(slot)) return;
  const float drop = clean_margin(slot.seed) - climber.margin;
  if (climber.phase == kClimbing && drop > climber.drop) {
    climber.lent = climber.best;
    climber.drop = drop;
  }
}

void CornerSearch::end_turn(CornerClimb& climber, bool failed) {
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
  std::vector<std::pair<uint32_t, bool>> turns;  // each try's seed, and whether it held
  for (const Slot& slot : slots) {
    const CornerClimb& climber = climbers_[slot.seed];
    turns.emplace_back(slot.seed, !(slot.change && slot.result.failure));
    if (climber.phase != kClimbing) continue;
    const float before = std::min(climber.margin, clean_margin(slot.seed));
    const float gain = slot.change ? (before - slot.result.margin) / typical_margin_ : 0;
    chooser_.reward(climber.age, slot.move, gain > 0 ? std::min(gain, 1.0F) : 0);
  }
  for (const Slot& slot : slots) climb(slot);
  // Once for each seed, and only now: a new phase must not take up the old one's other tries.
  std::ranges::sort(turns);
  for (size_t i = 0; i < turns.size(); ++i) {
    const auto [seed, held] = turns[i];
    if (i == 0 || seed != turns[i - 1].first) end_turn(climbers_[seed], !held);
  }
}

// What broke one object is a good start for the next.
void CornerSearch::margin_moved(uint32_t seed) {
  CornerClimb& climber = climbers_[seed];
  climber.margin = INFINITY;
  climber.stalled = 0;
}

void CornerSearch::save_or_restore(SearchState& state) {
  MarginSearch::save_or_restore(state);
  state.column("lent", climbers_, &CornerClimb::lent);
  state.column("drop", climbers_, &CornerClimb::drop);
  state.column("phase", climbers_, &CornerClimb::phase);
  chooser_.save_or_restore(state);
}

}  // namespace nnfuzz
