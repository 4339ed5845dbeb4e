// The HTML report's figures; see page_parts.h.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <tuple>

#include "base/sorting.h"
#include "report/check_lines.h"
#include "report/overlay.h"
#include "report/page_parts.h"
#include "report/sweep_text.h"
#include "stats/rates.h"
#include "store/stored_coverage.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

constexpr size_t kClassesShown = 20;
constexpr size_t kMostMapped = 2000;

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
struct ConfusionTally {
  struct Count {
    uint64_t seeds = 0;
    uint64_t failed = 0;  // seeds broken, or generated findings
    uint64_t kept = 0;    // of those, by the referee
  };
  std::map<int32_t, Count> classes;
  std::map<std::pair<int32_t, int32_t>, uint64_t> confusions;

  ConfusionTally(const RunStore& store, const std::vector<Seed>& seeds) {
    for (const Seed& seed : seeds) classes[seed.label()].seeds += seed.used ? 1 : 0;
    const bool differential = !store.settings().against.empty();
    std::set<int64_t> broken;
    std::set<std::tuple<int64_t, int32_t, int32_t>> confused;
    store.each_finding([&](const Finding& finding) {
      const int32_t main = finding.predictions.main().code();
      const int32_t row = differential ? main : finding.right_answer();
      const int32_t column = finding.predictions.dissent().code();
      const bool generated = finding.seed == kNoSeed;
      if (generated || confused.emplace(finding.seed, row, column).second)
        ++confusions[{row, column}];
      if (generated || broken.insert(finding.seed).second) ++classes[finding.expected].failed;
      if (generated && finding.referee == Referee::kKeeps) ++classes[finding.expected].kept;
    });
  }
};

Json classes_json(const RunSettings& settings, const ConfusionTally& tally) {
  ConfusionTally::Count all;
  std::vector<std::pair<int32_t, ConfusionTally::Count>> failing;
  for (const auto& [label, count] : tally.classes) {
    all.seeds += count.seeds;
    all.failed += count.failed;
    if (count.failed > 0) failing.emplace_back(label, count);
  }
  // Generated images have no seeds, and each class is asked for as often as the next.
  sort_by_key(failing, [&](const auto& one) {
    const auto [seeds, failed, kept] = one.second;
    return most_failing_first(failed, all.seeds > 0 ? std::max(seeds, failed) : all.failed,
                              ratio(all.failed, all.seeds));
  });
  Json json = Json::array();
  for (const auto& [label, count] : failing | std::views::take(kClassesShown)) {
    json.push_back({{"name", shown_class(settings, label)},
                    {"seeds", count.seeds},
                    {"failed", count.failed},
                    {"kept", count.kept}});
  }
  return json;
}

// With few classes, all of them; with many, those of the most frequent confusions.
Json confusion_json(const RunSettings& settings, const ConfusionTally& tally) {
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
        settings.against.empty() ? labels[seen.seed] : seen.predictions.dissent().code();
    const int bin = std::clamp(static_cast<int>(seen.strength * kBins), 0, kBins - 1);
    rates[seen.transform->id][bin].add(seen.seed, seen.predictions.main().code() != other);
  }
  Json json = Json::array();
  for (const auto& [index, bins] : rates) {
    const Transform& transform = *transform_with_id(index);
    Json& entry = json.emplace_back(Json{{"transform", plain_name(transform)},
                                         {"full", full_strength(settings.mutation, transform)}});
    for (const Rate& bin : bins) {
      Json& point = entry["bins"].emplace_back(rate_json(bin.estimate(), "rate"));
      point["failures"] = bin.events();
    }
  }
  return json;
}

// The classes that the first screen may name.
void keep_first(Json& classes) {
  auto& all = classes.get_ref<Json::array_t&>();
  std::erase_if(all, [](const Json& one) { return one["clean"]["value"] == 0; });
  all.resize(std::min(all.size(), kClassesShown));
}

Json layers_json(const RunStore& store) {
  const RunSettings& settings = store.settings();
  Json json = Json::array();
  if (settings.search.criteria.empty()) return json;
  const Coverage initial = get_coverage(store, kOfSeeds);
  const Coverage last = get_coverage(store, kOfRun);
  for (size_t i = 0; i < settings.search.layers.size(); ++i) {
    Json& layer = json.emplace_back(
        Json{{"name", settings.search.layers[i]}, {"neurons", settings.search.layer_sizes[i]}});
    for (const std::string& name : settings.search.criteria) {
      layer["coverage"][name] = {{"initial", initial.level(name, i)},
                                 {"final", last.level(name, i)}};
    }
  }
  return json;
}

