// A sweep in words and as JSON; see sweep_text.h.
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "report/sweep_text.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

constexpr size_t kNamed = 3;

const std::string& model_name(const RunSettings& settings, size_t model) {
  return (model == 0 ? settings.model : settings.against[model - 1]).file.given;
}

Json rates_json(const SweepRates& rates, const RunSettings& settings, Json json) {
  json["clean"] = rate_json(rates.clean);
  json["conditions"] = Json::array();
  for (const ConditionRates& one : rates.conditions) {
    Json& entry = json["conditions"].emplace_back(Json{{"name", plain_name(*one.condition)},
                                                       {"accuracy", rate_json(one.accuracy)},
                                                       {"holds_until", one.holds_until}});
    for (const auto& [severity, accuracy] : one.severities) {
      entry["severities"].push_back(
          {{"severity", severity},
           {"in_units", in_units(*one.condition, std::lround(100 * severity), settings.shape)},
           {"accuracy", rate_json(accuracy)}});
    }
  }
  json["mean_accuracy"] = rates.accuracy.value;
  json["accuracy"] = rate_json(rates.accuracy);
  if (rates.mce) json["mce"] = *rates.mce;
  json["classes"] = Json::array();
  for (const ClassRates& one : rates.classes) {
    json["classes"].push_back({{"class", one.label},
                               {"name", settings.class_name(one.label)},
                               {"clean", rate_json(one.clean)},
                               {"accuracy", rate_json(one.accuracy)}});
    for (const ConditionRates& under : rates.conditions) {
      if (const auto own = one.by_condition.find(under.condition); own != one.by_condition.end())
        json["classes"].back()["by_condition"][plain_name(*under.condition)] = own->second.value;
    }
  }
  json["by_size"] = json["stand_outs"] = Json::array();
  for (size_t size = 0; size < kSizes.size(); ++size) {
    const auto& [clean, under] = rates.by_size[size];
    if (clean.images > 0)
      json["by_size"].push_back(
          {{"size", kSizes[size]}, {"clean", rate_json(clean)}, {"found", rate_json(under)}});
  }
  for (const ClassUnderCondition& pair : rates.stand_outs) {
    json["stand_outs"].push_back(pair_json(pair, settings));
    json["stand_outs"].back().update({{"clean", pair.clean}, {"accuracy", rate_json(pair.figure)}});
  }
  return json;
}

std::string cell(const Estimate& rate) {
  if (rate.images == 0) return "-";
  return fmt::format("{:.0f} ({:.0f}-{:.0f})", 100 * rate.value, 100 * rate.low, 100 * rate.high);
}

// Of several inputs for each image.
std::string pooled_text(const Estimate& rate) {
  return fmt::format("{} under the conditions, on {}", share_text(rate),
                     counted(rate.images, "image"));
}

std::string shown_text(const ShownFigure& one, const RunSettings& settings) {
  return settings.sweep.conditions.empty()
             ? rate_text(one.clean)
             : fmt::format("{} when clean, and {}", percent(one.clean.value), pooled_text(one.all));
}

std::string holds_text(const ConditionRates& one) {
  if (one.severities[0].accuracy.images == 0) return "-";
  return one.holds_until > 0 ? fmt::format("{:g}", one.holds_until)
                             : fmt::format("< {:g}", one.severities[0].severity);
}

std::string measure_heading(const Summary& summary) {
  const MetricInfo& metric = summary.sweep.metric;
  if (summary.settings.classless) return metric.title + " to the output for the clean image";
  if (summary.settings.labelled) return metric.title;
  return (metric.key == "accuracy" ? "agreement with" : metric.title + " against") +
         " the clean answer (there are no labels)";
}

