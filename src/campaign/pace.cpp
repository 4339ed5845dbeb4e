// Sizes the rounds to a model's cost; see rounds.h.
#include <algorithm>

#include "campaign/rounds.h"
#include "record/search_state.h"

namespace nnfuzz {

void set_pace(const Model& model, RunSettings& settings) {
  const Budgets& budgets = model.budgets();
  const bool cuda = model.spec().device.cuda;
  settings.chunk = model.good_batch();
  settings.round_limit = cuda ? budgets.cuda_round : budgets.cpu_round;
  if (settings.search.climbs() || settings.search.has(kFrontierSearch)) {
    settings.round_limit =
        std::min(settings.round_limit, cuda ? 4 * settings.chunk : budgets.climbing_round);
  }
  if (settings.search.gradients) {
    // LibTorch repacks the weights for every pass, so it needs a few images to share that.
    settings.chunk = std::max<size_t>(settings.chunk, 4);
    settings.round_limit =
        std::max<size_t>(cuda ? 4 * settings.chunk : budgets.climbing_round, 100);
  }
  if (settings.search.has(kGeneratorSearch)) {
    settings.chunk = std::min<size_t>(settings.chunk, cuda ? 100 : 10);
    settings.round_limit = std::min<size_t>(settings.round_limit, 500);
  }
}

size_t round_size(const RunSettings& settings, uint64_t inputs_so_far) {
  struct Rung {
    uint64_t until;
    size_t mutants;
    size_t generated;  // fewer: the generator aims again after every round
  };
  constexpr Rung kLadder[] = {{100, 10, 1},           {1000, 100, 10},
                              {10'000, 500, 100},     {100'000, 1000, 500},
                              {1'000'000, 5000, 500}, {UINT64_MAX, 10'000, 500}};
  const Rung& rung =
      *std::ranges::find_if(kLadder, [&](auto& r) { return inputs_so_far < r.until; });
  size_t size = std::min(settings.search.has(kGeneratorSearch) ? rung.generated : rung.mutants,
                         settings.round_limit);
  // At first the corners need quick feedback more than many cores: on LeNet-5, rounds of 200 break
  // 6% more seeds in 100,000 inputs than rounds of 1,000.
  if (settings.search.has(kMarginSearch) && settings.against.empty() && inputs_so_far < 100'000)
    size = std::min(size, settings.chunk > 50 ? 4 * settings.chunk : 200);
  // A descent takes several inputs.
  if (settings.search.gradients) size = std::max<size_t>(size, 50);
  // A short round makes up for rejected mutants.
  return size - inputs_so_far % size;
}

}  // namespace nnfuzz
