#include "search/corner_search.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <queue>
#include <tuple>

namespace nnfuzz {
namespace {
float K(const char* n, float d) {
  const char* v = getenv(n);
  return v ? atof(v) : d;
}
const float kC = K("KC", 0.2F), kSame = K("KSAME", 0.7F), kTour = K("KTOUR", 4),
            kPat = K("KPAT", 150), kCrowd = K("KCROWD", 0.3F), kEase = K("KEASE", 7),
            kFine = K("KFINE", 0.1F);

// Within a tenth, and the same on every platform.
float rough_log2(uint32_t count) {
  const int whole = std::bit_width(count) - 1;
  return static_cast<float>(whole - 1) +
         static_cast<float>(count) / static_cast<float>(1U << whole);
}

}  // namespace

CornerSearch::CornerSearch(const std::vector<Seed>& seeds)
    : seeds_(&seeds), climbers_(seeds.size()), by_margin_(seeds.size()) {
  std::iota(by_margin_.begin(), by_margin_.end(), 0);
  for (const uint32_t seed : by_margin_) by_label_[seeds[seed].label].push_back(seed);
  std::ranges::stable_sort(by_margin_, {}, [&](uint32_t seed) { return clean_margin(seed); });
  if (const float median = clean_margin(by_margin_[seeds.size() / 2]); median > 0)
    typical_margin_ = median;
}

float CornerSearch::urgency(uint32_t seed, uint32_t planned) const {
  constexpr float kTier = 1000;
  const Climber& climber = climbers_[seed];
  const uint32_t tries = climber.tries + planned;
  const float crowding = kCrowd * static_cast<float>(planned);
  if (climber.easing()) return planned == 0 ? kEase : 3 * kTier;
  if (climber.broken) return kTier + rough_log2(tries + 1);
  const float nearness = std::min({climber.margin, clean_margin(seed)}) / typical_margin_;
  const float cost = std::min(nearness / kC + rough_log2(tries + 1) + crowding, kTier / 2);
  return tries < kFairTries ? cost + 10.F * planned - kTier
         : planned >= 20    ? cost + 2 * kTier
                            : cost;
}

uint32_t CornerSearch::choose_donor(uint32_t seed, Random& random) const {
  const std::vector<uint32_t>& kin = by_label_.at((*seeds_)[seed].label);
  const std::vector<uint32_t>& among = kin.size() >= 10 && random.chance(kSame) ? kin : by_margin_;
  uint32_t best = seed;
  for (int met = 0, drawn = 0; met < kTour && drawn < 8 * kTour; ++drawn) {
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
    slot.expected = (*seeds_)[seed].label;
    slot.choice = climbers_[seed].easing() ? UINT32_MAX : climbers_[seed].age;
    slot.move = chooser_.choose(slot.choice, random);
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
    if (climber.easing()) {
      for (Step& step : slot.recipe->steps()) {
        if (!is_warp(step))
          step.amount =
              static_cast<int16_t>(step.amount * (climber.passes_at + 2 * climber.fails_at) / 3);
      }
      slot.change =
          mutator.fitted((*seeds_)[slot.seed].pixels, *slot.recipe, images.subspan(i * size, size));
      continue;
    }
    slot.change = make_move(slot.move, climbers_[slot.donor].lent, (*seeds_)[slot.seed].pixels,
                            mutator, random, *slot.recipe, images.subspan(i * size, size));
  }
}

void CornerSearch::climb(const Slot& slot) {
  Climber& climber = climbers_[slot.seed];
  const float margin = slot.change ? slot.verdict.margin : INFINITY;
  ++climber.age;
  climber.stalled = margin < climber.margin ? 0 : climber.stalled + 1;
  // Taking equals too lets a climb cross the flat ground that saturated scores make.
  if (!slot.change || margin > climber.margin) return;
  climber.best = *slot.recipe;
  climber.margin = margin;
  if (const float drop = clean_margin(slot.seed) - margin; drop > climber.drop) {
    climber.lent = climber.best;
    climber.drop = drop;
  }
}

void CornerSearch::ease(const Slot& slot) {
  Climber& climber = climbers_[slot.seed];
  if (!climber.easing()) return;
  (slot.change && slot.verdict.failure ? climber.fails_at : climber.passes_at) =
      (climber.passes_at + 2 * climber.fails_at) / 3;
  if (climber.fails_at - climber.passes_at < kFine) climber.restart();
}

void CornerSearch::learn(std::span<const Slot> slots) {
  for (const Slot& slot : slots) {
    if (slot.choice == UINT32_MAX) continue;
    const float before = std::min(climbers_[slot.seed].margin, clean_margin(slot.seed));
    const float gain = slot.change ? (before - slot.verdict.margin) / typical_margin_ : 0;
    chooser_.reward(slot.choice, slot.move, gain > 0 ? std::min(gain, 1.0F) : 0);
  }
  for (const Slot& slot : slots) {
    ++climbers_[slot.seed].tries;
    slot.choice == UINT32_MAX ? ease(slot) : climb(slot);
  }
  // Only now, so that a restarted climb does not take up the old one's other tries of this round.
  for (const Slot& slot : slots) {
    Climber& climber = climbers_[slot.seed];
    if (slot.choice == UINT32_MAX) continue;
    if (slot.change && slot.verdict.failure) {
      climber.fails_at = 1;
    } else if (climber.stalled > kPat && !climber.easing()) {
      climber.restart();
    }
  }
  if (getenv("KDBG") && climbers_[by_margin_[300 % by_margin_.size()]].tries > 0) {
    static int n;
    if (++n % atoi(getenv("KDBG")) == 0) {
      SearchState st;
      chooser_.save(st);
      std::vector<float> g(60);
      st.get("move_gain", g, std::identity());
      for (int i = 0; i < 60; ++i) fprintf(stderr, "%6.1f%c", 1000 * g[i], i % 10 == 9 ? 10 : 32);
      fputs("\n", stderr);
    }
  }
}

void CornerSearch::save(SearchState& state) const {
  state.put("best", climbers_, &Climber::best);
  state.put("margin", climbers_, &Climber::margin);
  state.put("tries", climbers_, &Climber::tries);
  state.put("age", climbers_, &Climber::age);
  state.put("stalled", climbers_, &Climber::stalled);
  state.put("lent", climbers_, &Climber::lent);
  state.put("drop", climbers_, &Climber::drop);
  state.put("passes_at", climbers_, &Climber::passes_at);
  state.put("fails_at", climbers_, &Climber::fails_at);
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
         state.get("passes_at", climbers_, &Climber::passes_at) &&
         state.get("fails_at", climbers_, &Climber::fails_at) && chooser_.restore(state);
}

}  // namespace nnfuzz
