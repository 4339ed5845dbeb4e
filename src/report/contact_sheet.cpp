// Draws findings.png; see pages.h.
#include <algorithm>

#include "base/console.h"
#include "image/sheet.h"
#include "report/overlay.h"
#include "report/page_parts.h"
#include "store/rebuild.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

std::string name_of(const RunSettings& settings, int32_t code) {
  return legible_name(settings.class_name(code), code);
}

std::string seed_caption(const RunSettings& settings, const Seed& seed, const Finding& finding) {
  if (settings.classless) return fmt::format("seed #{}", finding.seed);
  return fmt::format(
      "{}{}{}\n#{}", finding.absent ? "no " : "", name_of(settings, finding.expected),
      finding.object >= 0 ? " " + percent(seed.truth.targets.at(finding.object).clean, 0) : "",
      finding.seed);
}

std::string caption(const RunSettings& settings, const Finding& finding) {
  const Prediction& main = finding.predictions.main();
  const Prediction& other = finding.predictions.dissent();
  if (settings.classless && finding.kind != FindingKind::kNonFinite) {
    return fmt::format("similarity {}\n{}", percent(std::min(main.confidence, other.confidence)),
                       describe(finding.recipe));
  }
  const auto said = [&](const Prediction& one) {
    return name_of(settings, one.code()) +
           (finding.object == kWholeImage ? "" : " " + percent(one.confidence, 0));
  };
  if (finding.object != kWholeImage) {
    const bool compared = settings.kind->failure != Failure::kWrongLabel;
    return fmt::format("{}{}\n{}", said(main), compared ? " vs " + said(other) : "",
                       describe(finding.recipe));
  }
  if (worst_condition(finding.recipe) != nullptr && finding.kind != FindingKind::kDisagreement)
    return fmt::format("as {}\n{}", said(main), describe(finding.recipe));
  if (other.code() != main.code()) return said(main) + "\nvs " + said(other);
  if (finding.seed == kNoSeed) return name_of(settings, finding.expected) + "\nas " + said(main);
  return main.finite() ? fmt::format("as {}\n{}", said(main), percent(main.confidence, 0))
                       : said(main);
}

std::vector<Finding> first_examples(const RunStore& store, const Summary& summary, size_t most) {
  std::vector<Finding> findings;
  for (const Example& one : examples(store, summary)) {
    if (findings.size() < most) findings.push_back(one.whole(store));
  }
  return findings;
}

}  // namespace

void write_contact_sheet(const RunStore& store, const Summary& summary) {
  const RunSettings& settings = store.settings();
  const int columns = summary.task().parts.label ? (settings.shape.width > 128 ? 6 : 12) : 4;
  const bool seeded = settings.kind->seeded;
  const int group = seeded ? 2 : 1;
  const size_t room = columns / group * (settings.shape.width > 128 ? 4 : 6);

  std::vector<Finding> findings =
      seeded ? first_examples(store, summary, room) : store.findings(room);
  if (!settings.kind->swept) std::ranges::stable_sort(findings, {}, &Finding::expected);
  const MinimizedFindings shrunk = store.minimized();
  for (Finding& finding : findings) {
    if (shrunk.contains(finding.hash)) finding = shrunk.at(finding.hash);
  }

  const SeedIndex seeds(store);
  Rebuilder rebuilder(seeds);
  std::vector<Tile> tiles;
  const size_t shown = std::min(room, findings.size());
  for (size_t i = 0; i < shown; ++i) {
    const Finding& finding = findings[i * findings.size() / shown];
    const ConstPixels pixels = rebuilder.image(finding)[0];
    const Seed* seed = rebuilder.seed();
    if (seed != nullptr)
      tiles.push_back(
          {drawn_seed(settings, *seed, finding), seed_caption(settings, *seed, finding)});
    tiles.push_back(
        {drawn_finding(settings, seed, finding, pixels), caption(settings, finding), true});
  }
  if (tiles.empty())
    tiles.push_back(
        {{settings.shape, std::vector<uint8_t>(settings.shape.size())}, "no\nfindings"});
  const int used_columns = std::min(columns, static_cast<int>(tiles.size()));
  write_file(
      store.folder().contact_sheet(),
      contact_sheet_png(tiles, used_columns, group, has_overlay(settings) ? kOverlaySide : 256));
}

}  // namespace nnfuzz
