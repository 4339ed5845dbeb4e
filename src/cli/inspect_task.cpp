#include "cli/inspect_task.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include "setup/task_advice.h"

namespace nnfuzz {
namespace {

std::string describe_scores(const Graded& graded, const Model& model, Json& json) {
  const TaskKind task = model.task();
  const Scores scores = score_grades(task, graded.grades);
  const std::vector<std::string>& names = graded.info.class_names;
  const std::string key = words_for(task).key;
  std::string text = inspect_row(words_for(task).measure, rate_text(scores.all.estimate()));
  json.update({{key, scores.all.value()},
               {key + "_rate", rate_json(scores.all.estimate())},
               {"by_class", Json::array()}});
  if (task == TaskKind::kDetect) {
    json.update(
        {{"map50", scores.at_half.value()}, {"map50_rate", rate_json(scores.at_half.estimate())}});
    text += inspect_row("mAP50", rate_text(scores.at_half.estimate()));
  }
  if (task == TaskKind::kMultiLabel) {
    json["accuracy"] = ratio(graded.exact, graded.grades.size());
    json["accuracy_rate"] = rate_json(binomial(graded.exact, graded.grades.size()));
    text += inspect_row("all right", rate_text(binomial(graded.exact, graded.grades.size())));
  }
  if (task == TaskKind::kSegment)
    json["iou"] = Json::array_t(model.has_open_classes() ? 0 : model.classes());

  const char* own_key = task == TaskKind::kDetect    ? "ap"
                        : task == TaskKind::kSegment ? "iou"
                                                     : "f1";
  for (const auto& [label, figure] : scores.by_class) {
    const std::string name =
        std::cmp_less(label, names.size()) ? names[label] : std::to_string(label);
    json["by_class"].push_back(
        {{"class", label}, {"name", name}, {own_key, figure.value()}, {"images", figure.images}});
    if (task == TaskKind::kSegment) json["iou"][label] = figure.value();
    if (scores.by_class.size() <= 10)
      text += inspect_row("", fmt::format("class {}: {}", name, rate_text(figure.estimate())));
  }
  for (size_t size = 0; size < kSizes.size(); ++size) {
    if (scores.by_size[size].images == 0) continue;
    json["by_size"].push_back({{"size", kSizes[size]}, {"found", rate_json(scores.by_size[size])}});
    text += inspect_row(kSizes[size], "it finds " + share_text(scores.by_size[size]));
  }
  return text;
}

}  // namespace

std::string inspect_row(std::string_view heading, std::string_view body) {
  return fmt::format("  {:<11} {}\n", heading, one_line(body));
}

std::string describe_head(const Model& model, Json& json) {
  const Head& head = *model.head();
  json["head"] = {{"tensors", head.tensors},
                  {"score_threshold", model.spec().score_threshold},
                  {"iou_threshold", model.spec().iou_threshold}};
  if (!head.decode.empty()) json["decode"] = head.decode;
  if (head.open) json["classes"] = nullptr;
  const char* what = head.task == TaskKind::kDetect    ? "boxes"
                     : head.task == TaskKind::kSegment ? "a mask"
                                                       : "independent scores";
  return inspect_row("output",
                     fmt::format("{}: {}{}", fmt::join(head.tensors, ", "), what,
                                 head.open ? "" : " for " + counted(head.classes, "class"))) +
         inspect_row("task", fmt::format("{}{}", words_for(head.task).name,
                                         head.decode.empty() ? "" : ", decoded as " + head.decode));
}

std::string describe_graded(Context& context, const std::string& data, const DataOptions& options,
                            const Model& model, Json& json) {
  const Graded graded = grade_data(model, data, options, context.pool, context.console);
  json.update({{"images", graded.grades.size()},
               {"skipped_images", graded.info.skipped},
               {"accuracy", nullptr},
               {words_for(model.task()).key, nullptr},
               {"sure", graded.sure},
               {"class_names", graded.info.class_names}});
  std::string text = fmt::format("\n{}\n", one_line(data)) +
                     inspect_row("images", images_read(graded.grades.size(), graded.info));
  text += graded.info.labelled ? describe_scores(graded, model, json)
                               : inspect_row(words_for(model.task()).measure,
                                             "unknown, since the data has no labels");
  text += inspect_row("to fuzz", counted(graded.sure, words_for(model.task()).object) +
                                     " that it finds with confidence");
  if (graded.non_finite > 0)
    text += inspect_row("non-finite",
                        counted(graded.non_finite, "image") + " with NaN or infinite values");

  // A model that says how it is fed is believed, until it finds little.
  if (model.preprocess().spec == model.described_preprocess() &&
      2 * graded.sure >= graded.grades.size())
    return text;
  context.console.status("Trying other set-ups");
  const Advice advice = advise_task(model, data, options, context.pool);
  if (advice.text.empty()) return text;
  json["advice"] = {{"flags", advice.flags}, {"text", advice.text}};
  if (context.json) context.console.warn(advice.text);
  return text + inspect_row("advice", advice.text);
}

}  // namespace nnfuzz
