#include "report/html_gallery.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "campaign/minimize.h"
#include "image/codec.h"
#include "image/resize.h"
#include "report/html_figures.h"

namespace nnfuzz {
namespace {

constexpr size_t kMostCards = 300;
constexpr int kLongestSide = 256;

std::string base64(std::string_view bytes) {
  constexpr const char* kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  char* out = text.data();
  uint32_t held = 0;
  int bits = 0;
  for (const uint8_t byte : as_bytes(bytes)) {
    held = held << 8 | byte;
    for (bits += 8; bits >= 6; bits -= 6) *out++ = kDigits[held >> (bits - 6) & 63];
  }
  if (bits > 0) *out = kDigits[held << (6 - bits) & 63];
  return text;
}

Shape shown_shape(Shape shape) {
  const int side = std::max({shape.height, shape.width, kLongestSide});
  return {std::max(1, shape.height * kLongestSide / side),
          std::max(1, shape.width * kLongestSide / side), shape.channels};
}

std::string png_text(Shape shape, ConstPixels pixels) {
  const Shape shown = shown_shape(shape);
  std::vector<uint8_t> fitted(shown.size());
  fit_image(shape, pixels, shown, Framing::kStretch, fitted);
  return base64(encode_png(shown, fitted));
}

// As the gallery is filtered: a disagreement is a confident flip or a near-tie.
std::string_view shown_kind(const Finding& finding) {
  if (finding.kind != FindingKind::kDisagreement) return kind_name(finding.kind);
  const Opinion& main = finding.opinions.main();
  for (const Opinion& other : finding.opinions.others()) {
    if (other.label != main.label && is_confident_flip(main, other)) return "confident_flip";
  }
  return "near_tie";
}

std::vector<Finding> candidates(const RunStore& store, size_t findings) {
  constexpr size_t kMostPixels = size_t{128} << 20;
  const RunSettings& settings = store.settings();
  if (!settings.generated()) return store.findings(1);
  // A bucket's best flatter the generator, so sample from all while they fit in memory.
  if (findings * settings.shape.size() <= kMostPixels) return store.findings(0);
  return store.findings(1 + kMostCards / settings.classes);
}

// In the order of their hashes, so that any first few are a fair sample; but the kinds, and a
// generator's classes, take turns, so that a rare one is not crowded out.
std::vector<Finding> sample(std::vector<Finding> findings) {
  std::ranges::sort(findings, {}, &Finding::hash);
  std::map<std::pair<std::string_view, int32_t>, size_t> taken;
  std::set<std::tuple<size_t, std::string_view, int32_t, size_t>> order;
  for (size_t i = 0; i < findings.size(); ++i) {
    const std::string_view kind = shown_kind(findings[i]);
    const int32_t label = findings[i].seed == kNoSeed ? findings[i].expected : 0;
    order.emplace(taken[{kind, label}]++, kind, label, i);
    if (order.size() > kMostCards) order.erase(std::prev(order.end()));
  }
  std::vector<Finding> chosen;
  chosen.reserve(order.size());
  for (const auto& entry : order) chosen.push_back(std::move(findings[std::get<3>(entry)]));
  return chosen;
}

struct Minimized {
  std::vector<Finding> findings;
  std::string note;
};

// As many of the first as take a few seconds at most.
Minimized minimize_first(const std::vector<Finding>& findings, const SeedIndex& seeds,
                         WorkerPool& pool, Console& console) {
  constexpr size_t kAffordable[] = {kMostCards, 60, 12};
  const RunStore& store = seeds.store();
  if (findings.empty() || store.settings().generated()) return {};
  try {
    throw_if_interrupted();
    const Panel panel = load_panel(store.folder(), store.settings(), false);
    const size_t affordable = panel.main.heavy() ? 4 : kAffordable[panel.main.size_class()];
    const size_t count = (affordable + panel.others.size()) / (1 + panel.others.size());
    std::vector<Finding> first(findings.begin(),
                               findings.begin() + std::min(count, findings.size()));
    minimize(first, seeds, panel, pool, console);
    return {std::move(first), ""};
  } catch (const Interrupted&) {
    return {{}, "nnfuzz was interrupted; `nnfuzz report` minimises them"};
  } catch (const InputError& error) {
    return {{}, error.what()};
  }
}

Json opinions_json(const RunSettings& settings, const Opinions& opinions) {
  Json json = Json::array();
  for (const Opinion& opinion : std::span(opinions.all).first(opinions.count)) {
    json.push_back(
        {{"label", shown_class(settings, opinion.label)}, {"confidence", opinion.confidence}});
  }
  return json;
}

Json form_json(const RunSettings& settings, const Finding& finding, Rebuilder& rebuilder) {
  std::set<std::string> transforms;
  for (const Step& step : finding.recipe.steps())
    transforms.insert(info(transform_of(step.kind)).name);
  return {{"png", png_text(settings.shape, rebuilder.image(finding)[0])},
          {"opinions", opinions_json(settings, finding.opinions)},
          {"recipe", describe(finding.recipe)},
          {"transforms", transforms}};
}

Json card_json(const Finding& finding, const SeedIndex& seeds, Rebuilder& rebuilder) {
  const RunSettings& settings = seeds.store().settings();
  Json card{{"id", to_hex(finding.hash)},
            {"kind", shown_kind(finding)},
            {"expected", shown_class(settings, finding.expected)},
            {"found", form_json(settings, finding, rebuilder)}};
  if (finding.referee != Referee::kAbsent) card["kept"] = finding.referee == Referee::kKeeps;
  if (finding.seed == kNoSeed) return card;
  const Seed& seed = seeds.at(finding.seed);
  card["seed"] = {{"row", seed.row},
                  {"name", seed.name},
                  {"png", png_text(settings.shape, seed.pixels)},
                  {"opinions", opinions_json(settings, seed.opinions)}};
  return card;
}

}  // namespace

Json html_gallery(const RunStore& store, size_t findings, size_t room, WorkerPool& pool,
                  Console& console) {
  const RunSettings& settings = store.settings();
  const std::vector<Finding> shown = sample(candidates(store, findings));
  const SeedIndex seeds(store);
  const Minimized minimized = minimize_first(shown, seeds, pool, console);
  Rebuilder rebuilder(seeds);
  Json cards = Json::array();
  for (size_t i = 0; i < shown.size(); ++i) {
    Json card = card_json(shown[i], seeds, rebuilder);
    if (i < minimized.findings.size())
      card["minimized"] = form_json(settings, minimized.findings[i], rebuilder);
    const size_t size = json_text(card).size();
    if (size > room) break;
    room -= size;
    cards.push_back(std::move(card));
  }
  return {{"cards", std::move(cards)},
          {"shrunk", shown_shape(settings.shape) != settings.shape},
          {"note", minimized.note}};
}

}  // namespace nnfuzz
