// The summary as JSON; see summary.h.
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "report/summary.h"
#include "report/sweep_text.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

Json comparison_json(const Comparison& comparison, const RunSettings& settings,
                     Json json = Json::object()) {
  json.update(rate_json(comparison.disagreement.estimate(), "disagreement"));
  json["disagreements"] = comparison.disagreement.events();
  if (settings.labelled && task_of(settings.model.spec).parts.label)
    json["accuracy_change"] = rate_json(comparison.accuracy_change.estimate());
  return json;
}

Json breakdown_json(const Breakdown& breakdown, const RunSettings& settings) {
  Json json = comparison_json(breakdown.all, settings);
  json["by_class"] = Json::array();
  if (!task_of(settings.model.spec).parts.label) return json;
  for (const auto& [label, comparison] : breakdown.by_class) {
    json["by_class"].push_back(comparison_json(
        comparison, settings, {{"class", label}, {"name", settings.class_name(label)}}));
  }
  return json;
}

Json against_json(const Differential& other, const RunSettings& settings) {
  Json json{{"model", settings.against[other.other].file.given},
            {"clean", breakdown_json(other.clean, settings)},
            {"unguided", breakdown_json(other.unguided, settings)},
            {"findings", other.findings},
            {"seeds", other.seeds.size()},
            {"near_ties", other.near_ties()},
            {"confident_flips", other.confident_flips},
            {"confident_seeds", other.confident_seeds.size()}};
  Json& transforms = json["unguided"]["by_transform"] = Json::array();
  for (const auto& [id, comparison] : other.by_transform) {
    transforms.push_back(
        comparison_json(comparison, settings, {{"transform", plain_name(*transform_with_id(id))}}));
  }
  if (settings.labelled) {
    json["regressions"] = other.regressions;
    json["fixes"] = other.fixes;
    json["both_wrong"] = other.both_wrong();
  }
  json.update(other.blame);
  return json;
}

}  // namespace

Json summary_json(const Summary& summary) {
  const RunSettings& settings = summary.settings;
  const SeedCounts& seeds = summary.seeds;
  Json json{{"run", summary.run},
            {"model", settings.model.file.given},
            {"kind", settings.kind->name},
            {"task", settings.model.spec.task},
            {"source", settings.kind->source},
            {"guide", summary.guides()},
            {"schedule", settings.search.guides.empty() ? Json() : Json(settings.search.schedule)},
            {"inputs", summary.inputs},
            {"rejected", summary.rejected},
            {"seconds", summary.seconds},
            {"inputs_per_second", ratio(summary.inputs, summary.seconds)},
            {"serial_seconds", summary.serial_seconds},
            {"stopped", stop_name(summary.stopped)},
            {"missing_shards", summary.missing_shards},
            {"seeds",
             {{"given", seeds.given},
              {"used", seeds.used},
              {"tried", seeds.tried},
              {"broken", seeds.broken}}},
            {"broken_rate", rate_json(summary.broken_share())},
            {"skipped_images", summary.skipped_images},
            {"left_out", summary.search.seeds_left_out},
            {"findings", summary.findings},
            {"buckets", summary.buckets}};
  for (const auto& [kind, count] : summary.kinds) json["kinds"][kind_name(kind)] = count;
  if (summary.search.objects) json["objects"] = objects_json(*summary.search.objects, settings);
  json["corpus"] = summary.search.corpus;
  json["coverage"] = Json::object();
  for (const auto& [criterion, initial, last] : summary.search.coverage) {
    json["coverage"][criterion] = {{"initial", initial}, {"final", last}};
  }
  if (!summary.search.profile_source.empty()) json["profile"] = summary.search.profile_source;
  for (size_t i = 0; i < summary.search.headroom.size(); ++i) {
    const LayerHigh& high = summary.search.headroom[i];
    if (!high.measured()) continue;
    json["headroom"].push_back({{"layer", settings.search.layers[i]},
                                {"reached", high.reached()},
                                {"value", high.value},
                                {"profiled", high.profiled},
                                {"peak", high.peak > 0 ? Json(high.peak) : Json()},
                                {"seed", high.seed},
                                {"recipe", describe(high.recipe)}});
  }
  json["digest"] = to_hex(summary.digest);

  if (summary.search.error_rate) {
    json["error_rate"] = summary.search.error_rate->value;
    json["errors"] = rate_json(*summary.search.error_rate);
  }
  if (summary.search.unguided)
    json["unguided"] = rate_json(*summary.search.unguided, "failure_rate");
  for (const Differential& other : summary.search.against) {
    Json& entry = json["against"].emplace_back(against_json(other, settings));
    entry.erase("renamed");
    entry["blame_model"] = other.blame.renamed ? RunFolder(summary.run).named_model().string()
                                               : settings.model.file.given;
  }
  if (const auto& referee = summary.search.referee) {
    json["referee"] = {{"model", settings.referee->file.given},
                       {"kept", referee->kept},
                       {"doubted", summary.findings - referee->kept},
                       {"agreement", ratio(referee->kept, summary.findings)},
                       {"low", referee->agreement.low},
                       {"high", referee->agreement.high},
                       {"seeds_broken", referee->seeds_broken}};
  }
  json["gates"] = Json::array();
  for (const GateResult& gate : summary.search.gates) json["gates"].push_back(gate_json(gate));
  json["runtimes"] = summary.runtimes;
  json["cautions"] = summary.cautions;
  if (!summary.search.overflow.empty()) json["overflow"] = summary.search.overflow;
  if (!summary.advice.empty()) json["advice"] = summary.advice;
  for (const auto& [condition, count, median] : summary.search.mildest) {
    if (condition == nullptr) {
      json["median_severity"] = median;
    } else {
      json["mildest"].push_back(
          {{"name", plain_name(*condition)}, {"seeds", count}, {"median_severity", median}});
    }
  }
  if (!summary.settings.kind->swept) return json;
  for (const char* searched :
       {"guide", "schedule", "rejected", "corpus", "coverage", "broken_rate"})
    json.erase(searched);
  for (const auto& [metric, clean, all] : summary.sweep.shown) {
    json[metric.key] = rate_json(all);
    json[metric.key]["clean"] = rate_json(clean);
  }
  json["copies"] = summary.sweep.copies;
  json.update(summary.sweep.verdict ? check_json(summary) : sweep_json(summary));
  return json;
}

}  // namespace nnfuzz
