#include <gtest/gtest.h>

#include <map>
#include <set>

#include "search/boundary_search.h"
#include "search/corner_search.h"
#include "search/corpus_search.h"
#include "search/gradient_search.h"
#include "search/schedules.h"
#include "search/softener.h"

namespace nnfuzz {
namespace {

std::vector<Seed> blank_seeds(size_t count) {
  Seed seed{.used = true, .pixels = std::vector<uint8_t>(100)};
  seed.predictions.all[0].gap = 5;
  return {count, seed};
}

std::map<uint32_t, int> tries_by_seed(Search& search, size_t slots, int rounds) {
  Random random(3);
  std::vector<Slot> round(slots);
  std::map<uint32_t, int> tries;
  for (int n = 0; n < rounds; ++n) {
    search.plan(random, round);
    for (const Slot& slot : round) ++tries[slot.seed];
  }
  return tries;
}

TEST(DeepHunter, PriorityFallsToItsFloor) {
  EXPECT_EQ(priority(0), 1);
  EXPECT_EQ(priority(5), 0.75);
  EXPECT_EQ(priority(19), 0.5);
}

TEST(DeepHunter, SharesMutationsOutByPotential) {
  const std::vector<Seed> seeds = blank_seeds(2);
  CorpusSearch search(seeds, {}, make_schedule("deephunter"));
  search.add_parent(0, {}, 0);
  search.add_parent(1, {}, 51 * 100 * 2 / 3);
  EXPECT_EQ(tries_by_seed(search, 40, 1), (std::map<uint32_t, int>{{0, 30}, {1, 10}}));
}

TEST(DeepHunter, GivesEverySeedATurnFirst) {
  const std::vector<Seed> seeds = blank_seeds(50);
  CorpusSearch search(seeds, {}, make_schedule("deephunter"));
  for (uint32_t seed = 0; seed < 50; ++seed) search.add_parent(seed, {}, 0);
  EXPECT_EQ(tries_by_seed(search, 100, 10).size(), 50U);
}

TEST(MarginSearch, SpendsItsBudgetOnUnbrokenSeeds) {
  const std::vector<Seed> seeds = blank_seeds(20);
  CornerSearch search(seeds);
  for (uint32_t seed = 0; seed < 15; ++seed) search.seed_broke(seed);
  const auto tries = tries_by_seed(search, 100, 1);
  EXPECT_EQ(tries.size(), 5U);
  EXPECT_EQ(tries.begin()->first, 15U);
}

TEST(MarginSearch, GivesAFewTriesToTheWeakestSeeds) {
  std::vector<Seed> seeds = blank_seeds(30);
  for (size_t i = 20; i < 30; ++i) seeds[i].predictions.all[0].gap = 1;
  CornerSearch search(seeds);
  const auto tries = tries_by_seed(search, 10, 1);
  EXPECT_EQ(tries.size(), 10U);
  EXPECT_EQ(tries.begin()->first, 20U);
}

TEST(GradientSearch, TriesEachCornerOfTheWarpsOnce) {
  const std::vector<Seed> seeds = blank_seeds(1);
  GradientSearch search(seeds);
  Mutator mutator({10, 10, 1}, default_mutation({.shape = {10, 10, 1}}));
  Random random(3);
  Recipe recipe;
  std::vector<uint8_t> image(100);
  std::set<std::string> warps;
  for (int tried = 0; tried < 10;) {
    Slot slot{.recipe = &recipe, .result = {.margin = 4}};
    search.plan(random, {&slot, 1});
    slot.change = search.mutate(mutator, slot, random, image);
    search.learn({&slot, 1});
    if (slot.move != Move::kFlipWarp) continue;
    warps.insert(recipe.slots[0].transform->describe(recipe.slots[0]));
    ++tried;
  }
  EXPECT_EQ(warps.size(), 10U);
}

TEST(GradientSearch, GivesAHopelessSeedItsFairTriesLate) {
  std::vector<Seed> seeds = blank_seeds(10);
  seeds[9].predictions.all[0].gap = 500;
  GradientSearch search(seeds);
  Random random(3);
  Recipe recipe;
  std::vector<uint32_t> turns;  // the tries that all seeds had had, at each of its own
  for (uint32_t tries = 0; tries < 300;) {
    Slot slot{.recipe = &recipe};
    search.plan(random, {&slot, 1});
    slot.result.margin = seeds[slot.seed].predictions.main().gap;
    search.learn({&slot, 1});
    if (slot.seed == 9) turns.push_back(tries);
    tries += slot.mutants();
  }
  ASSERT_FALSE(turns.empty());
  EXPECT_GE(turns.front(), 100U);
  EXPECT_LT(turns.back(), 120U);
}

TEST(GradientSearch, DoesNotGoOnWithADescentThatFailed) {
  const std::vector<Seed> seeds = blank_seeds(1);
  GradientSearch search(seeds);
  Random random(3);
  Recipe recipe;
  Slot slot{.recipe = &recipe, .result = {.failure = FindingKind{}, .margin = -1}};
  search.plan(random, {&slot, 1});
  ASSERT_EQ(slot.move, Move::kDescend);
  search.learn({&slot, 1});
  search.plan(random, {&slot, 1});
  EXPECT_NE(slot.move, Move::kDescend);
}

Finding finding_of_size(double size) {
  Finding finding{.rank = size * size * 100};
  finding.recipe.add({find_transform("brightness"), 9});
  return finding;
}

TEST(Softener, TakesOverOnlyTheTriesOfBrokenSeedsAndAFifthAtMost) {
  const std::vector<Seed> seeds = blank_seeds(10);
  Softener softener(seeds, false);
  for (uint32_t seed = 0; seed < 5; ++seed) softener.found(seed, finding_of_size(20));
  std::vector<Slot> slots(100);
  for (uint32_t i = 0; i < slots.size(); ++i) slots[i].seed = i % 10;
  softener.claim(slots);
  EXPECT_EQ(std::ranges::count(slots, true, &Slot::softens), 20);
  for (const Slot& slot : slots) EXPECT_TRUE(!slot.softens || slot.seed < 5);
}

TEST(Softener, KeepsAHarsherFailureOnlyIfItIsNotFinite) {
  const std::vector<Seed> seeds = blank_seeds(1);
  Softener softener(seeds, false);
  softener.found(0, finding_of_size(10));
  const auto keeps = [&](double size, FindingKind kind) {
    return softener.is_worth_keeping({.result = {.failure = kind}, .size = size});
  };
  EXPECT_TRUE(keeps(9, FindingKind::kMisclassified));
  EXPECT_FALSE(keeps(11, FindingKind::kMisclassified));
  EXPECT_TRUE(keeps(11, FindingKind::kNonFinite));
}

TEST(Softener, PlansNothingInAShortRunAndThenTheHarshestFirst) {
  const std::vector<Seed> seeds = blank_seeds(10);
  Softener softener(seeds, false);
  softener.found(2, finding_of_size(10));
  softener.found(7, finding_of_size(40));
  std::vector<Slot> slots(21);
  EXPECT_EQ(softener.plan(slots, 50), 0U);
  EXPECT_EQ(softener.plan(slots, 100'000), 9U);
  EXPECT_EQ(slots[0].seed, 7U);
}

TEST(BoundarySearch, StartsWithTheWeakestOfManySeeds) {
  std::vector<Seed> seeds = blank_seeds(3000);
  for (size_t i = 2000; i < 3000; ++i) seeds[i].predictions.all[0].gap = 1;
  BoundarySearch search(seeds, 30);
  auto tries = tries_by_seed(search, 20'000, 1);
  EXPECT_EQ(tries[2000], 15);
  EXPECT_EQ(tries[0], 5);
  EXPECT_EQ(tries[1999], 0);
}

}  // namespace
}  // namespace nnfuzz