// Each cell is the figure, its images, and in a check the baseline's figure.
Json map_json(const Summary& summary) {
  const SweepRates& rates = summary.sweep.models[0];
  const std::optional<Verdict>& verdict = summary.sweep.verdict;
  std::vector<const Transform*> columns{nullptr};
  std::vector<int32_t> rows;
  std::ranges::transform(rates.conditions, std::back_inserter(columns), &ConditionRates::condition);
  // A class that is wrong even when clean says nothing about the conditions, so those come last.
  for (const bool ever_right : {true, false}) {
    for (const ClassRates& one : rates.classes) {
      if (!verdict && (one.clean.value > 0) == ever_right) rows.push_back(one.label);
    }
  }
  if (verdict)
    std::ranges::copy(std::views::keys(verdict->main().by_class), std::back_inserter(rows));
  std::vector<std::map<int32_t, ClassRates>> models(verdict ? 2 : 1);
  for (size_t model = 0; model < models.size(); ++model) {
    for (const ClassRates& one : summary.sweep.models[model].classes)
      models[model][one.label] = one;
  }
  Json json{{"rows", Json::array()}};
  for (const Transform* column : columns)
    json["columns"].push_back(column != nullptr ? plain_name(*column) : "clean");
  for (const int32_t label : std::span(rows).first(std::min(rows.size(), kMostMapped))) {
    Json& row = json["rows"].emplace_back(Json{{"name", shown_class(summary.settings, label)}});
    for (const Transform* column : columns) {
      const auto figure = [&](size_t model) {
        return column == nullptr ? models[model][label].clean
                                 : models[model][label].by_condition[column];
      };
      Json& cell = row["cells"].emplace_back(Json{figure(0).value, figure(0).images});
      if (verdict) cell.push_back(figure(1).value);
    }
  }
  return json;
}

Json check_figures(const Summary& summary) {
  const Verdict& verdict = *summary.sweep.verdict;
  Json json{{"not_judged", not_judged_in_short(verdict)}, {"measures", Json::array()}};
  std::vector<CheckLine> lines = measure_lines(verdict);
  if (!lines.empty()) {
    lines.insert(lines.begin(), {verdict.main().metric.title, verdict.main().overall});
    std::ranges::copy(bad_parts(summary), std::back_inserter(lines));
  }
  for (const auto& [name, compared] : lines | std::views::take(kClassesShown)) {
    json["measures"].push_back({{"name", name},
                                {"change", rate_json(compared.change)},
                                {"verdict", outcome_name(compared.outcome)}});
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
  constexpr size_t kLongest = 1000;  // far past any real name
  const std::string name = settings.class_name(label);
  return name.size() > kLongest ? name.substr(0, kLongest) + "…" : name;
}

Json html_figures(const RunStore& store, const Summary& summary) {
  constexpr size_t kPartsShown = 16;
  const RunSettings& settings = store.settings();
  Json json;
  store.reading([&] {
    std::vector<Job> jobs = store.jobs();
    json["part_count"] = jobs.size();
    jobs.resize(std::min(jobs.size(), kPartsShown));
    json["parts"] = jobs;
    json["settings"] = settings_json(settings);
    const TaskWords& words = summary.task().words;
    json["words"] = {{"measure", summary.sweep.metric.title},
                     {"object", words.object},
                     {"set_aside", words.set_aside},
                     {"counts", words.counts},
                     {"legend", words.legend}};
    json["overlay"] = has_overlay(settings);
    if (settings.kind->swept) {
      json["sweep"] = sweep_json(summary);
      keep_first(json["sweep"]["classes"]);
      if (json["sweep"].contains("against")) {
        for (Json& other : json["sweep"]["against"]) other.erase("classes");
      }
      json["map"] = map_json(summary);
      if (summary.sweep.verdict) json["check"] = check_figures(summary);
      return;
    }
    const std::vector<Seed> seeds = store.seeds(false);
    ConfusionTally tally(store, seeds);
    if (summary.search.objects) {
      tally.classes.clear();
      for (const auto& [label, count] : summary.search.objects->by_class)
        tally.classes[label] = {count.counted, count.broken};
    }
    json["classes"] = classes_json(settings, tally);
    json["confusion"] = confusion_json(settings, tally);
    json["strength"] = strength_json(store, seeds);
    json["layers"] = layers_json(store);
  });
  return json;
}

}  // namespace nnfuzz
