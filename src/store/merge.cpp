#include "store/merge.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "store/tries.h"

namespace nnfuzz {
namespace {

// Keeps one item for each key: the least by `order`, whichever came first.
template <typename Item>
void keep_distinct(std::vector<Item>& items, auto key, auto order) {
  std::ranges::sort(items, [&](const Item& a, const Item& b) {
    return key(a) != key(b) ? key(a) < key(b) : order(a) < order(b);
  });
  items.erase(std::ranges::unique(items, {}, key).begin(), items.end());
}

template <typename Item>
void append(std::vector<Item>& items, std::vector<Item> more) {
  std::ranges::move(more, std::back_inserter(items));
}

void unite_bits(std::string& bits, const std::string& more) {
  bits.resize(std::max(bits.size(), more.size()));
  for (size_t i = 0; i < more.size(); ++i) bits[i] |= more[i];
}

struct Contents {
  std::vector<Job> jobs;

  std::vector<Finding> findings;
  std::vector<CorpusEntry> corpus;
  std::vector<Observation> observations;
  MinimizedFindings minimized;
  SeedTries tries;
  Headroom headroom;
  std::map<std::string, std::string> maps;

  void add(const RunStore& run) {
    append(jobs, run.jobs());

    append(findings, run.findings(0));
    append(observations, run.observations());
    minimized.merge(run.minimized());
    unite(headroom, run.headroom());
    for (const auto [row, count] : seed_tries(run)) tries[row] = std::max(tries[row], count);
    run.each_entry([&](const CorpusEntry& entry) { corpus.push_back(entry); });
    for (const char* name : {stored::kInitialCoverage, stored::kCoverage}) {
      unite_bits(maps[name], run.get(name));
    }
  }

  void drop_repeats(const RunKind& kind) {
    // The shorter of two searches with one random seed and shard is a prefix of the longer.
    keep_distinct(
        jobs,
        [](const Job& job) {
          return std::tuple(job.request.random_seed, job.request.shards, job.request.shard);
        },
        [](const Job& job) { return std::tuple(~job.progress.inputs, job.progress.seconds); });

    keep_distinct(
        observations, [](const Observation& seen) { return seen.key; },
        [](const Observation& seen) { return seen.seed; });
    const auto hash = [](const Mutant& mutant) { return mutant.hash; };
    // In a sweep two images may look the same, as black does under many conditions, and both count.
    const auto identity = [&](const Finding& found) {
      return kind.swept ? split_key(found.hash, found.seed, hash_text(encode_recipe(found.recipe)))
                        : found.hash;
    };
    keep_distinct(findings, identity, [](const Finding& found) {
      return std::tuple(found.seed, found.found_at, found.expected, encode_recipe(found.recipe));
    });
    keep_distinct(corpus, hash, [](const CorpusEntry& entry) {
      return std::tuple(entry.seed, encode_recipe(entry.recipe), entry.parent);
    });
  }
};

}  // namespace

RunStore merge_runs(const std::vector<RunStore>& runs, const RunFolder& out,
                    const RunSettings& settings) {
  Contents all;
  for (const RunStore& run : runs) {
    if (const std::string setting = first_difference(runs[0].settings(), run.settings());
        !setting.empty()) {
      throw InputError(
          "{}: differs from {} in its {}; only runs of the same model, data and settings can be "
          "merged",
          run.folder().path().string(), runs[0].folder().path().string(), setting);
    }
    run.reading([&] { all.add(run); });
  }
  all.drop_repeats(*settings.kind);
  const std::string profile = runs[0].get(stored::kProfile);
  return RunStore::create(out, settings, [&](RunStore& store) {
    store.put(stored::kMerged, "yes");
    store.put(stored::kProfile, profile);
    for (const auto& [name, bits] : all.maps) store.put(name, bits);
    store.put(stored::kTries, encode_tries(all.tries));
    store.put(stored::kHeadroom, encode_headroom(all.headroom));
    store.put_jobs(all.jobs);
    for (const RunStore& run : runs)
      run.each_seed([&](const Seed& seed) { store.add(std::span(&seed, 1)); });
    store.add(all.findings);
    store.add(all.minimized);
    store.add(all.corpus);
    store.add(all.observations);
  });
}

}  // namespace nnfuzz
