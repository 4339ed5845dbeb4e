#include "store/stored_coverage.h"

#include <algorithm>

#include "base/hash.h"
#include "store/search_key.h"

namespace nnfuzz {
namespace {

bool is_same_search(const Job& a, const Job& b) { return search_key(a) == search_key(b); }

bool is_within(const Job& job, const Job& other) {
  return is_same_search(job, other) && job.progress.inputs <= other.progress.inputs;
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

MergedCoverage::MergedCoverage(const std::vector<RunStore>& runs)
    : seeds_(feature_space(runs[0].settings().search)), all_(seeds_) {
  if (!all_.space.has(Criterion::kNlc)) return;
  std::vector<const RunStore*> longest_first;
  longest_first.reserve(runs.size());
  for (const RunStore& run : runs) longest_first.push_back(&run);
  std::ranges::stable_sort(longest_first, std::greater{},
                           [](const RunStore* run) { return inputs_of(*run); });
  std::vector<Job> counted;
  for (const RunStore* run : longest_first) {
    const std::vector<Job> jobs = run->jobs();
    const auto is_among_counted = [&](auto relation) {
      return [&, relation](const Job& job) {
        return std::ranges::any_of(counted, [&](const Job& other) { return relation(job, other); });
      };
    };
    if (std::ranges::all_of(jobs, is_among_counted(is_within))) {
      repeats_.insert(run);
    } else if (std::ranges::any_of(jobs, is_among_counted(is_same_search))) {
      throw InputError(
          "{}: shares part of its search with another of the runs, which NLC would count twice; "
          "merge the runs that they were made from",
          run->folder().path().string());
    }
    counted.insert(counted.end(), jobs.begin(), jobs.end());
  }
}

void MergedCoverage::add(const RunStore& run) {
  const Coverage seeds = get_coverage(run, kOfSeeds);
  const Coverage whole = get_coverage(run, kOfRun);
  seeds_.map.unite(seeds.map.bytes());
  all_.map.unite(whole.map.bytes());
  if (repeats_.contains(&run)) return;
  all_.covariances.unite(whole.covariances);
  if (met_seeds_.insert(hash_text(seeds.covariances.encode())).second) {
    seeds_.covariances.unite(seeds.covariances);
  } else {
    all_.covariances.unite(seeds.covariances, -1);
  }
}

void MergedCoverage::put(RunStore& merged) const {
  put_coverage(merged, kOfSeeds, seeds_);
  put_coverage(merged, kOfRun, all_);
}

}  // namespace nnfuzz
