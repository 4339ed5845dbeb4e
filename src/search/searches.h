// The table of searches.
#pragma once

#include <memory>

#include "coverage/criteria.h"
#include "generator/generator.h"
#include "record/settings.h"
#include "search/search.h"

namespace nnfuzz {

// What a search may look at. All of it outlives the search.
struct SearchContext {
  const RunSettings& settings;
  const std::vector<Seed>& seeds;  // those in use
  const Budgets& budgets;
  const Criteria& criteria;
  const CoverageMap& covered;
  const Generator* generator;  // null unless the run has one
};

// Null for a name that this release does not know.
std::unique_ptr<Search> make_search(std::string_view name, const SearchContext& context);

}  // namespace nnfuzz
