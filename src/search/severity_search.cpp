#include "search/severity_search.h"

#include <algorithm>
#include <queue>

namespace nnfuzz {
namespace {

constexpr int kTenth = 10;
// Findings of one condition are the easiest to act on, so a seed has this many before any pair.
constexpr uint32_t kSinglesFirst = 2;
// Bisection ends once a pass lies within this share of the failure; another condition starts there.
constexpr double kCloseEnough = 0.8;

int level_of(const Recipe& recipe) { return worst_condition(recipe)->amount; }

// Down to a tenth, which is what a reader wants to see.
int16_t rounded(double amount) {
  return static_cast<int16_t>(std::max(kTenth, static_cast<int>(amount / kTenth + 1e-6) * kTenth));
}

Recipe at_level(Recipe recipe, double level) {
  const double share = level / level_of(recipe);
  for (Step& step : recipe.steps())
    step.amount = std::min(step.amount, rounded(step.amount * share));
  return recipe;
}

bool same_scene(const Recipe& a, const Recipe& b) {
  return std::ranges::equal(a.steps(), b.steps(), [](const Step& x, const Step& y) {
    return x.transform == y.transform && x.key == y.key;
  });
}

}  // namespace

SeveritySearch::SeveritySearch(const std::vector<Seed>& seeds, const MutationSettings& settings)
    : seeds_(&seeds),
      draws_(settings),
      progress_(seeds.size()),
      records_(draws_.conditions().size()) {}

void SeveritySearch::plan(Random& /*random*/, std::span<Slot> slots) {
  // All seeds have their fair tries alike. After that an unbroken one gets twice a broken one's,
  // and one that breaks at the least severity there is gets next to none.
  const auto wait = [](const Progress& progress) {
    if (progress.broken == 0) return 1;
    return level_of(progress.best) <= kTenth ? 100 : progress.tries < kFairTries ? 1 : 2;
  };
  std::vector<std::pair<int64_t, uint32_t>> turns;
  turns.reserve(progress_.size());
  for (uint32_t seed = 0; seed < progress_.size(); ++seed) {
    turns.emplace_back(int64_t{progress_[seed].tries} * wait(progress_[seed]), seed);
  }
  std::priority_queue queue(std::greater{}, std::move(turns));
  for (Slot& slot : slots) {
    const auto [due, seed] = queue.top();
    queue.pop();
    queue.emplace(due + wait(progress_[seed]), seed);
    slot.seed = seed;
    slot.expected = (*seeds_)[seed].label();
  }
}

Step SeveritySearch::draw(const Progress& progress, int severity, Random& random) const {
  // The chance of the best draw goes with the square of a condition's share of breaks.
  size_t chosen = 0;
  double best = -1;
  for (size_t i = 0; i < records_.size(); ++i) {
    const double share = (records_[i].breaks + 1.0) / (records_[i].tries + 3.0);
    const double fresh = (progress.met >> i & 1) != 0 ? 0.05 : 1;
    const double draw = fresh * share * share / (0.02 + random.unit());
    if (draw > best) std::tie(best, chosen) = std::pair(draw, i);
  }
  return {draws_.conditions()[chosen], static_cast<int16_t>(std::min(severity, draws_.cap())), 0,
          static_cast<uint32_t>(random.next())};
}

Recipe SeveritySearch::attack(const Progress& progress, Random& random) const {
  const Step step = draw(progress, draws_.cap(), random);
  if (progress.tries < kSinglesFirst || progress.best.count == 0)
    return ConditionDraws::with({}, step);
  // Now and then afresh, since the nearest miss may be a dead end, and some conditions are not at
  // their worst at the cap.
  if (progress.tries > 2 * kFairTries && random.chance(0.3)) {
    Recipe recipe = draws_.fresh(random);
    return random.chance(0.7) ? ConditionDraws::with(recipe, step) : recipe;
  }
  Recipe kept = progress.best;
  if (kept.count == 2) kept.remove(random.below(2));
  return ConditionDraws::with(kept, step);
}

Recipe SeveritySearch::weaken(const Progress& progress, Random& random) const {
  // Where the margin would cross zero if it fell in a straight line, kept clear of both ends.
  const double crossing =
      progress.holding_margin / (progress.holding_margin - std::max(progress.margin, -1e6F) + 1e-9);
  const double share = std::clamp(crossing + 0.3 * (random.unit() - 0.5), 0.3, 0.75);
  const int level = level_of(progress.best);
  return at_level(
      progress.best,
      std::max<double>(progress.holds + kTenth, progress.holds + share * (level - progress.holds)));
}

Recipe SeveritySearch::rival(const Progress& progress, Random& random) const {
  const int level = level_of(progress.best);
  Recipe recipe = progress.best;
  const double move = random.unit();
  if (move < 0.2 && recipe.count == 2) {
    recipe.remove(random.below(2));
    return recipe;
  }
  if (move < 0.3) {
    recipe.slots[random.below(recipe.count)].key = random.next();
    return at_level(recipe, kCloseEnough * level);
  }
  const Step step = draw(progress, rounded(kCloseEnough * level), random);
  if (move < 0.7) return ConditionDraws::with({}, step);
  if (recipe.count == 2) recipe.remove(random.below(2));
  return at_level(ConditionDraws::with(recipe, step), 0.7 * level);
}

void SeveritySearch::make(Mutator& mutator, std::span<Slot> slots, Pixels images) const {
  const size_t size = images.size() / slots.size();
  for (size_t i = 0; i < slots.size(); ++i) {
    Slot& slot = slots[i];
    const Progress& progress = progress_[slot.seed];
    Random random(slot.key);
    const auto propose = [&] {
      if (progress.broken == 0) return attack(progress, random);
      const int level = level_of(progress.best);
      const bool wide = progress.holds < kCloseEnough * level && progress.holds + kTenth < level;
      return wide && random.chance(0.85) ? weaken(progress, random) : rival(progress, random);
    };
    slot.change = mutator.proposed((*seeds_)[slot.seed].pixels, propose, *slot.recipe,
                                   images.subspan(i * size, size));
  }
}

void SeveritySearch::learn(const Slot& slot) {
  Progress& progress = progress_[slot.seed];
  const Recipe& recipe = *slot.recipe;
  const bool broke = slot.result.failure.has_value();
  const float margin = slot.result.margin;
  const bool same = same_scene(recipe, progress.best);
  for (const Step& step : recipe.steps()) {
    const auto old = progress.best.steps();
    if (std::ranges::count(old, step.key, &Step::key) > 0) continue;
    const size_t index =
        std::ranges::find(draws_.conditions(), step.transform) - draws_.conditions().begin();
    progress.met |= uint64_t{1} << index;
    ++records_[index].tries;
    records_[index].breaks += broke ? 1 : 0;
  }
  if (progress.met + 1 == uint64_t{1} << records_.size()) progress.met = 0;

  if (progress.broken == 0 ? broke || margin < progress.margin
                           : broke && harshness(recipe) < harshness(progress.best)) {
    if (!same || progress.broken == 0 || progress.holds >= level_of(recipe)) {
      progress.holds = 0;
      progress.holding_margin = (*seeds_)[slot.seed].predictions.main().gap;
    }
    progress.best = recipe;
    progress.margin = margin;
    progress.broken = broke ? 1 : 0;
  } else if (!broke && same && level_of(recipe) > progress.holds) {
    progress.holds = level_of(recipe);
    progress.holding_margin = std::max(margin, 0.0F);
  }
}

void SeveritySearch::learn(std::span<const Slot> slots) {
  for (const Slot& slot : slots) {
    ++progress_[slot.seed].tries;
    if (slot.change) learn(slot);
  }
}

void SeveritySearch::save(SearchState& state) const {
  state.put("best", progress_, &Progress::best);
  state.put("margin", progress_, &Progress::margin);
  state.put("tries", progress_, &Progress::tries);
  state.put("broken", progress_, &Progress::broken);
  state.put("holds", progress_, &Progress::holds);
  state.put("holding_margin", progress_, &Progress::holding_margin);
  state.put("met", progress_, &Progress::met);
  state.put("condition_tries", records_, &Record::tries);
  state.put("condition_breaks", records_, &Record::breaks);
}

bool SeveritySearch::restore(const SearchState& state) {
  return state.get("best", progress_, &Progress::best) &&
         state.get("margin", progress_, &Progress::margin) &&
         state.get("tries", progress_, &Progress::tries) &&
         state.get("broken", progress_, &Progress::broken) &&
         state.get("holds", progress_, &Progress::holds) &&
         state.get("holding_margin", progress_, &Progress::holding_margin) &&
         state.get("met", progress_, &Progress::met) &&
         state.get("condition_tries", records_, &Record::tries) &&
         state.get("condition_breaks", records_, &Record::breaks);
}

}  // namespace nnfuzz
