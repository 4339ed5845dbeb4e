#include "triage/triage.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "store/showcase.h"
#include "triage/blame.h"
#include "triage/minimize.h"

namespace nnfuzz {
namespace {

void minimize_showcase(RunStore& store, const SeedIndex& seeds, const RunModels& models,
                       WorkerPool& pool, Console& console) {
  const size_t others = models.others.size();
  std::vector<Finding> wanted = showcase(store);
  wanted.resize(std::min(wanted.size(), (models.main.budgets().minimized + others) / (1 + others)));
  const MinimizedFindings known = store.minimized();
  std::erase_if(wanted, [&](const Finding& finding) {
    return finding.seed == kNoSeed || known.contains(finding.hash);
  });
  std::vector<Finding> milder = wanted;
  minimize(milder, seeds, models, pool, console);
  MinimizedFindings added;
  for (size_t i = 0; i < wanted.size(); ++i) added[wanted[i].hash] = std::move(milder[i]);
  store.writing(console, [&] { store.add(added); });
}

}  // namespace

void triage(RunStore& store, const RunModels& models, WorkerPool& pool, Console& console) try {
  // A sweep has its findings at the severities that were asked for, and blames no layer.
  if (store.settings().kind->swept) return;
  throw_if_interrupted();
  const SeedIndex seeds(store);
  if (!models.others.empty()) {
    std::vector<Blame> blame = blame_others(seeds, models);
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
  minimize_showcase(store, seeds, models, pool, console);
} catch (const Interrupted&) {
  console.note("Findings are left as found; `nnfuzz resume` minimises them");
}

}  // namespace nnfuzz
