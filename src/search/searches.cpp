#include "search/searches.h"

#include "search/corpus_search.h"
#include "search/generator_search.h"
#include "search/margin_search.h"
#include "search/random_search.h"
#include "search/severity_search.h"

namespace nnfuzz {

std::unique_ptr<Search> make_search(std::string_view name, const SearchContext& context) {
  const auto& [settings, seeds, budgets, criteria, covered, generator] = context;
  if (name == kCorpusSearch) {
    return std::make_unique<CorpusSearch>(seeds, settings.mutation.constraint);
  }
  if (name == kMarginSearch) {
    return std::make_unique<MarginSearch>(seeds, settings.kind->failure, budgets.warm_up);
  }
  if (name == kSeveritySearch) return std::make_unique<SeveritySearch>(seeds, settings.mutation);
  if (name == kRandomSearch) return std::make_unique<RandomSearch>(seeds);
  if (name == kGeneratorSearch && generator != nullptr) {
    return std::make_unique<GeneratorSearch>(*generator, criteria.space(), covered);
  }
  return nullptr;
}

}  // namespace nnfuzz
