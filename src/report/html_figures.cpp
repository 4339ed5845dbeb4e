#include "report/html_figures.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "coverage/space.h"
#include "stats/rates.h"

namespace nnfuzz {
namespace {

constexpr size_t kClassesShown = 20;

// The keys with the largest scores, largest first.
template <typename Map>
auto largest(const Map& map, auto score) {
  std::multimap<double, typename Map::key_type> ranked;
  for (const auto& [key, value] : map) ranked.emplace(-static_cast<double>(score(value)), key);
  std::vector<typename Map::key_type> keys;
  for (const auto& entry : ranked) {
    if (keys.size() < kClassesShown) keys.push_back(entry.second);
  }
  return keys;
}

// Mutants count by their seeds, since raw counts reward near-duplicates.
struct ClassTally {
  struct Count {
    uint64_t seeds = 0;
    uint64_t failed = 0;  // seeds broken, or generated findings
    uint64_t kept = 0;    // of those, by the referee
  };
  std::map<int32_t, Count> classes;
  std::map<std::pair<int32_t, int32_t>, uint64_t> confusions;

  ClassTally(const RunStore& store, const std::vector<Seed>& seeds) {
    for (const Seed& seed : seeds) classes[seed.label].seeds += seed.used ? 1 : 0;
    const bool differential = !store.settings().against.empty();
    std::set<int64_t> broken;
    std::set<std::tuple<int64_t, int32_t, int32_t>> confused;
    store.each_finding([&](const Finding& finding) {
      const int32_t main = finding.opinions.main().label;
      const int32_t row = differential ? main : finding.expected;
      const int32_t column = finding.opinions.dissent().label;
      const bool generated = finding.seed == kNoSeed;
      if (generated || confused.emplace(finding.seed, row, column).second)
        ++confusions[{row, column}];
      if (generated || broken.insert(finding.seed).second) ++classes[finding.expected].failed;
      if (generated && finding.referee == Referee::kKeeps) ++classes[finding.expected].kept;
    });
  }
};

Json classes_json(const RunSettings& settings, const ClassTally& tally) {
  // One more seed than there is, so that 1 of 1 ranks below 9 of 10.
  const auto weakness = [](const ClassTally::Count& count) {
    return static_cast<double>(count.failed) / static_cast<double>(count.seeds + 1);
  };
  Json json = Json::array();
  for (const int32_t label : largest(tally.classes, weakness)) {
    const ClassTally::Count& count = tally.classes.at(label);
    if (count.failed == 0) break;
    json.push_back({{"name", shown_class(settings, label)},
                    {"seeds", count.seeds},
                    {"failed", count.failed},
                    {"kept", count.kept}});
  }
  return json;
}

// With few classes, all of them; with many, those of the most frequent confusions.
Json confusion_json(const RunSettings& settings, const ClassTally& tally) {
  const bool whole = std::cmp_less_equal(settings.classes, kClassesShown);
  std::set<int32_t> rows;
  for (int32_t label = 0; whole && label < settings.classes; ++label) rows.insert(label);
  std::set<int32_t> columns = rows;
  const auto add = [&](const std::pair<int32_t, int32_t>& pair) {
    rows.insert(pair.first);
    columns.insert(pair.second);
  };
  for (const auto& pair : largest(tally.confusions, std::identity())) add(pair);
  for (const auto& entry : tally.confusions) {
    if (whole) add(entry.first);
  }
  Json json{{"whole", whole},
            {"pairs", tally.confusions.size()},
            {"rows", Json::array()},
            {"columns", Json::array()},
            {"counts", Json::array()}};
  for (const int32_t column : columns) json["columns"].push_back(shown_class(settings, column));
  for (const int32_t row : rows) {
    json["rows"].push_back(shown_class(settings, row));
    Json& counts = json["counts"].emplace_back(Json::array());
    for (const int32_t column : columns) {
      const auto cell = tally.confusions.find({row, column});
      counts.push_back(cell == tally.confusions.end() ? 0 : cell->second);
    }
  }
  return json;
}

// What a strength of 100% stands for.
std::string full_strength(const MutationSettings& mutation, const Transform& head) {
  Recipe recipe;
  for (const Transform* form : all_transforms()) {
    const Range range = mutation.range(*form);
    if (form->family != head.family || !range.enabled()) continue;
    recipe.add({form, static_cast<int16_t>(range.high < -range.low ? range.low : range.high)});
  }
  return describe(recipe);
}

Json strength_json(const RunStore& store, const std::vector<Seed>& seeds) {
  constexpr int kBins = 5;
  const RunSettings& settings = store.settings();
  auto labels = labels_by_row(seeds);
  std::map<int, std::array<Rate, kBins>> rates;
  for (const Observation& seen : store.observations()) {
    if (seen.transform == nullptr) continue;
    const int32_t other =
        settings.against.empty() ? labels[seen.seed] : seen.opinions.dissent().label;
    const int bin = std::clamp(static_cast<int>(seen.strength * kBins), 0, kBins - 1);
    rates[seen.transform->id][bin].add(seen.seed, seen.opinions.main().label != other);
  }
  Json json = Json::array();
  for (const auto& [index, bins] : rates) {
    const Transform& transform = *transform_with_id(index);
    Json& entry = json.emplace_back(Json{{"transform", transform.family},
                                         {"full", full_strength(settings.mutation, transform)}});
    for (const Rate& bin : bins) {
      Json& point = entry["bins"].emplace_back(rate_json(bin.estimate(), "rate"));
      point["failures"] = bin.events();
    }
  }
  return json;
}

Json layers_json(const RunStore& store) {
  const RunSettings& settings = store.settings();
  Json json = Json::array();
  if (settings.criteria.empty()) return json;
  const FeatureSpace space = feature_space(settings);
  const CoverageMap initial(space.size(), store.get(stored::kInitialCoverage));
  const CoverageMap last(space.size(), store.get(stored::kCoverage));
  for (size_t i = 0; i < settings.layers.size(); ++i) {
    Json& layer =
        json.emplace_back(Json{{"name", settings.layers[i]}, {"neurons", settings.layer_sizes[i]}});
    for (const std::string& name : settings.criteria) {
      layer["coverage"][name] = {{"initial", space.covered(initial, criterion_named(name), i)},
                                 {"final", space.covered(last, criterion_named(name), i)}};
    }
  }
  return json;
}

Json settings_json(const RunSettings& settings) {
  Json json = settings;
  for (const char* bulky : {"class_names", "layers", "layer_sizes"}) json.erase(bulky);
  return json;
}

}  // namespace

std::string shown_class(const RunSettings& settings, int32_t label) {
  constexpr size_t kLongest = 200;
  const std::string name = settings.class_name(label);
  return name.size() > kLongest ? name.substr(0, kLongest) + "…" : name;
}

Json html_figures(const RunStore& store) {
  constexpr size_t kPartsShown = 16;
  const RunSettings& settings = store.settings();
  Json json;
  store.reading([&] {
    const std::vector<Seed> seeds = store.seeds(false);
    const ClassTally tally(store, seeds);
    std::vector<Job> jobs = store.jobs();
    json["part_count"] = jobs.size();
    jobs.resize(std::min(jobs.size(), kPartsShown));
    json["parts"] = jobs;
    json["settings"] = settings_json(settings);
    json["classes"] = classes_json(settings, tally);
    json["confusion"] = confusion_json(settings, tally);
    json["strength"] = strength_json(store, seeds);
    json["layers"] = layers_json(store);
  });
  return json;
}

}  // namespace nnfuzz
