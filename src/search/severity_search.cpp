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
    : SeedSearch(seeds),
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

Drawn SeveritySearch::mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const {
  const Progress& progress = progress_[slot.seed];
  const auto propose = [&] {
    if (progress.broken == 0) return attack(progress, random);
    const int level = level_of(progress.best);
    const bool wide = progress.holds < kCloseEnough * level && progress.holds + kTenth < level;
    return wide && random.chance(0.85) ? weaken(progress, random) : rival(progress, random);
  };
  return mutator.proposed(seeds_[slot.seed].pixels, propose, *slot.recipe, image);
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
      progress.holding_margin = seeds_[slot.seed].predictions.main().gap;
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

void SeveritySearch::save_or_restore(SearchState& state) {
  state.column("best", progress_, &Progress::best);
  state.column("margin", progress_, &Progress::margin);
  state.column("tries", progress_, &Progress::tries);
  state.column("broken", progress_, &Progress::broken);
  state.column("holds", progress_, &Progress::holds);
  state.column("holding_margin", progress_, &Progress::holding_margin);
  state.column("met", progress_, &Progress::met);
  state.column("condition_tries", records_, &Record::tries);
  state.column("condition_breaks", records_, &Record::breaks);
}

}  // namespace nnfuzz
