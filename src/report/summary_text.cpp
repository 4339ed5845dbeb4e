// The summary in words; see summary.h.
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/console.h"
#include "report/summary.h"

namespace nnfuzz {
namespace {

std::string text(const Json& value) { return value.get<std::string>(); }

std::string joined(const Json& list) {
  return fmt::format("{}", fmt::join(list.get<std::vector<std::string>>(), ", "));
}

std::string row(std::string_view heading, std::string_view body) {
  return fmt::format("  {:<10} {}\n", heading, body);
}

std::string interval(const Json& rate, const char* key) {
  return fmt::format("{} (95% interval {} to {})", percent(rate[key], 2), percent(rate["low"], 2),
                     percent(rate["high"], 2));
}

std::string headline(const Json& summary) {
  if (summary["source"] == "generator") {
    return fmt::format("{}: {} of {} ({}) got another label than the one requested\n",
                       text(summary["model"]), with_commas(summary["findings"]),
                       counted(summary["inputs"], "generated image"),
                       percent(summary["error_rate"]));
  }
  const size_t broken = summary["seeds"]["broken"];
  const size_t used = summary["seeds"]["used"];
  return fmt::format("{}: {} of {} broke ({})\n", text(summary["model"]), with_commas(broken),
                     counted(used, "seed"),
                     percent(static_cast<double>(broken) / static_cast<double>(used)));
}

std::string stop_text(const Json& summary) {
  const std::string reason = summary["stopped"];
  if (reason == "coverage") return "stopped at the coverage asked for";
  if (reason == "runs") return "stopped at its budget of inputs";
  return reason == "time" ? "stopped at its time budget" : reason;
}

std::string search_rows(const Json& summary) {
  std::string found = fmt::format("{} in {}", counted(summary["findings"], "distinct image"),
                                  counted(summary["buckets"], "bucket"));
  if (const size_t count = summary["kinds"]["non_finite"]; count > 0) {
    found += fmt::format("; {} with NaN or infinite scores", with_commas(count));
  }
  std::string out = row("findings", found);
  out += row("search",
             fmt::format("{}: {} in {:.1f} s ({}/s), {}", joined(summary["guide"]),
                         counted(summary["inputs"], "input"), summary["seconds"].get<double>(),
                         with_commas(summary["inputs_per_second"]), stop_text(summary)));
  const size_t aside =
      summary["seeds"]["given"].get<size_t>() - summary["seeds"]["used"].get<size_t>();
  if (aside > 0)
    out += row("set aside", counted(aside, "seed") + " that the model gets wrong already");
  if (summary["skipped_images"] > 0) {
    out += row("skipped", counted(summary["skipped_images"], "unreadable image"));
  }
  if (!summary["missing_shards"].empty()) {
    out += row("partial", "without shard " + joined(summary["missing_shards"]));
  }
  if (summary.contains("unguided") && summary["unguided"]["images"] > 0) {
    out +=
        row("unguided", "random mutants fail at " + interval(summary["unguided"], "failure_rate"));
  }
  return out;
}

std::string coverage_rows(const Json& summary) {
  std::string out;
  for (const auto& [name, level] : summary["coverage"].items()) {
    out += row(out.empty() ? "coverage" : "",
               fmt::format("{:<4} {:>6} -> {:>6}", name, percent(level["initial"]),
                           percent(level["final"])));
  }
  if (summary.value("profile", "") == "the seeds") out += row("", "(ranges profiled on the seeds)");
  return out;
}

std::string referee_rows(const Json& summary) {
  const bool generated = summary["source"] == "generator";
  std::string out;
  if (generated)
    out += row("caution", "the requested class is not ground truth; look at the images");
  if (!summary.contains("referee")) return out;
  const Json& referee = summary["referee"];
  out +=
      row("referee", fmt::format("{} keeps the label of {} ({}) and doubts {}",
                                 text(referee["model"]), counted(referee["kept"], "finding"),
                                 percent(referee["agreement"]), with_commas(referee["doubted"])));
  if (!generated)
    out += row("", counted(referee["seeds_broken"], "seed") + " broke with the label kept");
  return out;
}

std::string rate_rows(const char* heading, const Json& rate) {
  if (rate["images"] == 0) return {};
  std::string out =
      row(heading, fmt::format("disagree on {} of {}: {}", with_commas(rate["disagreements"]),
                               with_commas(rate["images"]), interval(rate, "disagreement")));
  if (!rate.contains("accuracy_change")) return out;
  const auto points = [&](const char* key) {
    return 100 * rate["accuracy_change"][key].get<double>();
  };
  return out + row("", fmt::format("accuracy {:+.2f} points ({:+.2f} to {:+.2f})", points("value"),
                                   points("low"), points("high")));
}

std::string against_rows(const Json& other) {
  constexpr size_t kLayersShown = 3;
  std::string out = fmt::format("\nAgainst {}\n", text(other["model"]));
  out += rate_rows("clean", other["clean"]) + rate_rows("unguided", other["unguided"]);
  out += row("searched",
             fmt::format("{} from {} (counts, not rates): {}, {}",
                         counted(other["findings"], "disagreement"),
                         counted(other["seeds"], "seed"), counted(other["near_ties"], "near-tie"),
                         counted(other["confident_flips"], "confident flip")));
  if (other.contains("regressions")) {
    out += row(
        "", fmt::format("{}, {} fixed, {} both wrong", counted(other["regressions"], "regression"),
                        with_commas(other["fixes"]), with_commas(other["both_wrong"])));
  }
  const Json& blame = other["blame"];
  for (size_t i = 0; i < std::min(blame.size(), kLayersShown); ++i) {
    const double decibels = blame[i]["snr_db"];
    if (decibels > 100 && i > 0) break;  // float32's own rounding
    out += row(i == 0 ? "blame" : "",
               fmt::format("{} at {:.1f} dB; nodes {}", text(blame[i]["tensor"]), decibels,
                           joined(blame[i]["nodes"])));
  }
  if (!text(other["blame_note"]).empty())
    out += row(blame.empty() ? "blame" : "", text(other["blame_note"]));
  return out;
}

}  // namespace

std::string gate_text(const Json& gate) {
  const std::string name =
      text(gate["gate"]) + (gate.contains("model") ? " of " + text(gate["model"]) : "");
  const bool over = gate["value"] > gate["limit"] && gate["passed"] == false;
  return fmt::format("{}: {} is {} the limit of {:g}%{}", name, percent(gate["value"], 2),
                     over ? "over" : "within", 100 * gate["limit"].get<double>(),
                     gate["complete"] == true ? "" : ", but the measurement is incomplete");
}

std::string summary_text(const Json& summary) {
  std::string out = headline(summary) + search_rows(summary) + referee_rows(summary) +
                    coverage_rows(summary) + row("digest", text(summary["digest"]));
  for (const Json& other : summary.value("against", Json::array())) out += against_rows(other);
  if (!summary["gates"].empty()) out += "\n";
  for (const Json& gate : summary["gates"]) {
    out += fmt::format("{} {}\n", gate["passed"] == true ? "PASSED" : "FAILED", gate_text(gate));
  }
  return out;
}

}  // namespace nnfuzz
