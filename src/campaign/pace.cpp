#include "campaign/pace.h"

#include <algorithm>

namespace nnfuzz {

void set_pace(const Model& model, RunSettings& settings) {
  // Enough chunks for dozens of cores, yet a second or two on one.
  constexpr size_t kCpuRound[] = {5000, 500, 50};
  constexpr size_t kCudaRound[] = {10000, 5000, 1000};
  constexpr double kLightCost = 1e9;
  const bool cuda = model.spec().device.cuda;
  settings.chunk = model.good_batch();
  settings.round_limit = cuda ? kCudaRound[model.size_class()] : kCpuRound[model.size_class()];
  // A climb takes one step a round, so longer rounds would waste its tries.
  if (settings.margin) {
    settings.round_limit = std::min<size_t>(settings.round_limit, cuda ? 4 * settings.chunk : 1000);
  } else if (model.cost() < kLightCost) {
    // Workers idle at a round's end, which a light ImageNet model would reach too often.
    settings.round_limit = std::max<size_t>(settings.round_limit, 250);
  }
  if (settings.generated()) {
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
  return std::min(settings.generated() ? rung.generated : rung.mutants, settings.round_limit);
}

uint32_t warm_up_tries(const Model& model) {
  // A large model's whole budget may be a few dozen tries a seed.
  constexpr uint32_t kTries[] = {30, 10, 5};
  return kTries[model.size_class()];
}

size_t sample_size(const Model& model, const RunSettings& settings, const Budget& budget) {
  constexpr size_t kFull[] = {20'000, 4000, 200};
  const size_t full = kFull[model.size_class()];
  // With no second model it only informs the report, and should not outlast the search.
  if (!settings.against.empty()) return full;
  return std::min<size_t>(full / 4, budget.runs.value_or(UINT64_MAX) / 10);
}

}  // namespace nnfuzz
