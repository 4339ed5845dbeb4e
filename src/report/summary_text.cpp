// The summary in words; see summary.h.
#include <fmt/ranges.h>

#include <utility>
#include "base/console.h"
#include "base/hash.h"
#include "base/text.h"
#include "coverage/space.h"
#include "report/summary.h"
#include "report/sweep_text.h"

namespace nnfuzz {
namespace {

std::string headline(const Summary& summary) {
  const std::string model = one_line(summary.settings.model.file.given);
  if (summary.search.error_rate) {
    return fmt::format("{}: {} of {} got another label than the one requested: {}\n", model,
                       with_commas(summary.findings), counted(summary.inputs, "generated image"),
                       share_text(*summary.search.error_rate));
  }
  return fmt::format("{}: {} of {} broke: {}\n", model, with_commas(summary.seeds.broken),
                     counted(summary.seeds.used, "seed"), share_text(summary.broken_share()));
}

std::string mildest_rows(const Summary& summary) {
  constexpr size_t kShown = 5;
  std::string out;
  for (const Mildest& one :
       std::span(summary.search.mildest).first(std::min(summary.search.mildest.size(), kShown))) {
    out += text_row(out.empty() ? "mildest" : "",
                    fmt::format("{}: {}, at a median severity of {:g}",
                                one.condition != nullptr ? condition_words(*one.condition) : "all",
                                counted(one.seeds, "seed"), one.median_severity));
  }
  return out;
}

std::string search_rows(const Summary& summary) {
  std::string found = fmt::format("{} in {}", counted(summary.findings, "distinct image"),
                                  counted(summary.buckets, "bucket"));
  if (const size_t count = summary.kinds.at(FindingKind::kNonFinite); count > 0) {
    found += fmt::format("; {} with NaN or infinite scores", with_commas(count));
  }
  for (const auto [kind, count] : summary.kinds) {
    if (summary.search.objects && count > 0 && kind != FindingKind::kNonFinite &&
        kind != FindingKind::kDisagreement)
      found +=
          fmt::format("; {} {}", with_commas(count), replace_all(kind_name(kind), {{"_", " "}}));
  }
  std::string out =
      (summary.search.objects ? objects_text(*summary.search.objects, summary.settings) : "") +
      text_row("findings", found);
  if (!summary.search.overflow.empty()) out += text_row("", summary.search.overflow);
  out +=
      text_row("search",
               fmt::format("{}{}: {} in {:.1f} s ({}/s), {}", fmt::join(summary.guides(), ", "),
                           summary.settings.search.schedule == kDeepHunterSchedule
                               ? ""
                               : " by " + summary.settings.search.schedule,
                           counted(summary.inputs, "input"), summary.seconds,
                           with_commas(static_cast<size_t>(ratio(summary.inputs, summary.seconds))),
                           stop_text(summary.stopped)));
  const SeedCounts& seeds = summary.seeds;
  out += count_row("untried", seeds.used - seeds.tried, "seed",
                   " had no fair try, and may break with more --runs");
  out += count_row("rejected", summary.rejected, "mutant", " that the constraint refused, not run");
  out += count_row("set aside", seeds.given - seeds.used, "seed",
                   " " + summary.task().words.set_aside);
  out += count_row("left out", summary.search.seeds_left_out, "image",
                   ", to fit --time; --max-seeds 0 takes all");
  out += unread_rows(summary);
  if (summary.search.unguided && summary.search.unguided->images > 0) {
    out +=
        text_row("unguided", "it fails on " + rate_text(*summary.search.unguided, "random mutant"));
  }
  return out;
}

std::string coverage_rows(const Summary& summary) {
  std::string out;
  for (const auto& [criterion, initial, last] : summary.search.coverage) {
    out += text_row(out.empty() ? "coverage" : "",
                    fmt::format("{:<4} {:>6} -> {:>6}", criterion, level_text(criterion, initial),
                                level_text(criterion, last)));
  }
  if (summary.search.profile_source == "the seeds")
    out += text_row("", "(ranges profiled on the seeds)");
  const char* heading = "headroom";
  for (const std::string& remark : headroom_remarks(summary))
    out += text_row(std::exchange(heading, ""), remark);
  return out;
}

std::string referee_rows(const Summary& summary) {
  std::string out;
  if (summary.search.error_rate) {
    out += text_row("caution", "the requested class is not ground truth; look at the images");
  }
  if (!summary.search.referee) return out;
  const auto [kept, agreement, seeds_broken] = *summary.search.referee;
  out +=
      text_row("referee", fmt::format("{} keeps the label of {} of {}: {}; it doubts {}",
                                      summary.settings.referee->file.given, with_commas(kept),
                                      counted(summary.findings, "finding"), share_text(agreement),
                                      with_commas(summary.findings - kept)));
  if (summary.seeds.used > 0)
    out += text_row("", counted(seeds_broken, "seed") + " broke with the label kept");
  if (kept < summary.findings)
    out += text_row(
        "", "a referee can be wrong too; the report shows what it doubts, for you to judge");
  return out;
}

std::string rate_rows(const char* heading, const Comparison& comparison, bool labelled) {
  const Estimate rate = comparison.disagreement.estimate();
  if (rate.images == 0) return {};
  std::string out = text_row(heading, fmt::format("disagree on {} of {}: {}",
                                                  with_commas(comparison.disagreement.events()),
                                                  with_commas(rate.images), share_text(rate)));
  if (!labelled) return out;
  return out + text_row("", "accuracy " + change_text(comparison.accuracy_change.estimate()));
}

std::string against_rows(const Differential& other, const Summary& summary) {
  const RunSettings& settings = summary.settings;
  std::string out =
      fmt::format("\nAgainst {}\n", one_line(settings.against[other.other].file.given));
  const bool classes = settings.labelled && summary.task().parts.label;
  out += rate_rows("clean", other.clean.all, classes);
  out += rate_rows("unguided", other.unguided.all, classes);
  out += text_row(
      "searched",
      fmt::format("{} from {} (counts, not rates): {}, {}", counted(other.findings, "disagreement"),
                  counted(other.seeds.size(), "seed"), counted(other.near_ties(), "near-tie"),
                  counted(other.confident_flips, "confident flip")));
  if (settings.labelled) {
    out += text_row(
        "", fmt::format("{}, {} fixed, {} both wrong", counted(other.regressions, "regression"),
                        with_commas(other.fixes), with_commas(other.both_wrong())));
  }
  return out + blame_rows(other.blame, summary.run);
}

}  // namespace

std::string text_row(std::string_view heading, std::string_view body) {
  return fmt::format("  {:<11} {}\n", heading, one_line(body));
}

std::string blame_rows(const Blame& blame, const std::string& run) {
  if (!blame.overflow.empty()) return text_row("blame", blame.overflow);
  constexpr size_t kLayersShown = 3;
  std::string out;
  for (size_t i = 0; i < std::min(blame.layers.size(), kLayersShown); ++i) {
    const LayerNoise& layer = blame.layers[i];
    if (layer.own_db > 100 && i > 0) break;  // float32's own rounding
    const std::string harm = layer.harm > 0 ? percent(layer.harm, 0) + " of the harm, " : "";
    const auto nodes = std::span(layer.nodes).first(std::min<size_t>(layer.nodes.size(), 6));
    out += text_row(
        i == 0 ? "blame" : "",
        fmt::format("{}: {}{:.1f} dB; nodes {}{}", layer.tensor, harm, layer.own_db,
                    fmt::join(nodes, ", "), nodes.size() < layer.nodes.size() ? ", ..." : ""));
  }
  if (blame.renamed)
    out += text_row("", "the nodes have those names in " + RunFolder(run).named_model().string() +
                            "; quantize that");
  if (!blame.note.empty()) out += text_row(blame.layers.empty() ? "blame" : "", blame.note);
  return out;
}

std::string count_row(std::string_view heading, size_t count, std::string_view noun,
                      const std::string& rest) {
  return count > 0 ? text_row(heading, counted(count, noun) + rest) : "";
}

std::string unread_rows(const Summary& summary) {
  std::string skipped = count_row("skipped", summary.skipped_images, "unreadable image");
  if (summary.missing_shards.empty()) return skipped;
  return skipped + text_row("partial", fmt::format("without shard {}",
                                                   fmt::join(summary.missing_shards, ", ")));
}

std::string runtime_rows(const Summary& summary) {
  const auto is_usual = [&](const RuntimeRecord& one) {
    return one.name == kOnnxRuntime && one.precision == "float32" &&
           one.version == summary.runtimes[0].version &&
           summary.settings.model.spec.onnxruntime.empty();
  };
  std::string out;
  for (const auto& [model, name, version, precision] : summary.runtimes) {
    if (std::ranges::all_of(summary.runtimes, is_usual)) break;
    out += text_row(out.empty() ? "runtime" : "",
                    fmt::format("{} on {} {} ({})", model, name, version, precision));
  }
  for (const std::string& caution : summary.cautions) out += text_row("caution", caution);
  return out;
}

std::string stop_text(Stop stop) {
  if (stop == Stop::kCoverage) return "stopped at the coverage asked for";
  if (stop == Stop::kSettled) return "stopped once the verdict was settled";
  if (stop == Stop::kRejected) return "stopped for lack of valid mutants";
  if (stop == Stop::kRuns) return "stopped at its budget of inputs";
  return stop == Stop::kTime ? "stopped at its time budget" : stop_name(stop);
}

std::string summary_text(const Summary& summary) {
  if (summary.settings.kind->swept)
    return summary.sweep.verdict ? check_text(summary) : sweep_text(summary);
  std::string out = headline(summary) + mildest_rows(summary) + search_rows(summary) +
                    referee_rows(summary) + coverage_rows(summary) + runtime_rows(summary) +
                    text_row("digest", to_hex(summary.digest));
  for (const Differential& other : summary.search.against) out += against_rows(other, summary);
  if (!summary.search.gates.empty()) out += "\n";
  for (const GateResult& gate : summary.search.gates) out += gate_lines(gate);
  return out;
}

}  // namespace nnfuzz
