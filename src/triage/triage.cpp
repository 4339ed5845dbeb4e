#include "triage/triage.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "store/showcase.h"
#include "triage/blame.h"
#include "triage/minimize.h"

namespace nnfuzz {
namespace {

// The inputs that triage may run: an eighth of the search's, or a second's worth if that is more.
size_t allowance(const RunStore& store, const RunModels& models) {
  constexpr double kMultiplyAddsASecond = 5e10;
  const double cost =
      models.main.cost().multiply_adds * static_cast<double>(1 + models.others.size());
  return std::max<size_t>(inputs_of(store.jobs()) / 8,
                          static_cast<size_t>(kMultiplyAddsASecond / (cost + 1)));
}

void minimize_showcase(RunStore& store, const SeedIndex& seeds, const RunModels& models,
                       WorkerPool& pool, Console& console, const Deadline& deadline) {
  constexpr size_t kFewestTries = 4;
  const size_t inputs = allowance(store, models);
  std::vector<Finding> wanted = showcase(store);
  wanted.resize(
      std::min({wanted.size(), models.main.budgets().minimized, 1 + inputs / kFewestTries}));
  const size_t tries = std::max(inputs / std::max<size_t>(wanted.size(), 1), kFewestTries);
  const MinimizedFindings known = store.minimized();
  std::erase_if(wanted, [&](const Finding& finding) {
    return finding.seed == kNoSeed || known.contains(finding.hash);
  });
  std::vector<Finding> milder = wanted;
  const size_t done = minimize(milder, seeds, models, pool, console,
                               {tries < kTriesToMinimize ? tries : SIZE_MAX, deadline});
  MinimizedFindings added;
  for (size_t i = 0; i < done; ++i) added[wanted[i].hash] = std::move(milder[i]);
  store.writing(console, [&] { store.add(added); });
  if (done < wanted.size()) {
    console.note(fmt::format("There was time to minimise {} of {}; `nnfuzz resume` does the rest",
                             done, counted(wanted.size(), "finding")));
  }
}

}  // namespace

void triage(RunStore& store, const RunModels& models, WorkerPool& pool, Console& console,
            const Deadline& deadline) try {
  // A sweep has its findings at the severities that were asked for, and blames no layer.
  if (store.settings().kind->swept) return;
  throw_if_interrupted();
  const SeedIndex seeds(store);
  if (!models.others.empty()) {
    std::vector<Blame> blame = blame_others(seeds, models, pool, deadline);
    const std::vector<Blame> earlier = store.blame();
    while (blame.size() < earlier.size()) blame.push_back(earlier[blame.size()]);
    if (blame.size() < models.others.size()) {
      console.note(fmt::format("There was no time to blame layers of {}; `nnfuzz resume` does that",
                               models.others[blame.size()].name()));
    }
    const bool any =
        std::ranges::any_of(blame, [](const Blame& one) { return !one.layers.empty(); });
    if (const auto named = any ? with_named_nodes(models.main) : std::nullopt) {
      named->save(store.folder().named_model());
      for (Blame& one : blame) one.renamed = true;
    }
    store.writing(console, [&] { store.put_blame(blame); });
  }
  if (const std::string overflow = main_overflow(seeds, models); !overflow.empty()) {
    store.writing(console, [&] { store.put(stored::kOverflow, overflow); });
  }
  if (Headroom headroom = store.headroom(); !headroom.empty() && store.settings().kind->seeded) {
    measure_peaks(headroom, seeds, models.plain, allowance(store, models) / 20, pool, deadline);
    store.writing(console, [&] { store.put(stored::kHeadroom, encode_headroom(headroom)); });
  }
  minimize_showcase(store, seeds, models, pool, console, deadline);
} catch (const Interrupted&) {
  console.note("Findings are left as found; `nnfuzz resume` minimises them");
}

}  // namespace nnfuzz
