#include "record/settings.h"

#include "base/error.h"
#include "base/text.h"
#include "record/fields.h"
#include "record/finding.h"
#include "transform/conditions.h"

namespace nnfuzz {

void to_json(Json& json, Optimization level) {
  json = std::ranges::find(kOptimizations, level, [](auto& entry) { return entry.second; })->first;
}
void from_json(const Json& json, Optimization& level) { level = optimization_named(json); }

// These names are the stored format.
NNFUZZ_STORED_AS_NAMED(Shape, height, width, channels)
NNFUZZ_STORED_AS_NAMED(Device, cuda, index, tf32)
NNFUZZ_STORED_AS_NAMED(ModelSpec, preprocess, output, height, width, layout, device, optimization,
                       runtime, exact_int8, exact_float16, task, decode, score_threshold,
                       iou_threshold, class_map, run_classes, onnxruntime, onnxruntime_version,
                       entries, channels, min_similarity, unmeasured)
NNFUZZ_STORED_AS_NAMED(FileRecord, given, absolute, relative, hash)
NNFUZZ_STORED_AS_NAMED(ModelRecord, file, spec)
NNFUZZ_STORED_AS_NAMED(Range, low, high)
NNFUZZ_STORED_AS_NAMED(Constraint, alpha, beta)
NNFUZZ_STORED_AS_NAMED(MutationSettings, ranges, constraint, changes_bars)
NLOHMANN_JSON_SERIALIZE_ENUM(WeightRelation, {{WeightRelation::kNone, "none"},
                                              {WeightRelation::kRounded, "rounded"},
                                              {WeightRelation::kIdentical, "identical"}})

namespace {

void sweep_fields(auto& sweep, const auto& field) {
  field("conditions", sweep.conditions);
  field("severities", sweep.severities);
  field("kinship", sweep.weights);
  field("few_labels", sweep.few_labels);
  field("every_image", sweep.every_image);
}

}  // namespace

NNFUZZ_STORED(SweepSettings, sweep_fields)

namespace {

void settings_fields(auto& settings, const auto& field) {
  field("model", settings.model);
  field("against", settings.against);
  field("referee", settings.referee);
  field("generator", settings.search.generator);
  field("data", settings.data);
  field("images", settings.sweep.images);
  field("masks", settings.sweep.masks);
  field("label_offset", settings.sweep.label_offset);
  field("named_by_user", settings.sweep.named_by_user);
  field("labels_follow", settings.sweep.labels_follow);
  field("seeds", settings.seeds_hash);
  field("shape", settings.shape);
  field("model_shape", settings.model_shape);
  field("classes", settings.classes);
  field("class_names", settings.class_names);
  field("classless", settings.classless);
  field("labelled", settings.labelled);
  field("guides", settings.search.guides);
  field("searches", settings.search.names);
  field("schedule", settings.search.schedule);
  field("gradients", settings.search.gradients);
  field("softens", settings.search.softens);
  field("criteria", settings.search.criteria);
  field("layers", settings.search.layers);
  field("layer_sizes", settings.search.layer_sizes);
  field("absolute", settings.search.absolute);
  field("profile", settings.search.profile_hash);
  field("nc_threshold", settings.search.coverage.nc_threshold);
  field("kmnc_sections", settings.search.coverage.kmnc_sections);
  field("top_k", settings.search.coverage.top_k);
  field("mutation", settings.mutation);
  field("sweep", settings.sweep);
  field("chunk", settings.chunk);
  field("round_limit", settings.round_limit);
}

// The settings without what differs between machines that do the same work.
Json identity(RunSettings settings) {
  const bool compares_versions = std::ranges::any_of(settings.against, [&](auto& other) {
    return other.spec.onnxruntime_version != settings.model.spec.onnxruntime_version;
  });
  for (ModelRecord* model : settings.models()) {
    model->spec.onnxruntime.clear();
    if (!compares_versions) model->spec.onnxruntime_version.clear();
    model->spec.path = model->file.given;
    const RuntimeChoice runtime = runtime_of(model->spec);
    model->spec.runtime = runtime.name + ":" + runtime.option;
    model->file = {.hash = model->file.hash};
    model->spec.device.index = 0;
    // Older runs lack the map that only allows for ImageNet's background class.
    std::vector<int32_t>& map = model->spec.class_map;
    if (map.size() >= 1000 && std::is_sorted(map.begin() + 1, map.end())) map.clear();
    model->spec.run_classes = 0;
  }
  settings.search.softens = false;
  settings.mutation.changes_bars &=
      settings.uses_conditions() && !settings.whole_photos() && settings.main_view().framing.pads();
  settings.search.generator = {.hash = settings.search.generator.hash};
  settings.data = settings.sweep.images = settings.sweep.masks = {};
  settings.sweep.label_offset = 0;
  settings.sweep.named_by_user = false;
  return settings;
}

}  // namespace

View RunSettings::main_view() const {
  return {model_shape.value_or(shape), parse_preprocess(model.spec.preprocess).framing};
}

std::vector<ModelRecord*> RunSettings::models() {
  std::vector<ModelRecord*> all{&model};
  for (ModelRecord& other : against) all.push_back(&other);
  if (referee) all.push_back(&*referee);
  return all;
}

std::vector<std::string> RunSettings::unmeasured() const {
  std::vector<std::string> keys = model.spec.unmeasured;
  for (const ModelRecord& other : against) {
    for (const std::string& key : other.spec.unmeasured) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  return keys;
}

std::string RunSettings::class_name(int32_t code) const {
  if (code == code_of(Status::kNonFinite)) return "NaN";
  if (code == code_of(Status::kNothing)) return "nothing";
  if (code == code_of(Status::kSpread)) return "too much";
  for (const auto& [kind, name, status] : kFindingKinds) {
    if (code < 0 && code == code_of(status)) return replace_all(name, {{"_", " "}});
  }
  if (classless) return "unchanged";
  return name_or_number(class_names, code);
}

void to_json(Json& json, const RunSettings& settings) {
  json["kind"] = settings.kind->name;
  settings_fields(settings, FieldWriter{json});
}

void from_json(const Json& json, RunSettings& settings) {
  settings_fields(settings, FieldReader{json});
  const std::string kind = json.at("kind");
  const auto* known = std::ranges::find(kRunKinds, kind, &RunKind::name);
  if (known == std::end(kRunKinds)) throw InputError("it is a run of kind '{}'", kind);
  settings.kind = *known;
  // Margin search made its findings milder before other searches did.
  if (!json.contains("softens"))
    settings.search.softens = *known == &kMutationRun && settings.search.has(kMarginSearch);
  for (const std::string& name : settings.sweep.conditions) {
    if (find_condition(name) == nullptr) throw InputError("it uses the condition '{}'", name);
  }
  for (const auto& [name, range] : settings.mutation.ranges) {
    if (find_transform(name) == nullptr) throw InputError("it uses the transform '{}'", name);
  }
}

std::string first_difference(const RunSettings& a, const RunSettings& b) {
  const Json first = identity(a);
  const Json second = identity(b);
  for (const auto& [key, value] : first.items()) {
    if (value != second.at(key)) return key;
  }
  return {};
}

}  // namespace nnfuzz
