// Each step spells out the format that it reads, and so never changes with the types of today.
#include "record/migration.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "record/search_state.h"

namespace nnfuzz {
namespace {

void model_from_1(Json& model) {
  model.at("spec")["exact_float16"] = false;
  Json& level = model.at("spec").at("optimization");
  level = Json{"none", "basic", "extended", "all"}.at(Json::json_pointer("/" + level.dump()));
}

Json name_ranges(const Json& ranges) {
  Json named = Json::object();
  size_t index = 0;
  for (const char* name : {"brightness", "contrast", "blur", "noise", "translation", "scaling",
                           "shear", "rotation", "speckle", "smooth_noise"}) {
    const Json& range = ranges.at(index++);
    if (range.at("low") != 0 || range.at("high") != 0) named[name] = range;
  }
  return named;
}

std::vector<std::string> searches_of(const Json& settings) {
  if (settings.at("kind") == "generated") return {kGeneratorSearch};
  std::vector<std::string> searches;
  if (!settings.at("guides").empty()) searches.emplace_back(kCorpusSearch);
  if (settings.at("margin").get<bool>()) searches.emplace_back(kMarginSearch);
  if (searches.empty()) searches.emplace_back(kRandomSearch);
  return searches;
}

Json settings_from_1(Json settings) {
  const bool generated = !settings.at("generator").at("given").get<std::string>().empty();
  const bool differential = !settings.at("against").empty();
  settings["kind"] = generated ? "generated" : differential ? "differential" : "mutation";
  settings["searches"] = searches_of(settings);
  model_from_1(settings.at("model"));
  for (Json& other : settings.at("against")) model_from_1(other);
  if (!settings.at("referee").is_null()) model_from_1(settings.at("referee"));
  Json& ranges = settings.at("mutation").at("ranges");
  ranges = name_ranges(ranges);
  return settings;
}

SearchState margin_state_from_1(std::string_view bytes) {
  struct Row {
    float margin;
    uint32_t tries, age, stalled;
    Recipe best;
  };
  std::vector<Row> rows;
  while (!bytes.empty()) {
    Row row{take_number<float>(bytes), take_number<uint32_t>(bytes), take_number<uint32_t>(bytes),
            take_number<uint32_t>(bytes)};
    const size_t length = take_number<uint32_t>(bytes);
    const auto recipe = decode_recipe(bytes.substr(0, length));
    if (!recipe || length > bytes.size()) break;  // the search will find that rows are missing
    bytes.remove_prefix(length);
    row.best = *recipe;
    rows.push_back(row);
  }
  SearchState state;
  state.column("margin", rows, &Row::margin);
  state.column("tries", rows, &Row::tries);
  state.column("age", rows, &Row::age);
  state.column("stalled", rows, &Row::stalled);
  state.column("best", rows, &Row::best);
  return state;
}

using Getter = std::function<std::string(const std::string&)>;

NamedValues values_from_1(const Getter& get) {
  const Json settings = settings_from_1(Json::parse(get("settings")));
  NamedValues values{{stored::kSettings, json_text(settings)}};
  size_t index = 0;
  for (const std::string& search : searches_of(settings)) {
    std::string bytes = get(fmt::format("search_{}", index++));
    if (bytes.empty()) continue;
    SearchState state;
    if (search == kMarginSearch) state = margin_state_from_1(bytes);
    if (search == kCorpusSearch) state.column("times_fuzzed", bytes);
    values[stored::search(search)] = state.encode();
  }
  return values;
}

// Formats 2 and 3 name no task for a classifier.
std::string settings_from_3(const std::string& text) {
  Json settings = Json::parse(text);
  const auto name_task = [](Json& model) {
    if (model.at("spec").value("task", "").empty()) model["spec"]["task"] = "classify";
  };
  name_task(settings.at("model"));
  for (Json& other : settings.at("against")) name_task(other);
  if (!settings.at("referee").is_null()) name_task(settings["referee"]);
  return json_text(settings);
}

void rename_key(Json& json, const char* old_key, const std::string& key) {
  if (!json.contains(old_key)) return;
  json[key] = Json(std::move(json[old_key]));
  json.erase(old_key);
}

// Up to format 5, conditions changed a letterbox's bars, and rain was drawn in another way.
std::string settings_from_5(const std::string& text) {
  Json settings = Json::parse(text);
  Json& mutation = settings.at("mutation");
  mutation["changes_bars"] = true;
  rename_key(mutation.at("ranges"), "real/rain", "real/dashed_rain");
  if (settings.contains("sweep")) {
    for (Json& name : settings["sweep"].at("conditions")) {
      if (name == "rain") name = "dashed_rain";
    }
  }
  return json_text(settings);
}

// A label, a confidence and a gap.
constexpr size_t kOpinionBytes = 12;

}  // namespace

NamedValues migrate_run(int version, const Getter& get) {
  if (version >= 6) return {};
  NamedValues values =
      version < 2 ? values_from_1(get) : NamedValues{{stored::kSettings, get("settings")}};
  if (version < 4) {
    values[stored::kSettings] = settings_from_3(values[stored::kSettings]);
    values[stored::kPredictionFields] = "label,confidence,gap,status";
  }
  values[stored::kSettings] = settings_from_5(values[stored::kSettings]);
  return values;
}

OldOpinions::OldOpinions(const std::string& settings) {
  const Json json = Json::parse(settings);
  size_ = kOpinionBytes * (1 + json.at("against").size());
  labelled_ = json.at("labelled");
  objects_part_ = json.at("model").at("spec").at("task") == "multilabel" ? "tags" : "boxes";
}

// A negative label was a status.
std::string OldOpinions::predictions(std::string_view bytes) const {
  std::string result;
  for (bytes = bytes.substr(0, size_); bytes.size() >= kOpinionBytes;) {
    const auto label = take_number<int32_t>(bytes);
    put_number(result, std::max(label, 0));
    put_number(result, take_number<uint64_t>(bytes));
    put_number(result, std::min(label, 0));
  }
  return result;
}

std::string OldOpinions::details(std::string_view bytes) const {
  if (bytes.size() <= size_) return {};
  Json json = Json::from_cbor(bytes.substr(size_));
  rename_key(json, "grades", "matches");
  rename_key(json, "answers", "outputs");
  if (json.contains("outputs")) {
    rename_key(json.at("truth"), "objects", objects_part_);
    for (Json& output : json["outputs"]) rename_key(output, "objects", objects_part_);
  }
  std::string result;
  Json::to_cbor(json, result);
  return result;
}

}  // namespace nnfuzz
