#include "store/merge.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "image/packing.h"
#include "store/search_key.h"
#include "store/stored_coverage.h"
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

struct Contents {
  std::vector<Job> jobs;

  std::vector<Finding> findings;
  std::vector<CorpusEntry> corpus;
  std::vector<Observation> observations;
  MinimizedFindings minimized;
  SeedTries tries;
  Headroom headroom;

  void add(const RunStore& run) {
    append(jobs, run.jobs());

    append(findings, run.findings(0));
    append(observations, run.observations());
    minimized.merge(run.minimized());
    unite(headroom, run.headroom());
    for (const auto [row, count] : seed_tries(run)) tries[row] = std::max(tries[row], count);
    run.each_entry([&](const CorpusEntry& entry) { corpus.push_back(entry); });
  }

  void drop_repeats(const RunKind& kind) {
    keep_distinct(jobs, search_key, [](const Job& job) {
      return std::tuple(~job.progress.inputs, job.progress.seconds);
    });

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

[[noreturn]] void refuse(const RunStore& run, const RunStore& first,
                         std::string_view cause_and_fix) {
  throw InputError("{}: differs from {} in its {}", run.folder().path().string(),
                   first.folder().path().string(), cause_and_fix);
}

// Of a stored setting's name.
std::string in_words(const std::string& setting) {
  return setting == "against" ? "baseline or --against models"
         : setting == "seeds" ? "seeds or labelled images"
                              : setting;
}

constexpr const char* kOtherPixels =
    "images, though their names are the same; give every machine the same files, and run it again";

// A sweep's random seed deals the images out, so only the shards of one seed add up to the whole.
void check_shards(const std::vector<RunStore>& runs) {
  std::vector<std::pair<const RunStore*, Job>> shards;
  std::map<uint64_t, std::set<int>> by_seed;
  for (const RunStore& run : runs) {
    for (const Job& job : run.jobs()) {
      if (job.request.shards == 1) continue;
      shards.emplace_back(&run, job);
      by_seed[job.request.random_seed].insert(job.request.shard);
    }
  }
  for (const auto& [run, job] : shards) {
    const auto& [first_run, first] = shards[0];
    const auto is_whole = [&](const Job& one) {
      return std::cmp_equal(by_seed[one.request.random_seed].size(), one.request.shards);
    };
    if (job.request.random_seed != first.request.random_seed &&
        !(is_whole(job) && is_whole(first))) {
      refuse(*run, *first_run,
             fmt::format("--seed ({}, not {}), so the shards overlap and leave images out; run "
                         "every shard with one --seed",
                         job.request.random_seed, first.request.random_seed));
    }
    if (job.images == 0 || first.images == 0) continue;  // of an earlier release
    if (job.images != first.images)
      refuse(*run, *first_run, "--max-images; run every shard with the same");
    if (job.fingerprint.hash != first.fingerprint.hash) refuse(*run, *first_run, kOtherPixels);
  }
}

void check_shared_images(const std::vector<RunStore>& runs) {
  std::map<uint32_t, std::pair<uint64_t, const RunStore*>> met;
  for (const RunStore& run : runs) {
    const auto compare = [&](const Seed& seed) {
      const auto [checksum, first] = met.try_emplace(seed.row, seed.checksum, &run).first->second;
      if (checksum != seed.checksum) refuse(run, *first, kOtherPixels);
    };
    run.each_seed(compare, false);
  }
}

// Runs with one key pass for one search, though softening makes their later inputs differ.
bool differ_in_softening_alone(const std::vector<RunStore>& runs) {
  std::map<decltype(search_key(Job())), bool> met;
  for (const RunStore& run : runs) {
    const bool softens = run.settings().search.softens;
    for (const Job& job : run.jobs()) {
      if (met.try_emplace(search_key(job), softens).first->second != softens) return true;
    }
  }
  return false;
}

// Those that an older run has as raw pixels are packed on the way.
void copy_seeds(const RunStore& from, RunStore& to) {
  const Shape shape = from.settings().shape;
  const auto copy = [&](const Seed& listed) {
    StoredSeed one = from.stored_seed(listed.row).value();
    if (!one.seed.pixels.empty() && !is_too_small_to_pack(shape))
      one.packed = pack_image(shape, one.seed.pixels);
    to.add(std::span(&one.seed, 1), [&](const Seed&) { return std::string_view(one.packed); });
  };
  from.each_seed(copy, false);
}

}  // namespace

RunStore merge_runs(const std::vector<RunStore>& runs, const RunFolder& out,
                    const RunSettings& settings) {
  for (const RunStore& run : runs) {
    if (const std::string setting = first_difference(runs[0].settings(), run.settings());
        !setting.empty()) {
      refuse(run, runs[0],
             in_words(setting) + "; only runs of the same model, data and settings can be merged");
    }
  }
  Contents all;
  MergedCoverage coverage(runs);
  for (const RunStore& run : runs) {
    run.reading([&] {
      all.add(run);
      coverage.add(run);
    });
  }
  if (settings.kind->swept) {
    check_shards(runs);
    check_shared_images(runs);
  }
  all.drop_repeats(*settings.kind);
  if (differ_in_softening_alone(runs)) {
    all.jobs.at(0).cautions.emplace_back(
        "two of the merged runs have the same --seed, and only one softens its findings. The "
        "findings are those of both, but the inputs and any NLC are those of the longer");
  }
  const std::string profile = runs[0].get(stored::kProfile);
  return RunStore::create(out, settings, [&](RunStore& store) {
    store.put(stored::kMerged, "yes");
    store.put(stored::kProfile, profile);
    coverage.put(store);
    store.put(stored::kTries, encode_tries(all.tries));
    store.put(stored::kHeadroom, encode_headroom(all.headroom));
    store.put_jobs(all.jobs);
    for (const RunStore& run : runs) copy_seeds(run, store);
    store.add(all.findings);
    store.add(all.minimized);
    store.add(all.corpus);
    store.add(all.observations);
  });
}

}  // namespace nnfuzz
