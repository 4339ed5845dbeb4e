#include "store/stored_coverage.h"

#include <algorithm>
#include <set>

#include "base/hash.h"

namespace nnfuzz {
namespace {

// The shorter of two searches with one random seed and shard is the start of the longer.
bool is_within(const Job& job, const Job& other) {
  const auto search = [](const JobRequest& one) {
    return std::tuple(one.random_seed, one.shards, one.shard);
  };
  return search(job.request) == search(other.request) &&
         job.progress.inputs <= other.progress.inputs;
}

uint64_t inputs_of(const RunStore& run) {
  uint64_t inputs = 0;
  for (const Job& job : run.jobs()) inputs += job.progress.inputs;
  return inputs;
}

}  // namespace

Coverage get_coverage(const RunStore& store, CoverageNames names) {
  Coverage coverage(feature_space(store.settings().search));
  coverage.map.unite(store.get(names.map));
  if (!coverage.covariances.decode(store.get(names.covariances)))
    store.damaged("its covariances do not match its layers");
  return coverage;
}

void put_coverage(RunStore& store, CoverageNames names, const Coverage& coverage) {
  store.put(names.map, coverage.map.bytes());
  if (coverage.space.has(Criterion::kNlc))
    store.put(names.covariances, coverage.covariances.encode());
}

// A covariance, unlike a map, changes when a test is counted twice. So a run that repeats others
// is left out of it, and so are seeds that an earlier run had.
std::pair<Coverage, Coverage> merged_coverage(const std::vector<RunStore>& runs) {
  std::vector<const RunStore*> longest_first;
  longest_first.reserve(runs.size());
  for (const RunStore& run : runs) longest_first.push_back(&run);
  std::ranges::stable_sort(longest_first, std::greater{},
                           [](const RunStore* run) { return inputs_of(*run); });
  Coverage all_seeds(feature_space(runs[0].settings().search));
  Coverage all = all_seeds;
  std::vector<Job> counted;
  std::set<uint64_t> counted_seeds;
  for (const RunStore* run : longest_first) {
    const Coverage seeds = get_coverage(*run, kOfSeeds);
    const Coverage whole = get_coverage(*run, kOfRun);
    all_seeds.map.unite(seeds.map.bytes());
    all.map.unite(whole.map.bytes());
    const std::vector<Job> jobs = run->jobs();
    const auto is_counted = [&](const Job& job) {
      return std::ranges::any_of(counted, [&](const Job& other) { return is_within(job, other); });
    };
    if (std::ranges::all_of(jobs, is_counted)) continue;
    counted.insert(counted.end(), jobs.begin(), jobs.end());
    all.covariances.unite(whole.covariances);
    if (counted_seeds.insert(hash_text(seeds.covariances.encode())).second) {
      all_seeds.covariances.unite(seeds.covariances);
    } else {
      all.covariances.unite(seeds.covariances, -1);
    }
  }
  return {std::move(all_seeds), std::move(all)};
}

}  // namespace nnfuzz
