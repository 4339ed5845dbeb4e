#include "report/contact_sheet.h"

#include <algorithm>

#include "base/console.h"
#include "image/sheet.h"
#include "report/examples.h"
#include "report/overlay.h"
#include "store/rebuild.h"

namespace nnfuzz {
namespace {

std::string caption(const RunSettings& settings, const Finding& finding) {
  const Opinion& main = finding.opinions.main();
  std::string label = settings.class_name(main.label);
  if (worst_condition(finding.recipe) != nullptr && finding.kind != FindingKind::kDisagreement) {
    return fmt::format("as {}\n{}", label, describe(finding.recipe));
  }
  if (finding.opinions.dissent().label != main.label) {
    return label + "\nvs " + settings.class_name(finding.opinions.dissent().label);
  }
  if (finding.seed == kNoSeed) return settings.class_name(finding.expected) + "\nas " + label;
  if (main.label == kNonFiniteLabel) return label;
  return fmt::format("as {}\n{}", label, percent(main.confidence, 0));
}

// The seed, and the finding beside it.
std::array<Tile, 2> scene_tiles(const RunSettings& settings, const Seed& seed,
                                const Finding& finding, ConstPixels pixels) {
  const auto said = [&](const Opinion& opinion) {
    return fmt::format("{} {}", settings.class_name(opinion.label), percent(opinion.confidence, 0));
  };
  const auto& targets = seed.opinions.scene->targets;
  const std::string before =
      fmt::format("{}{} {}", finding.right_answer() == kNothing ? "no " : "",
                  settings.class_name(finding.expected),
                  finding.object >= 0 ? percent(targets.at(finding.object).clean, 0) : "");
  const std::string after =
      said(finding.opinions.main()) + (settings.kind->failure != Failure::kWrongLabel
                                           ? " vs " + said(finding.opinions.dissent())
                                           : "");
  return {Tile{drawn_seed(settings, seed, finding), fmt::format("{}\n#{}", before, finding.seed)},
          Tile{drawn_finding(settings, seed, finding, pixels),
               fmt::format("{}\n{}", after, describe(finding.recipe)), true}};
}

}  // namespace

void write_contact_sheet(const RunStore& store, const Summary& summary) {
  const RunSettings& settings = store.settings();
  const int columns = !settings.classifies() ? 4 : settings.shape.width > 128 ? 6 : 12;
  const bool seeded = settings.kind->seeded;
  const int group = seeded ? 2 : 1;
  const size_t room = columns / group * (settings.shape.width > 128 ? 4 : 6);
  const auto image = [&](ConstPixels pixels) {
    return Image{settings.shape, {pixels.begin(), pixels.end()}};
  };

  std::vector<Finding> findings = seeded ? examples(store, summary) : store.findings(room);
  if (seeded) findings.resize(std::min(findings.size(), room));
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
    if (!settings.classifies()) {
      std::ranges::move(
          scene_tiles(settings, seeds.at(finding.seed), finding, rebuilder.image(finding)[0]),
          std::back_inserter(tiles));
      continue;
    }
    if (finding.seed != kNoSeed) {
      tiles.push_back(
          {image(seeds.at(finding.seed).pixels),
           fmt::format("{}\n#{}", settings.class_name(finding.expected), finding.seed)});
    }
    tiles.push_back({image(rebuilder.image(finding)[0]), caption(settings, finding), true});
  }
  if (tiles.empty())
    tiles.push_back({image(std::vector<uint8_t>(settings.shape.size())), "no\nfindings"});
  const int used_columns = std::min(columns, static_cast<int>(tiles.size()));
  write_file(
      store.folder().contact_sheet(),
      contact_sheet_png(tiles, used_columns, group, settings.classifies() ? 256 : kOverlaySide));
}

}  // namespace nnfuzz
