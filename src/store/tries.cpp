#include "store/tries.h"

#include <algorithm>

#include "base/bytes.h"
#include "record/search_state.h"

namespace nnfuzz {
namespace {

SeedTries infer_tries(const RunStore& store) {
  // The inputs for each seed by which format 1's searches had come to all of them.
  constexpr uint64_t kEnough = 40;
  constexpr uint64_t kEnoughToAdmitAll = 250;  // margin search took 1,000 seeds at first
  std::vector<Seed> seeds = store.seeds(false);
  std::erase_if(seeds, [](const Seed& seed) { return !seed.used; });
  const uint64_t inputs = inputs_of(store.jobs());
  const bool held_back = store.settings().search.has(kMarginSearch) && seeds.size() > 1000;
  const bool all = inputs >= seeds.size() * (held_back ? kEnoughToAdmitAll : kEnough);

  std::vector<uint32_t> climbs(seeds.size());
  std::string turns(seeds.size(), 0);  // the corpus starts with the seeds
  SearchState(store.get(stored::search(kMarginSearch))).column("tries", climbs);
  SearchState(store.get(stored::search(kCorpusSearch))).column("times_fuzzed", turns);
  SeedTries tries;
  for (size_t i = 0; i < seeds.size(); ++i) {
    tries[seeds[i].row] = all || turns[i] > 0 ? kFairTries : std::min(climbs[i], kFairTries);
  }
  return tries;
}

}  // namespace

SeedTries seed_tries(const RunStore& store) {
  const std::string stored = store.get(stored::kTries);
  if (stored.empty() && !store.settings().kind->swept) return infer_tries(store);
  SeedTries tries;
  for (std::string_view bytes = stored; !bytes.empty();) {
    const auto row = take_number<uint32_t>(bytes);
    tries[row] = take_number<uint8_t>(bytes);
  }
  return tries;
}

std::string encode_tries(const SeedTries& tries) {
  std::string bytes;
  for (const auto [row, count] : tries) {
    put_number(bytes, row);
    put_number(bytes, count);
  }
  return bytes;
}

}  // namespace nnfuzz
