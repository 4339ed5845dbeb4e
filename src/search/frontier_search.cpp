#include "search/frontier_search.h"

#include <algorithm>
#include <map>
#include <queue>

namespace nnfuzz {

// Random corners come first, this many a seed, and then keep a share of every round.
constexpr size_t kFirstTries = 2;
constexpr double kExploring = 0.1;
constexpr uint32_t kTriesATurn = 5;  // changes to one champion
// A doubling of a goal's tries weighs as much as this distance.
constexpr float kTriesWeight = 0.05F;
// How often a champion's recipe is put on another seed, and how often that has the same class.
constexpr double kOtherSeed = 0.1;
constexpr double kSameClass = 0.7;
// Descents soon find what they can, so after this many tries only half of the turns have one.
constexpr double kDescentTries = 15;
constexpr uint32_t kNoTarget = UINT32_MAX;

FrontierSearch::FrontierSearch(const std::vector<Seed>& seeds, CoverageGoals goals,
                               double layer_share, bool descends)
    : SeedSearch(seeds),
      goals_(std::move(goals)),
      layer_share_(layer_share),
      descends_(descends),
      climbs_(goals_.size()) {}

std::vector<uint32_t> FrontierSearch::nearest(bool of_layers, size_t turns) const {
  float largest = 0;
  std::vector<std::tuple<float, uint32_t, uint32_t>> open;  // urgency, goal and tries
  for (const CoverageGoals::Group& group : goals_.groups()) {
    if ((group.aim >= Aim::kHighest) != of_layers) continue;
    for (uint32_t goal = group.first; goal < group.first + group.count; ++goal) {
      const auto distance = goals_.distance(group, goal);
      if (!distance) continue;
      const uint32_t tries = climbs_[goal].tries + kTriesATurn;
      open.emplace_back(*distance + kTriesWeight * rough_log2(tries), goal, tries);
      largest = std::max(largest, goals_.values()[goal]);
    }
  }
  // The layer with the largest values is the first to overflow, so it has eight times the tries.
  for (auto& [urgency, goal, tries] : open) {
    if (of_layers) urgency -= 3 * kTriesWeight * goals_.values()[goal] / largest;
  }
  std::priority_queue queue(std::greater{}, std::move(open));
  std::vector<uint32_t> chosen;
  while (chosen.size() < turns && !queue.empty()) {
    const auto [urgency, goal, tries] = queue.top();
    queue.pop();
    chosen.push_back(goal);
    queue.emplace(
        urgency + kTriesWeight * (rough_log2(tries + kTriesATurn) - rough_log2(tries) + 0.5F), goal,
        tries + kTriesATurn);
  }
  return chosen;
}

std::vector<uint32_t> FrontierSearch::choose_goals(size_t turns, Random& random) const {
  const auto for_layers =
      static_cast<size_t>(layer_share_ * static_cast<double>(turns) + random.unit());
  std::vector<uint32_t> chosen = nearest(false, turns - for_layers);
  for (const uint32_t goal : nearest(true, turns - chosen.size())) chosen.push_back(goal);
  return chosen;
}

uint32_t FrontierSearch::other_seed(uint32_t seed, Random& random) const {
  constexpr int kMostDraws = 30;
  uint32_t other = random.below(seeds_.size());
  for (int left = random.chance(kSameClass) ? kMostDraws : 0;
       left > 0 && seeds_[other].label() != seeds_[seed].label(); --left) {
    other = random.below(seeds_.size());
  }
  return other;
}

void FrontierSearch::aim(Slot& slot, bool first, std::span<const uint32_t> chosen,
                         Random& random) const {
  const GoalClimb& climb = climbs_[slot.choice];
  slot.seed = climb.champion->seed;
  slot.move = chooser_.choose(climb.tries + 1, random);
  slot.donor = chosen[random.below(chosen.size())];
  if (random.chance(kOtherSeed)) {
    slot.seed = other_seed(slot.seed, random);
    slot.move = Move::kBorrow;
    slot.donor = slot.choice;
  } else if (const auto drive = goals_.drive(slot.choice);
             drive && descends_ && first &&
             random.chance(kDescentTries / (kDescentTries + climb.tries))) {
    slot.move = Move::kDescend;
    slot.donor = slot.choice;
    slot.passes = 1;
    slot.stride = 0.5F * static_cast<float>(1 << random.below(3));
    slot.objective = {.neuron = drive->neuron, .sign = drive->up ? -1.0F : 1.0F};
  }
}

void FrontierSearch::plan(Random& random, std::span<Slot> slots) {
  goals_.refresh();
  size_t turns = 0;
  if (explored_[0] >= kFirstTries * seeds_.size())
    turns = static_cast<size_t>((1 - kExploring) * static_cast<double>(slots.size()) / kTriesATurn +
                                random.unit());
  const std::vector<uint32_t> chosen = choose_goals(turns, random);
  size_t spent = 0;
  for (Slot& slot : slots) {
    if (spent >= slots.size()) break;
    if (const size_t turn = spent / kTriesATurn; turn < chosen.size()) {
      slot.choice = chosen[turn];
      aim(slot, spent % kTriesATurn == 0, chosen, random);
    } else {
      slot.choice = kNoTarget;
      // The stride is prime, and so visits each seed in turn.
      slot.seed = explored_[0]++ * 2'654'435'761 % seeds_.size();
    }
    spent += slot.inputs();
  }
}

Drawn FrontierSearch::mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const {
  slot.approaches.clear();
  const bool aimed = slot.choice != kNoTarget;
  const Champion* own = aimed ? climbs_[slot.choice].champion.get() : nullptr;
  *slot.recipe = aimed && own->seed == slot.seed ? own->recipe : Recipe{};
  return make_move(aimed ? slot.move : Move::kCorner,
                   aimed ? climbs_[slot.donor].champion->recipe : Recipe{},
                   seeds_[slot.seed].pixels, mutator, random, *slot.recipe, image);
}

void FrontierSearch::watch(Slot& slot, std::span<const float> neurons) const {
  goals_.find_approaches(neurons, slot.result.passes, slot.approaches);
}

void FrontierSearch::learn(std::span<const Slot> slots) {
  for (const Slot& slot : slots) {
    std::shared_ptr<const Champion> champion;
    float gained = 0;
    for (const Approach& approach : slot.approaches) {
      const float gain = goals_.take(approach);
      if (!(gain > 0)) continue;
      if (!champion) champion = std::make_shared<Champion>(slot.seed, *slot.recipe);
      climbs_[approach.goal].champion = champion;
      gained += std::min(gain, 0.05F);  // a goal's first approach is an endless gain
    }
    if (slot.choice == kNoTarget) continue;
    const uint32_t tries = climbs_[slot.choice].tries += slot.inputs();
    if (slot.donor != slot.choice) chooser_.reward(tries, slot.move, std::min(gained, 0.1F));
  }
}

// Each champion is stored once, and each goal has its place among them.
void FrontierSearch::save_or_restore(SearchState& state) {
  std::vector<Champion> distinct(state.rows("seed"));
  std::map<const Champion*, uint32_t> known{{nullptr, kNoTarget}};
  std::vector<uint32_t> places;
  for (const GoalClimb& climb : climbs_) {
    const auto [place, added] = known.emplace(climb.champion.get(), distinct.size());
    if (added) distinct.push_back(*climb.champion);
    places.push_back(place->second);
  }
  state.column("champion", places);
  state.column("seed", distinct, &Champion::seed);
  state.column("recipe", distinct, &Champion::recipe);
  state.column("tries", climbs_, &GoalClimb::tries);
  state.column("value", goals_.values());
  state.column("explored", explored_);
  chooser_.save_or_restore(state);
  if (!state.fills()) return;

  std::vector<std::shared_ptr<const Champion>> shared;
  for (const Champion& champion : distinct) {
    state.expect(champion.seed < seeds_.size());
    shared.push_back(std::make_shared<Champion>(champion));
  }
  for (size_t i = 0; i < climbs_.size(); ++i) {
    if (places[i] < shared.size()) climbs_[i].champion = shared[places[i]];
    state.expect(climbs_[i].champion || !std::isfinite(goals_.values()[i]));
  }
}

}  // namespace nnfuzz