// The main model's rows, each with the other models' below it.
std::string table(const Summary& summary) {
  const bool several = summary.sweep.models.size() > 1;
  std::string text = fmt::format("  {:<{}}", "severity", several ? 21 : 18);
  for (const int severity : summary.settings.sweep.severities)
    text += fmt::format("{:>14g}", severity / 100.0);
  text += "   holds until\n";
  uint64_t fewest = UINT64_MAX;
  uint64_t most = 0;
  for (const ConditionRates& own : summary.sweep.models[0].conditions) {
    for (size_t model = 0; model < summary.sweep.models.size(); ++model) {
      const ConditionRates& one = *std::ranges::find(summary.sweep.models[model].conditions,
                                                     own.condition, &ConditionRates::condition);
      text += fmt::format("  {:<18}{}", model == 0 ? plain_name(*own.condition) : "",
                          several ? fmt::format("[{}]", model + 1) : "");
      for (const auto& [severity, accuracy] : one.severities) {
        text += fmt::format("{:>14}", cell(accuracy));
        fewest = std::min(fewest, accuracy.images);
        most = std::max(most, accuracy.images);
      }
      text += fmt::format("{:>14}\n", holds_text(one));
    }
  }
  return text + fmt::format(
                    "  Cells give {} in percent, with 95% intervals, on {}{} each.\n"
                    "  A model holds while it keeps {:g}% of what it gets right in those images "
                    "when clean.\n{}",
                    measure_heading(summary), fewest < most ? with_commas(fewest) + " to " : "",
                    counted(most, "image"), 100 * kHoldingShare,
                    most < kFewestToRank ? "  So few images give only a rough order; give more, or "
                                           "raise --runs or --time.\n"
                                         : "");
}

std::string model_rows(const SweepRates& rates, const RunSettings& settings) {
  std::string text =
      settings.labelled && !settings.classless ? text_row("clean", rate_text(rates.clean)) : "";
  if (rates.conditions.empty()) return text;
  text += text_row("mean", pooled_text(rates.accuracy));
  if (rates.mce) {
    text += text_row("mCE", fmt::format("{:.1f}, where AlexNet has 100{}", 100 * *rates.mce,
                                        settings.sweep.severities.size() < 5
                                            ? "; from severities 1, 3 and 5 alone"
                                            : ""));
  }
  size_t named = 0;
  for (const ConditionRates& one : rates.conditions) {
    if (one.gives_way() == nullptr || named == kNamed) continue;
    const double severity = one.gives_way()->severity;
    text += text_row(
        named++ == 0 ? "gives way" : "",
        fmt::format("under {} {:g}: {}", condition_words(*one.condition), severity,
                    in_units(*one.condition, std::lround(100 * severity), settings.shape)));
  }
  named = 0;
  for (const ClassRates& one : rates.classes) {
    if (one.accuracy.images < kFewestOfAClass || !(one.accuracy.value < rates.accuracy.value) ||
        named == kNamed)
      continue;
    text += text_row(
        named++ == 0 ? "weakest" : "",
        fmt::format("class {}: {}", settings.class_name(one.label), pooled_text(one.accuracy)));
  }
  for (const ClassUnderCondition& pair : rates.stand_outs)
    text +=
        text_row("stands out", fmt::format("{}: {}, from {} when clean", pair_words(pair, settings),
                                           rate_text(pair.figure), percent(pair.clean)));
  for (size_t size = 0; size < kSizes.size(); ++size) {
    const auto& [clean, under] = rates.by_size[size];
    if (clean.images > 0)
      text += text_row(kSizes[size], fmt::format("it finds {} when clean, and {}",
                                                 percent(clean.value), pooled_text(under)));
  }
  return text;
}

}  // namespace

