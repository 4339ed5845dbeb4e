#include "record/settings.h"

#include <nlohmann/json.hpp>

#include "record/finding.h"

namespace nnfuzz {

// These names are the stored format.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, height, width, channels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, cuda, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelSpec, preprocess, output, height, width, layout, device,
                                   optimization)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileRecord, given, absolute, relative, hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelRecord, file, spec)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Constraint, alpha, beta)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MutationSettings, ranges, constraint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HistoryPoint, inputs, seconds, broken, findings, coverage)

namespace {

struct Writer {
  Json& json;
  template <typename T>
  void operator()(const char* key, const T& value) const {
    json[key] = value;
  }
  template <typename T>
  void operator()(const char* key, const std::optional<T>& value) const {
    json[key] = value ? Json(*value) : Json();
  }
};

struct Reader {
  const Json& json;
  template <typename T>
  void operator()(const char* key, T& value) const {
    json.at(key).get_to(value);
  }
  template <typename T>
  void operator()(const char* key, std::optional<T>& value) const {
    if (!json.at(key).is_null()) value = json.at(key).get<T>();
  }
};

void settings_fields(auto& settings, const auto& field) {
  field("model", settings.model);
  field("against", settings.against);
  field("referee", settings.referee);
  field("generator", settings.generator);
  field("data", settings.data);
  field("seeds", settings.seeds_hash);
  field("shape", settings.shape);
  field("classes", settings.classes);
  field("class_names", settings.class_names);
  field("labelled", settings.labelled);
  field("margin", settings.margin);
  field("guides", settings.guides);
  field("criteria", settings.criteria);
  field("layers", settings.layers);
  field("layer_sizes", settings.layer_sizes);
  field("absolute", settings.absolute);
  field("profile", settings.profile_hash);
  field("nc_threshold", settings.coverage.nc_threshold);
  field("kmnc_sections", settings.coverage.kmnc_sections);
  field("top_k", settings.coverage.top_k);
  field("mutation", settings.mutation);
  field("chunk", settings.chunk);
  field("round_limit", settings.round_limit);
}

void part_fields(auto& part, const auto& field) {
  field("seed", part.seed);
  field("shard", part.shard);
  field("shards", part.shards);
  field("budget_runs", part.budget.runs);
  field("budget_seconds", part.budget.seconds);
  field("budget_coverage", part.budget.coverage);
  field("max_broken", part.gates.max_broken);
  field("max_disagreement", part.gates.max_disagreement);
  field("skipped_images", part.skipped_images);
  field("profile_source", part.profile_source);
  field("rounds", part.rounds);
  field("inputs", part.inputs);
  field("seconds", part.seconds);
  field("serial_seconds", part.serial_seconds);
  field("threads", part.threads);
  field("stop", part.stop);
  field("history", part.history);
  field("command", part.command);
  field("version", part.version);
  field("runtime", part.runtime);
  field("cpu", part.cpu);
}

// The settings without what differs between machines that do the same work.
Json identity(RunSettings settings) {
  const auto forget_place = [](ModelRecord& model) {
    model.file = {.hash = model.file.hash};
    model.spec.device.index = 0;
  };
  forget_place(settings.model);
  for (ModelRecord& other : settings.against) forget_place(other);
  if (settings.referee) forget_place(*settings.referee);
  settings.generator = {.hash = settings.generator.hash};
  settings.data = {};
  return settings;
}

}  // namespace

std::string RunSettings::class_name(int32_t label) const {
  if (label == kNonFiniteLabel) return "NaN";
  return label >= 0 && label < std::ssize(class_names) ? class_names[label] : std::to_string(label);
}

void to_json(Json& json, const RunSettings& settings) { settings_fields(settings, Writer{json}); }
void from_json(const Json& json, RunSettings& settings) { settings_fields(settings, Reader{json}); }
void to_json(Json& json, const Part& part) { part_fields(part, Writer{json}); }
void from_json(const Json& json, Part& part) { part_fields(part, Reader{json}); }

std::string first_difference(const RunSettings& a, const RunSettings& b) {
  const Json first = identity(a);
  const Json second = identity(b);
  for (const auto& [key, value] : first.items()) {
    if (value != second.at(key)) return key;
  }
  return {};
}

}  // namespace nnfuzz
