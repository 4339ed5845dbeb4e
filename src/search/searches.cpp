#include "search/searches.h"

#include "search/boundary_search.h"
#include "search/corner_search.h"
#include "search/corpus_search.h"
#include "search/frontier_search.h"
#include "search/generator_search.h"
#include "search/gradient_search.h"
#include "search/random_search.h"
#include "search/schedules.h"
#include "search/severity_search.h"

namespace nnfuzz {

std::unique_ptr<Search> make_search(std::string_view name, const SearchContext& context) {
  const auto& [settings, seeds, budgets, criteria, covered, generator] = context;
  const bool differential = settings.kind->failure == Failure::kDisagreement;
  if (name == kCorpusSearch) {
    const Schedule schedule = make_schedule(settings.search.schedule);
    if (schedule == nullptr) return nullptr;
    return std::make_unique<CorpusSearch>(seeds, settings.mutation.constraint, schedule);
  }
  if (name == kMarginSearch && differential)
    return std::make_unique<BoundarySearch>(seeds, budgets.warm_up);
  if (name == kMarginSearch) return std::make_unique<CornerSearch>(seeds);
  if (name == kGradientSearch) return std::make_unique<GradientSearch>(seeds);
  if (name == kFrontierSearch) {
    // A copy's trouble starts where a layer leaves its range, so those runs look there more.
    const bool layers = differential || needs_profile(settings.search.guides);
    return std::make_unique<FrontierSearch>(
        seeds, CoverageGoals(aims_for(settings.search.guides, layers), criteria, covered),
        differential ? 0.5
        : layers     ? 0.05
                     : 0,
        settings.search.gradients);
  }
  if (name == kHeadroomSearch) {
    return std::make_unique<FrontierSearch>(
        seeds, CoverageGoals(aims_for({}, true), criteria, covered), 1, false);
  }
  if (name == kSeveritySearch) return std::make_unique<SeveritySearch>(seeds, settings.mutation);
  if (name == kRandomSearch) return std::make_unique<RandomSearch>(seeds);
  if (name == kGeneratorSearch && generator != nullptr) {
    return std::make_unique<GeneratorSearch>(*generator, criteria.space(), covered);
  }
  return nullptr;
}

}  // namespace nnfuzz