std::string condition_words(const Transform& condition) {
  std::string words(plain_name(condition) == "jpeg_compression" ? "JPEG compression"
                                                                : plain_name(condition));
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string measure_key(const Summary& summary) {
  return summary.settings.has_any_labels() || summary.settings.classless ? summary.sweep.metric.key
                                                                         : "agreement";
}

std::string pair_words(const ClassUnderCondition& pair, const RunSettings& settings) {
  return fmt::format(
      "class {} under {}{}", settings.class_name(pair.label),
      condition_words(*transform_with_id(pair.slice.condition)),
      pair.slice.severity > 0 ? fmt::format(" at severity {:g}", pair.slice.severity / 100.0) : "");
}

Json pair_json(const ClassUnderCondition& pair, const RunSettings& settings) {
  return {{"class", pair.label},
          {"name", settings.class_name(pair.label)},
          {"condition", plain_name(*transform_with_id(pair.slice.condition))},
          {"severity", pair.slice.severity > 0 ? Json(pair.slice.severity / 100.0) : Json()}};
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string sweep_answer(const Summary& summary) {
  const SweepRates& rates = summary.sweep.models[0];
  const std::string model = fs::path(model_name(summary.settings, 0)).filename().string();
  if (rates.conditions.empty())
    return fmt::format("On clean images alone, the {} of {} is {}", measure_heading(summary), model,
                       rate_text(rates.clean));
  if (rates.accuracy.images == 0) return model + " has not been measured under any condition";
  if (rates.clean.value < 0.0005) return model + " gets nothing right, even on clean images";
  std::vector<std::string> weakest;
  for (const ConditionRates& one : rates.conditions) {
    const bool gives_way =
        one.accuracy.images > 0 && one.holds_until < one.severities.back().severity;
    if (gives_way && weakest.size() < kNamed) weakest.push_back(condition_words(*one.condition));
  }
  const std::string lost = rates.stand_outs.empty()
                               ? ""
                               : "; it loses " + pair_words(rates.stand_outs[0], summary.settings);
  if (weakest.empty())
    return fmt::format("{} held under every condition, on {}{}", model,
                       counted(rates.accuracy.images, "image"), lost);
  return fmt::format("{} is weakest under {}{}", model, listed(weakest), lost);
}

std::string sweep_extent(const Summary& summary) {
  std::string text =
      text_row("ran", fmt::format("{} from {} in {:.1f} s, {}", counted(summary.inputs, "input"),
                                  counted(summary.seeds.given, "image"), summary.seconds,
                                  stop_text(summary.stopped)));
  text += unread_rows(summary);
  const std::optional<Verdict>& check = summary.sweep.verdict;
  text += count_row("copies", check ? 0 : summary.sweep.copies, "image",
                    " left out, as each repeats another");
  text += count_row("non-finite",
                    check ? check->non_finite.inputs : summary.kinds.at(FindingKind::kNonFinite),
                    "input", " with NaN or infinite scores");
  return text + runtime_rows(summary) +
         (summary.advice.empty() ? "" : text_row("set-up", summary.advice));
}

std::string sweep_text(const Summary& summary) {
  std::string text = fmt::format("{}\n\n", one_line(sweep_answer(summary)));
  if (!summary.settings.sweep.conditions.empty()) text += table(summary) + "\n";
  for (size_t model = 0; model < summary.sweep.models.size(); ++model) {
    if (summary.sweep.models.size() > 1)
      text += fmt::format("[{}] {}\n", model + 1, one_line(model_name(summary.settings, model)));
    text += model_rows(summary.sweep.models[model], summary.settings);
    for (const ShownFigure& one : summary.sweep.shown) {
      if (model == 0 && one.metric.key != summary.sweep.metric.key)
        text += text_row(one.metric.title, shown_text(one, summary.settings));
    }
  }
  return text + (summary.sweep.models.size() > 1 ? "\n" : "") + sweep_extent(summary);
}

Json sweep_json(const Summary& summary) {
  const RunSettings& settings = summary.settings;
  Json json = rates_json(summary.sweep.models[0], settings,
                         {{"answer", sweep_answer(summary)}, {"measure", measure_key(summary)}});
  for (size_t model = 1; model < summary.sweep.models.size(); ++model) {
    json["against"].push_back(rates_json(summary.sweep.models[model], settings,
                                         {{"model", model_name(settings, model)}}));
  }
  return json;
}

}  // namespace nnfuzz
