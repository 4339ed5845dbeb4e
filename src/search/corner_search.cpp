#include "search/corner_search.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

namespace nnfuzz {
namespace {

// A round's tries for one seed all start from the same recipe, so each is worth less than the last.
constexpr float kCrowding = 0.3F;
constexpr uint32_t kMostPlanned = 20;
constexpr uint32_t kStalledTries = 150;  // tries without a gain, before a restart
// A donor is the best of this many, which mostly have the seed's class if enough seeds do.
constexpr int kCandidates = 4;
constexpr double kKinDonor = 0.7;
constexpr size_t kEnoughKin = 10;

}  // namespace

CornerSearch::CornerSearch(const std::vector<Seed>& seeds, Sharing sharing)
    : MarginSearch(seeds), sharing_(sharing) {
  for (uint32_t seed = 0; seed < seeds.size(); ++seed)
    by_label_[seeds[seed].label()].push_back(seed);
}

float CornerSearch::urgency(uint32_t seed, uint32_t planned, bool fair) const {
  constexpr float kTier = 1000;
  const CornerClimb& climber = climbers_[seed];
  const uint32_t tries = climber.tries + planned;
  const float crowding = kCrowding * static_cast<float>(planned);
  if (climber.broken) return kTier + rough_log2(tries + 1);
  const float cost = std::min(
      sharing_.margin_weight * nearness(seed) + rough_log2(tries + 1) + crowding, kTier / 2);
  // Every seed has its fair tries first, one at a time if there are enough seeds.
  if (fair && tries < kFairTries) return cost + 10 * static_cast<float>(planned) - kTier;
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
  uint64_t tries = 0;
  for (const CornerClimb& climber : climbers_) tries += climber.tries;
  const bool fair = tries >= sharing_.fair_after * climbers_.size();
  std::vector<Turn> turns;
  turns.reserve(climbers_.size());
  for (uint32_t seed = 0; seed < climbers_.size(); ++seed)
    turns.emplace_back(urgency(seed, 0, fair), seed, 0);
  std::priority_queue queue(std::greater{}, std::move(turns));
  for (Slot& slot : slots) {
    const auto [due, seed, planned] = queue.top();
    queue.pop();
    slot.seed = seed;
    choose_move(slot, planned, random);
    slot.donor = choose_donor(seed, random);
    queue.emplace(urgency(seed, planned + slot.inputs(), fair), seed, planned + slot.inputs());
  }
}

void CornerSearch::choose_move(Slot& slot, uint32_t /*planned*/, Random& random) const {
  slot.move = chooser_.choose(climbers_[slot.seed].age, random);
}

Drawn CornerSearch::mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const {
  *slot.recipe = climbers_[slot.seed].best;
  return make_move(slot.move, climbers_[slot.donor].lent, seeds_[slot.seed].pixels, mutator, random,
                   *slot.recipe, image);
}

void CornerSearch::climb(const Slot& slot) {
  CornerClimb& climber = climbers_[slot.seed];
  if (!climber.take(slot)) return;
  const float drop = clean_margin(slot.seed) - climber.margin;
  if (drop > climber.drop) {
    climber.lent = climber.best;
    climber.drop = drop;
  }
}

void CornerSearch::learn(std::span<const Slot> slots) {
  for (const Slot& slot : slots) {
    if (slot.move == Move::kDescend) continue;
    const CornerClimb& climber = climbers_[slot.seed];
    const float before = lowest_margin(slot.seed);
    const float gain = slot.change ? (before - slot.result.margin) / typical_margin_ : 0;
    chooser_.reward(climber.age, slot.move, gain > 0 ? std::min(gain, 1.0F) : 0);
  }
  for (const Slot& slot : slots) climb(slot);
  // Only now, since a new climb must not take up the old one's other tries.
  for (const Slot& slot : slots) {
    CornerClimb& climber = climbers_[slot.seed];
    if ((slot.change && slot.result.failure) || climber.stalled > kStalledTries) climber.restart();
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
  chooser_.save_or_restore(state);
}

}  // namespace nnfuzz
