// Each step spells out the format that it reads, and so never changes with the types of today.
#include "record/migration.h"

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "record/search_state.h"

namespace nnfuzz {
namespace {

void model_from_1(Json& model) {
  model.at("spec")["exact_float16"] = false;
  Json& level = model.at("spec").at("optimization");
  level = Json{"none", "basic", "extended", "all"}.at(level.get<size_t>());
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
  state.put("margin", rows, &Row::margin);
  state.put("tries", rows, &Row::tries);
  state.put("age", rows, &Row::age);
  state.put("stalled", rows, &Row::stalled);
  state.put("best", rows, &Row::best);
  return state;
}

}  // namespace

NamedValues migrate_run(int version, const std::function<std::string(const std::string&)>& get) {
  // Format 3 adds tasks, and reads a classifier's run as format 2 did.
  if (version >= 2) return {};
  const Json settings = settings_from_1(Json::parse(get("settings")));
  NamedValues values{{stored::kSettings, json_text(settings)},
                     {stored::kOpinionFields, "label,confidence,gap"}};
  size_t index = 0;
  for (const std::string& search : searches_of(settings)) {
    const std::string bytes = get(fmt::format("search_{}", index++));
    if (bytes.empty()) continue;
    SearchState state;
    if (search == kMarginSearch) state = margin_state_from_1(bytes);
    if (search == kCorpusSearch) state.put("times_fuzzed", bytes, std::identity());
    values[stored::search(search)] = state.encode();
  }
  return values;
}

}  // namespace nnfuzz
