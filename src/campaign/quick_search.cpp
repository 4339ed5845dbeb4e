#include "campaign/quick_search.h"

#include "base/interrupt.h"
#include "campaign/evaluator.h"
#include "campaign/pace.h"
#include "oracle/oracle.h"
#include "search/searches.h"

namespace nnfuzz {
namespace {

// Those of the images that the model gets right.
std::vector<Seed> seeds_of(const Model& model, const Samples& images, WorkerPool& pool) {
  const Results clean = ParallelRunner(model, pool).run(images.images.span());
  std::vector<Seed> seeds;
  for (uint32_t row = 0; row < images.size(); ++row) {
    const int32_t label = images.labels[row];
    if (clean.predicted[row] != label) continue;
    Seed& seed = seeds.emplace_back(Seed{.row = row, .label = label, .used = true});
    seed.opinions.all[0] = {.label = label, .gap = margin(clean.logits(row), label)};
    seed.pixels.assign(images.images[row].begin(), images.images[row].end());
  }
  return seeds;
}

}  // namespace

std::vector<bool> quick_search(const Model& model, const Samples& images,
                               const MutationSettings& mutation, size_t inputs, uint64_t key,
                               WorkerPool& pool) {
  const std::vector<Seed> seeds = seeds_of(model, images, pool);
  std::vector<bool> broken(images.size(), true);
  for (const Seed& seed : seeds) broken[seed.row] = false;
  if (seeds.empty()) return broken;

  RunSettings settings{.shape = model.shape(),
                       .mutation = mutation, .search = {.names = {mutation.is_real() ? kSeveritySearch : kMarginSearch}}};
  set_pace(model, settings);
  const RunModels models(kMutationRun, model);
  const Criteria criteria(feature_space(settings.search), {});
  const CoverageMap covered(0);
  const LayerMaxima maxima(criteria, {});
  const std::unique_ptr<Search> search = make_search(
      settings.search.names[0], {settings, seeds, model.budgets(), criteria, covered, nullptr});
  std::vector<Evaluator> evaluators;
  evaluators.reserve(pool.size());
  for (int i = 0; i < pool.size(); ++i)
    evaluators.emplace_back(settings, seeds, models, criteria, false);

  std::vector<Recipe> recipes(settings.round_limit);
  std::vector<Slot> slots(settings.round_limit);
  std::vector<Chunk> chunks(pool.size());
  for (size_t done = 0; done < inputs;) {
    throw_if_interrupted();
    const auto round = std::span(slots).first(std::min(round_size(settings, done), inputs - done));
    for (size_t i = 0; i < round.size(); ++i)
      round[i] = {.key = split_key(key, done, i), .recipe = &recipes[i]};
    Random random(split_key(key, done));
    search->plan(random, round);
    pool.run((round.size() + settings.chunk - 1) / settings.chunk, [&](int worker, size_t index) {
      const auto rest = round.subspan(index * settings.chunk);
      chunks[worker].search = search.get();
      chunks[worker].slots = rest.first(std::min(settings.chunk, rest.size()));
      evaluators[worker].evaluate(chunks[worker], covered, maxima);
    });
    for (const Slot& slot : round) {
      if (!slot.change || !slot.verdict.failure) continue;
      broken[seeds[slot.seed].row] = true;
      search->seed_broke(slot.seed);
    }
    search->learn(round);
    done += round.size();
  }
  return broken;
}

}  // namespace nnfuzz
