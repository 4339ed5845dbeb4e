#include "store/stored_coverage.h"

#include <algorithm>

#include "store/search_key.h"

namespace nnfuzz {
namespace {

bool is_same_search(const Job& a, const Job& b) { return search_key(a) == search_key(b); }

bool is_within(const Job& job, const Job& other) {
  return is_same_search(job, other) && job.progress.inputs <= other.progress.inputs;
}

std::set<const RunStore*> repeated_searches(const std::vector<RunStore>& runs) {
  std::vector<const RunStore*> longest_first;
  longest_first.reserve(runs.size());
  for (const RunStore& run : runs) longest_first.push_back(&run);
  std::ranges::stable_sort(longest_first, std::greater{},
                           [](const RunStore* run) { return inputs_of(run->jobs()); });
  std::set<const RunStore*> repeats;
  std::vector<Job> counted;
  for (const RunStore* run : longest_first) {
    const std::vector<Job> jobs = run->jobs();
    const auto is_among_counted = [&](auto relation) {
      return [&, relation](const Job& job) {
        return std::ranges::any_of(counted, [&](const Job& other) { return relation(job, other); });
      };
    };
    if (std::ranges::all_of(jobs, is_among_counted(is_within))) {
      repeats.insert(run);
    } else if (std::ranges::any_of(jobs, is_among_counted(is_same_search))) {
      throw InputError(
          "{}: shares part of its search with another of the runs, which NLC would count twice; "
          "merge the runs that they were made from",
          run->folder().path().string());
    }
    counted.insert(counted.end(), jobs.begin(), jobs.end());
  }
  return repeats;
}

std::set<const RunStore*> repeated_seeds(const std::vector<RunStore>& runs,
                                         const std::set<const RunStore*>& left_out) {
  std::vector<std::pair<const RunStore*, std::vector<uint32_t>>> rows_of;
  for (const RunStore& run : runs) {
    if (left_out.contains(&run)) continue;
    std::vector<uint32_t>& rows = rows_of.emplace_back(&run, std::vector<uint32_t>()).second;
    const auto note = [&](const Seed& seed) {
      if (seed.used) rows.push_back(seed.row);
    };
    run.each_seed(note, false);
  }
  std::ranges::stable_sort(rows_of, std::greater{}, [](auto& one) { return one.second.size(); });
  std::set<const RunStore*> repeats;
  std::set<uint32_t> met;
  for (const auto& [run, rows] : rows_of) {
    const size_t before = met.size();
    met.insert(rows.begin(), rows.end());
    if (met.size() == before) {
      repeats.insert(run);
    } else if (met.size() < before + rows.size()) {
      throw InputError(
          "{}: shares only some of its seeds with the other runs, which NLC would count twice; "
          "merge runs that are split into the same number of shards",
          run->folder().path().string());
    }
  }
  return repeats;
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
  repeats_ = repeated_searches(runs);
  seed_repeats_ = repeated_seeds(runs, repeats_);
}

void MergedCoverage::add(const RunStore& run) {
  const Coverage seeds = get_coverage(run, kOfSeeds);
  const Coverage whole = get_coverage(run, kOfRun);
  seeds_.map.unite(seeds.map.bytes());
  all_.map.unite(whole.map.bytes());
  if (repeats_.contains(&run)) return;
  all_.covariances.unite(whole.covariances);
  if (seed_repeats_.contains(&run)) {
    all_.covariances.unite(seeds.covariances, -1);
  } else {
    seeds_.covariances.unite(seeds.covariances);
  }
}

void MergedCoverage::put(RunStore& merged) const {
  put_coverage(merged, kOfSeeds, seeds_);
  put_coverage(merged, kOfRun, all_);
}

}  // namespace nnfuzz
