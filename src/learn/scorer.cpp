#include "learn/scorer.h"

#include <algorithm>
#include "base/interrupt.h"
#include "campaign/campaign.h"
#include "campaign/rounds.h"
#include "data/order.h"
#include "model/predictor.h"
#include "setup/survey.h"
#include "transform/condition_draws.h"
#include "transform/renderer.h"

namespace nnfuzz {
namespace {

Samples spread_sample(const Samples& all, size_t count) {
  if (count >= all.size()) return all;
  Samples part{.images = {all.images.shape, {}}};
  for (const uint32_t row : spread_rows(all.size(), count, all.labels)) part.add(all, row);
  return part;
}

}  // namespace

ScoringSizes scoring_sizes(size_t test_images, double inputs, bool real) {
  constexpr size_t kMostSeeds = 1000;
  constexpr size_t kMostUnderConditions = 5000;
  // Fewer tries break too few seeds to tell models apart, and more find little else.
  constexpr size_t kFewestTries = 10;
  constexpr size_t kMostTries = 300;
  const auto part = static_cast<size_t>(std::clamp(inputs / (real ? 8 : 4), 50.0, 1e9));
  const size_t clean = std::min(test_images, part);
  const size_t searched = part * (real ? 5 : 3);
  const size_t seeds = std::min({clean, kMostSeeds, searched / kFewestTries});
  return {clean, seeds, std::min(searched, seeds * kMostTries),
          real ? std::min(clean, kMostUnderConditions) : 0};
}

Estimate rate_of(const std::string& outcomes) {
  return binomial(std::ranges::count(outcomes, '1'), outcomes.size());
}

Estimate change_between(const std::string& first, const std::string& second) {
  PairedChange change;
  for (int64_t i = 0; i < std::ssize(first); ++i)
    change.add(i, first[i] == '1', second.at(i) == '1');
  return change.estimate();
}

Conditions kept_out_conditions(const MutationSettings& mutation) {
  Conditions others = mutation.is_real() ? condition_set("all") : Conditions{};
  std::erase_if(others, [&](const Transform* one) { return mutation.range(*one).enabled(); });
  return others;
}

Scorer::Scorer(const Model& first, const Samples& test, MutationSettings mutation,
               ScoringSizes sizes, uint64_t key, WorkerPool& pool)
    : mutation_(std::move(mutation)),
      inputs_(sizes.inputs),
      key_(key),
      pool_(&pool),
      clean_(spread_sample(test, sizes.clean)) {
  // Twice as many as are wanted, since some will be wrong already.
  const Samples candidates = spread_sample(test, 2 * sizes.seeds);
  const std::string right = right_answers(first, candidates);
  Samples usable{.images = {test.images.shape, {}}};
  for (size_t row = 0; row < right.size(); ++row) {
    if (right[row] == '1') usable.add(candidates, row);
  }
  seeds_ = spread_sample(usable, sizes.seeds);

  if (!mutation_.is_real()) return;
  const Samples images = spread_sample(test, sizes.conditions);
  conditioned_["conditions"] = under(ConditionDraws(mutation_).conditions(), images);
  if (const Conditions others = kept_out_conditions(mutation_); !others.empty())
    conditioned_["kept_out"] = under(others, images);
}

// Each image under one of them, at the highest severity that training meets.
Samples Scorer::under(const Conditions& conditions, const Samples& images) const {
  Samples changed = images;
  const int severity = ConditionDraws(mutation_).cap();
  // In a random order, or a condition could fall in step with a class.
  const std::vector<uint32_t> order = stratified_order(images.labels, key_);
  std::vector<Renderer> renderers(pool_->size(), Renderer(images.images.shape));
  pool_->run(order.size(), [&](int worker, size_t i) {
    Recipe recipe{.window =
                      photo_window(images.images.span().photo(order[i]), images.images.shape)};
    recipe.add(swept_step(*conditions[i % conditions.size()], severity, key_, order[i]));
    renderers[worker].render(images.images[order[i]], recipe, changed.images[order[i]]);
  });
  return changed;
}

std::string Scorer::right_answers(const Model& model, const Samples& samples) const {
  const PredictionBatch results = ParallelPredictor(model, *pool_).predict(samples.images.span());
  std::string right;
  for (size_t i = 0; i < samples.size(); ++i)
    right += results.predicted[i] == samples.labels[i] ? '1' : '0';
  return right;
}

// The search is that of `fuzz --no-softening`. A seed that the model gets wrong as it is counts as
// broken.
std::string Scorer::broken_seeds(const Model& model) const {
  RunSettings settings{
      .shape = model.shape(),
      .classes = model.classes(),
      .mutation = mutation_,
      .search = {.names = {mutation_.is_real() ? kSeveritySearch : kMarginSearch}}};
  set_pace(model, settings);
  const Job job{{.random_seed = key_, .budget = {inputs_}}};
  const RunModels models(kMutationRun, model);
  Console silent = Console::silent();
  std::vector<Seed> seeds = screen_seeds(models, seeds_, job.request, *pool_, silent).seeds;
  std::erase_if(seeds, [](const Seed& seed) { return !seed.used; });
  std::string broken(seeds_.size(), '1');
  for (const Seed& seed : seeds) broken[seed.row] = '0';
  if (seeds.empty()) return broken;
  RunStore store = RunStore::in_memory(settings, [&](RunStore& run) {
    run.add(seeds);
    run.put_jobs({job});
  });
  Campaign campaign(store, models, {}, pool_->size());
  run_rounds(campaign, job, store, *pool_, silent);
  throw_if_interrupted();
  store.each_finding([&](const Finding& finding) { broken[finding.seed] = '1'; });
  return broken;
}

Outcomes Scorer::score(const Model& model) const {
  Outcomes outcomes = {{"clean", right_answers(model, clean_)}, {"broken", broken_seeds(model)}};
  for (const auto& [measure, samples] : conditioned_)
    outcomes[measure] = right_answers(model, samples);
  return outcomes;
}

}  // namespace nnfuzz
