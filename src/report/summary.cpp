#include "report/summary.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "base/hash.h"
#include "base/random.h"
#include "campaign/measure.h"
#include "report/differential.h"
#include "report/rates.h"

namespace nnfuzz {
namespace {

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

struct Tally {
  uint64_t findings = 0;
  uint64_t corpus = 0;
  uint64_t digest = 0;  // a sum, so that the order of rows does not matter
  std::array<uint64_t, 3> kinds{};
  std::set<int64_t> broken;
  std::set<std::tuple<int64_t, FindingKind, int32_t, int32_t>> buckets;
  uint64_t kept = 0;
  std::set<int64_t> broken_and_kept;
  std::vector<Disagreements> against;

  explicit Tally(const RunStore& store) {
    for (size_t i = 0; i < store.settings().against.size(); ++i) against.emplace_back(i);
    store.each_finding([&](const Finding& finding) { add(finding); });
    store.each_entry([&](const CorpusEntry& entry) {
      ++corpus;
      digest += split_key(entry.hash, entry.seed);
    });
  }

  void add(const Finding& finding) {
    const int32_t predicted = finding.opinions.main().label;
    ++findings;
    ++kinds[static_cast<size_t>(finding.kind)];
    digest += split_key(finding.hash, finding.seed, finding.kind, finding.expected, predicted);
    buckets.emplace(finding.seed, finding.kind, finding.expected, predicted);
    kept += finding.referee == Referee::kKeeps ? 1 : 0;
    for (Disagreements& other : against) other.add(finding);
    if (finding.seed == kNoSeed) return;
    broken.insert(finding.seed);
    if (finding.referee == Referee::kKeeps) broken_and_kept.insert(finding.seed);
  }
};

Json coverage_json(const RunStore& store) {
  const FeatureSpace space = feature_space(store.settings());
  const CoverageMap initial(space.size(), store.get(stored::kInitialCoverage));
  const CoverageMap last(space.size(), store.get(stored::kCoverage));
  Json json = Json::object();
  for (const std::string& name : store.settings().criteria) {
    json[name] = {{"initial", space.covered(initial, criterion_named(name))},
                  {"final", space.covered(last, criterion_named(name))}};
  }
  return json;
}

Json unguided_json(const std::vector<Seed>& seeds, const std::vector<Observation>& sample) {
  auto labels = labels_by_row(seeds);
  Rate failures;
  for (const Observation& seen : sample) {
    if (seen.transform != Observation::kWholeRecipe) continue;
    failures.add(seen.seed, seen.opinions.main().label != labels[seen.seed]);
  }
  Json json = to_json("failure_rate", failures.estimate());
  json["images"] = failures.trials();
  return json;
}

// Of a merged run: the least finished of its parts.
std::string stop_reason(const std::vector<Part>& parts) {
  for (const char* reason : {"unfinished", "interrupted", "time", "runs"}) {
    if (std::ranges::count(parts, reason, &Part::stop) > 0) return reason;
  }
  return "coverage";
}

std::vector<std::string> missing_shards(const std::vector<Part>& parts) {
  std::set<std::pair<int, int>> present;
  for (const Part& part : parts) present.emplace(part.shards, part.shard);
  std::vector<std::string> missing;
  const int shards = present.begin()->first;
  for (int shard = 1; shard <= shards && missing.size() < 100; ++shard) {
    if (!present.contains({shards, shard})) missing.push_back(fmt::format("{}/{}", shard, shards));
  }
  return missing;
}

Json gates_json(const Json& summary, const std::vector<Part>& parts, Gates gates) {
  const auto or_strictest = [&](std::optional<double> Gates::* gate) {
    std::optional<double> limit;
    for (const Part& part : parts) {
      if (part.gates.*gate) limit = std::min(limit.value_or(1), *(part.gates.*gate));
    }
    return gates.*gate ? gates.*gate : limit;
  };
  // A shard may be judged by its own gates, but it does not speak for the whole run.
  const bool own = parts.size() == 1 && !gates.max_broken && !gates.max_disagreement;
  const bool whole = own || summary["missing_shards"].empty();
  Json json = Json::array();
  const auto add = [&](const char* name, double value, double limit, bool measured) -> Json& {
    const bool complete = whole && measured;
    return json.emplace_back(Json{{"gate", name},
                                  {"value", value},
                                  {"limit", limit},
                                  {"complete", complete},
                                  {"passed", complete && value <= limit + 1e-12}});
  };
  if (const auto limit = or_strictest(&Gates::max_broken)) {
    // A search that was cut short proves nothing by the seeds that it did not break.
    const bool complete = std::ranges::all_of(
        parts, [](const Part& part) { return part.inputs >= part.budget.runs.value_or(0); });
    add("max-broken", ratio(summary["seeds"]["broken"], summary["seeds"]["used"]), *limit,
        complete);
  }
  if (const auto limit = or_strictest(&Gates::max_disagreement)) {
    for (const Json& other : summary.value("against", Json::array())) {
      const Json& rate = other["unguided"];
      add("max-disagreement", rate["disagreement"], *limit, rate["images"] > 0)["model"] =
          other["model"];
    }
  }
  return json;
}

Json search_json(const RunStore& store, const std::vector<Part>& parts) {
  const RunSettings& settings = store.settings();
  std::vector<std::string> guides = settings.guides;
  if (settings.margin) guides.emplace_back("margin");
  if (guides.empty()) guides.emplace_back(settings.generated() ? "nc" : "none");
  uint64_t inputs = 0;
  double seconds = 0;
  double serial_seconds = 0;
  for (const Part& part : parts) {
    inputs += part.inputs;
    seconds += part.seconds;
    serial_seconds += part.serial_seconds;
  }
  return {{"run", store.folder().path().string()},
          {"model", settings.model.file.given},
          {"source", settings.generated() ? "generator" : "mutation"},
          {"guide", guides},
          {"inputs", inputs},
          {"seconds", seconds},
          {"inputs_per_second", ratio(static_cast<double>(inputs), seconds)},
          {"serial_seconds", serial_seconds},
          {"stopped", stop_reason(parts)},
          {"missing_shards", missing_shards(parts)}};
}

Json build_summary(const RunStore& store, const Gates& gates) {
  const RunSettings& settings = store.settings();
  const std::vector<Part> parts = store.parts();
  const std::vector<Seed> seeds = store.seeds(false);
  const std::vector<Observation> sample = store.observations();
  const Tally tally(store);

  Json json = search_json(store, parts);
  json["seeds"] = {{"given", seeds.size()},
                   {"used", std::ranges::count_if(seeds, &Seed::used)},
                   {"broken", tally.broken.size()}};
  json["skipped_images"] = parts[0].skipped_images;
  json["findings"] = tally.findings;
  json["buckets"] = tally.buckets.size();
  for (size_t kind = 0; kind < tally.kinds.size(); ++kind) {
    json["kinds"][kind_name(static_cast<FindingKind>(kind))] = tally.kinds[kind];
  }
  json["corpus"] = tally.corpus;
  json["coverage"] = coverage_json(store);
  if (!parts[0].profile_source.empty()) json["profile"] = parts[0].profile_source;
  json["digest"] = to_hex(tally.digest);

  if (settings.generated()) {
    json["error_rate"] = ratio(static_cast<double>(tally.findings), json["inputs"]);
  } else if (settings.against.empty()) {
    json["unguided"] = unguided_json(seeds, sample);
  }
  const Json blame = Json::parse(store.get(stored::kBlame), nullptr, false);
  for (size_t i = 0; i < tally.against.size(); ++i) {
    Json other = tally.against[i].summarize(settings, seeds, sample);
    other.update(blame.is_array() ? blame.at(i)
                                  : Json{{"blame", Json::array()},
                                         {"blame_note", "the run has not come to it; resume it"}});
    json["against"].push_back(std::move(other));
  }
  if (settings.referee) {
    json["referee"] = {{"model", settings.referee->file.given},
                       {"kept", tally.kept},
                       {"doubted", tally.findings - tally.kept},
                       {"agreement", ratio(static_cast<double>(tally.kept), json["findings"])},
                       {"seeds_broken", tally.broken_and_kept.size()}};
  }
  json["gates"] = gates_json(json, parts, gates);
  return json;
}

}  // namespace

Json summarize(const RunStore& store, const Gates& gates) {
  Json json;
  store.transaction([&] { json = build_summary(store, gates); });
  return json;
}

bool gates_pass(const Json& summary) {
  return std::ranges::all_of(summary["gates"],
                             [](const Json& gate) { return gate["passed"] == true; });
}

}  // namespace nnfuzz
