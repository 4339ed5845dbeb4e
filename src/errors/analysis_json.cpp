// The analysis as JSON; see analysis.h.
#include <nlohmann/json.hpp>

#include "errors/analysis.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

Json class_or_null(int32_t label) { return label == kNoThing ? Json() : Json(label); }

Json slice_json(const Analysis& analysis, const WeakSlice& slice) {
  return {{"name", slice.full_name()},
          {"by", slice.measure},
          {"also", slice.also},
          {"through_class", class_or_null(slice.through_class.value_or(kNoThing))},
          {"images", slice.rows.size()},
          {"count", slice.inside.things()},
          {"measure", analysis.rate_name(slice.over)},
          {"accuracy", rate_json(slice.rate)},
          {"rest", rate_json(slice.rest)},
          {"members", slice.rows}};
}

Json suspect_json(const Suspect& suspect) {
  const auto& [label, suggested, belief, confidence, place] = *suspect.doubt;
  Json json{{"image", suspect.image->row},           {"label", class_or_null(label)},
            {"suggested", class_or_null(suggested)}, {"score", belief},
            {"confident", suspect.confident},        {"id", suspect.id()}};
  if (!suspect.image->file.empty()) json["file"] = suspect.image->file;
  if (const Box box = suspect.image->in_photo(place); box.area() > 0)
    json["box"] = {box.x1, box.y1, box.x2, box.y2};
  return json;
}

Json threshold_json(const AtThreshold& at) {
  return {{"threshold", at.threshold},
          {"precision", rate_json(at.precision)},
          {"recall", rate_json(at.recall)},
          {"f1", at.f1.value}};
}

Json thresholds_json(const Thresholds& all) {
  Json json{{"current", threshold_json(all.current)},
            {"best", threshold_json(all.best)},
            {"f1_gain", rate_json(all.gain)},
            {"curve", Json::array()}};
  for (const auto [threshold, precision, recall, f1] : all.curve)
    json["curve"].push_back(
        {{"threshold", threshold}, {"precision", precision}, {"recall", recall}, {"f1", f1}});
  return json;
}

Json need_json(const Need& need) {
  return {{"name", need.name},
          {"text", need.text},
          {"slice", need.slice != nullptr ? Json(need.slice->full_name()) : Json()},
          {"condition", need.condition != nullptr ? Json(plain_name(*need.condition)) : Json()},
          {"severity", need.condition != nullptr ? Json(need.severity) : Json()},
          {"share", need.share ? rate_json(*need.share) : Json()},
          {"scarce", need.is_scarce()}};
}

Json list_of(const auto& items, const auto& json_of) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(json_of(item));
  return list;
}

}  // namespace

Json analysis_json(const Analysis& analysis) {
  const Census& census = analysis.census;
  Json json{{"answer", analysis.answer()},         {"model", analysis.model->name()},
            {"task", analysis.model->task().name}, {"images", census.images.size()},
            {"skipped_images", census.skipped},    {"copies", census.copies()},
            {"mistakes", analysis.mistakes()},     {"measure", census.figures[0].first.key}};
  for (const auto& [info, figure] : census.figures)
    json.update({{info.key, figure.value}, {info.key + "_rate", rate_json(figure)}});
  json["weaknesses"] = list_of(analysis.weaknesses, [](const Weakness& one) {
    return Json{{"kind", one.kind},
                {"title", one.title},
                {"text", one.text},
                {"fix", one.fix},
                {"cost", one.cost}};
  });
  json["slices"] =
      list_of(analysis.slices, [&](const WeakSlice& one) { return slice_json(analysis, one); });
  json["columns"] = list_of(census.facts, [](const FactColumn& one) {
    return Json{{"name", one.name}, {"holds", one.kind_name()}};
  });
  json["collect"] = list_of(analysis.needs, need_json);
  for (const auto& [type, errors, gain] : census.types)
    json["error_types"][words_for(type).key] = {
        {"count", errors}, {"map50_gain", gain.value}, {"low", gain.low}, {"high", gain.high}};
  if (analysis.thresholds) json["thresholds"] = thresholds_json(*analysis.thresholds);
  json["by_class"] = list_of(analysis.classes.classes, [&](const ClassErrors& one) {
    return Json{{"class", one.label},
                {"name", census.class_name(one.label)},
                {"count", one.things},
                {"accuracy", rate_json(one.rate)},
                {"false_reports", one.false_reports},
                {"surely_weak", one.is_surely_weak}};
  });
  json["confusions"] = Json::array();
  for (const ConfusionCell& cell : analysis.classes.cells) {
    if (cell.is_confusion())
      json["confusions"].push_back(
          {{"label", cell.label}, {"predicted", cell.predicted}, {"count", cell.count}});
  }
  json["suspect_labels"] = list_of(analysis.suspects, suspect_json);
  json["cautions"] = analysis.cautions;
  if (!analysis.advice.text.empty())
    json["advice"] = {{"flags", analysis.advice.flags}, {"text", analysis.advice.text}};
  return json;
}

}  // namespace nnfuzz
