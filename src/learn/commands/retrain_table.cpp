#include "learn/commands/retrain_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include "base/console.h"

namespace nnfuzz {
namespace {

struct Column {
  const char* key;
  const char* title;
  const char* noun;
};

constexpr Column kColumns[] = {{"broken", "broken by a fresh search", "seed"},
                               {"clean", "clean accuracy", "image"},
                               {"conditions", "trained conditions", "image"},
                               {"kept_out", "kept-out conditions", "image"},
                               {"held_out", "held-out findings", "finding"}};

constexpr const char* kRows[] = {"before", "control", "augmented", "after"};

std::string cell(const Json& row, const char* key) {
  if (row.value(key, Json()).is_null()) return "-";
  // A checkpoint of release 1 holds the value alone.
  if (!row.contains("rates")) return percent(row[key], 2);
  const Estimate rate = rate_from_json(row["rates"][key]);
  return fmt::format("{} ({})", percent(rate.value, 2), interval_text(rate));
}

std::string table(const Json& result) {
  const auto line = [&](std::string_view title, const auto& text_of) {
    std::string text = fmt::format("{:<10}", title);
    for (const Column& column : kColumns) {
      if (!result["before"].value(column.key, Json()).is_null())
        text += fmt::format("{:>27}", text_of(column));
    }
    return text + "\n";
  };
  std::string text = line("", [](const Column& column) { return column.title; });
  text += line("", [&](const Column& column) {
    return counted(result["before"]["rates"][column.key]["images"], column.noun);
  });
  for (const char* row : kRows) {
    if (!result[row].is_null())
      text += line(row, [&](const Column& column) { return cell(result[row], column.key); });
  }
  return text;
}

std::string whether_it_paid(const Estimate& change, bool search) {
  const std::string means = search ? "search" : "findings";
  const std::string figure =
      "Beside `augmented`, the share of seeds broken changes by " + change_text(change) + ".";
  if (change.high < 0) return fmt::format("The {} paid. {}", means, figure);
  if (change.low > 0) {
    return fmt::format(
        "The {} did not pay: random mutants did better. {} Keep that model with --save "
        "augmented{}.",
        means, figure, search ? "" : ", or try --search");
  }
  return fmt::format("These data do not show that the {} paid. {}", means, figure);
}

}  // namespace

void add_conclusions(const std::map<std::string, Outcomes>& rows, Json& result) {
  Json changes;
  for (const auto& [row, outcomes] : rows) {
    if (row == "after") continue;
    for (const auto& [measure, own] : outcomes)
      changes[row][measure] = rate_json(change_between(own, rows.at("after").at(measure)));
  }
  result.update({{"changes", changes}, {"paid", nullptr}, {"warnings", Json::array()}});
  const auto change = [&](const char* row, const char* measure) {
    return rate_from_json(changes[row][measure]);
  };

  std::string text;
  if (rows.at("before").at("broken").empty()) {
    text = "The model as given gets none of --test right, so there was nothing to search.";
  } else if (rows.contains("augmented")) {
    const Estimate broken = change("augmented", "broken");
    if (broken.high < 0 || broken.low > 0) result["paid"] = broken.high < 0;
    text = whether_it_paid(broken, result["search"]);
    if (changes["augmented"].contains("kept_out"))
      text += " Accuracy under kept-out conditions changes by " +
              change_text(change("augmented", "kept_out")) + ".";
  } else {
    text = "Beside `before`, the share of seeds broken changes by " +
           change_text(change("before", "broken")) +
           ". With no controls, that does not show whether plain augmentation would do as well.";
  }
  result["conclusion"] = text;

  // A fall of a point matters even where there are too few images to be sure of it.
  constexpr double kLargeFall = 0.01;
  if (const Estimate clean = change("before", "clean");
      clean.high < 0 || clean.value <= -kLargeFall) {
    result["warnings"].push_back(fmt::format(
        "clean accuracy fell: {}; lower --learning-rate, narrow the mutation, or give more --data",
        change_text(clean)));
  }
}

std::string retrain_text(const Json& result) {
  std::string text = table(result) + fmt::format(
                                         "\nWith 95% intervals. Each search had {}; a seed that is "
                                         "wrong as it is counts as broken.\n",
                                         counted(result["searched"].get<size_t>(), "input"));
  if (!result["control"].is_null())
    text +=
        "`control` had the steps of `after` on plain images, and `augmented` its time on random "
        "mutants.\n";
  if (const auto names = result["kept_out_conditions"].get<std::vector<std::string>>();
      !names.empty())
    text += fmt::format("Kept out of training: {}.\n", fmt::join(names, ", "));
  text += fmt::format("\n{}\nwrote {}", result["conclusion"].get<std::string>(),
                      one_line(result["model"].get<std::string>()));
  if (result["added"] > 0) {
    text += fmt::format(", trained with {}; {} held out",
                        counted(result["added"].get<size_t>(), "finding"),
                        with_commas(result["held_out"].get<size_t>()));
  }
  for (const char* row : {"control", "augmented"}) {
    if (result[row].contains("model"))
      text += "\nwrote " + one_line(result[row]["model"].get<std::string>());
  }
  return text + "\n";
}

}  // namespace nnfuzz
