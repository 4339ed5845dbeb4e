// The HTML report's images; see page_parts.h.
#include <absl/strings/escaping.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include <ranges>
#include "base/hash.h"
#include "image/codec.h"
#include "image/resize.h"
#include "report/overlay.h"
#include "report/page_parts.h"
#include "store/rebuild.h"
#include "store/showcase.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

constexpr int kLongestSide = 256;

Shape shown_shape(Shape shape) {
  const int side = std::max({shape.height, shape.width, kLongestSide});
  return {std::max(1, shape.height * kLongestSide / side),
          std::max(1, shape.width * kLongestSide / side), shape.channels};
}

Image shrunk_to_show(Shape shape, ConstPixels pixels) {
  Image shown{shown_shape(shape), std::vector<uint8_t>(shown_shape(shape).size())};
  fit_image(shape, pixels, shown.shape, {}, shown.pixels);
  return shown;
}

std::string png_text(Shape shape, ConstPixels pixels) {
  const Image shown = shrunk_to_show(shape, pixels);
  return absl::Base64Escape(encode_png(shown.shape, shown.pixels));
}

bool is_large_sweep(const RunSettings& settings) {
  return settings.kind->swept && shown_shape(settings.shape) != settings.shape;
}

// Boxes need more pixels than a label does. A JPEG will do for them and for a sweep's large images,
// since the page shows no exact difference of either.
std::string picture_text(const RunSettings& settings, const Image& image) {
  const auto jpeg_text = [](const Image& shown) {
    return absl::Base64Escape(encode_jpeg(shown.shape, shown.pixels, 90));
  };
  if (has_overlay(settings)) return jpeg_text(image);
  if (is_large_sweep(settings)) return jpeg_text(shrunk_to_show(image.shape, image.pixels));
  return png_text(image.shape, image.pixels);
}

Json predictions_json(const RunSettings& settings, const Predictions& predictions) {
  Json json = Json::array();
  for (const Prediction& prediction : predictions.each()) {
    json.push_back({{"label", shown_class(settings, prediction.code())},
                    {"confidence", prediction.confidence}});
  }
  return json;
}

Json form_json(const SeedIndex& seeds, const Finding& finding, Rebuilder& rebuilder) {
  const RunSettings& settings = seeds.store().settings();
  const ConstPixels pixels = rebuilder.image(finding)[0];
  std::set<std::string> transforms;
  for (const Step& step : finding.recipe.steps()) transforms.emplace(plain_name(*step.transform));
  return {
      {"png", picture_text(settings, drawn_finding(settings, rebuilder.seed(), finding, pixels))},
      {"opinions", predictions_json(settings, finding.predictions)},
      {"recipe", describe(finding.recipe)},
      {"in_units", in_units(finding.recipe, settings.shape)},
      {"transforms", transforms}};
}

Json card_json(const Finding& finding, const SeedIndex& seeds, Rebuilder& rebuilder) {
  const RunSettings& settings = seeds.store().settings();
  Json card{{"id", to_hex(finding.hash)},
            {"kind", shown_kind(finding)},
            {"expected", shown_class(settings, finding.expected)},
            {"found", form_json(seeds, finding, rebuilder)}};
  if (finding.referee != Referee::kAbsent) card["kept"] = finding.referee == Referee::kKeeps;
  if (finding.seed == kNoSeed) return card;
  const Seed& seed = *rebuilder.seed();
  card["right"] = shown_class(settings, finding.right_answer());
  const Json score =
      finding.object >= 0 ? Json(seed.truth.targets.at(finding.object).clean) : Json();
  card["seed"] = {
      {"row", seed.row},
      {"name", seed.name},
      {"png", picture_text(settings, drawn_seed(settings, seed, finding))},
      {"opinions", seed.truth.annotation.label
                       ? predictions_json(settings, seed.predictions)
                       : Json::array({{{"label", card["right"]}, {"confidence", score}}})}};
  return card;
}

}  // namespace

std::string html_gallery(const RunStore& store, const std::vector<Example>& shown, size_t room,
                         WorkerPool& pool, const Deadline& deadline) {
  const RunSettings& settings = store.settings();
  // That is 30 pairs of pictures or more, each of which takes decoding a photo and changing it.
  constexpr size_t kRoomOfLargeSweep = 4'000'000;
  if (is_large_sweep(settings)) room = std::min(room, kRoomOfLargeSweep);

  const MinimizedFindings minimized = store.minimized();
  const SeedIndex seeds(store);
  std::vector<Rebuilder> rebuilders(pool.size(), Rebuilder(seeds));
  std::string cards;
  // A few at a time, since it is not known how many will fit.
  std::vector<std::string> made(size_t{4} * pool.size());
  for (size_t first = 0, taken = 0; first < shown.size() && taken == first; first += made.size()) {
    const size_t count = std::min(made.size(), shown.size() - first);
    std::vector<Finding> findings;
    for (const Example& one : std::span(shown).subspan(first, count))
      findings.push_back(one.whole(store));
    pool.run(count, [&](int worker, size_t i) {
      Json card = card_json(findings[i], seeds, rebuilders[worker]);
      if (const auto milder = minimized.find(findings[i].hash); milder != minimized.end()) {
        card["minimized"] = form_json(seeds, milder->second, rebuilders[worker]);
      }
      made[i] = json_text(card);
    });
    for (size_t i = 0; i < count && cards.size() + made[i].size() <= room; ++i) {
      cards.append(taken++ > 0 ? "," : "").append(made[i]);
    }
    if (deadline.passed()) break;
  }
  return fmt::format(R"({{"cards":[{}],"shrunk":{}}})", cards,
                     std::max(settings.shape.height, settings.shape.width) >
                         (has_overlay(settings) ? kOverlaySide : kLongestSide));
}

Json html_headroom(const RunStore& store, const Summary& summary) {
  constexpr size_t kShown = 4;
  const RunSettings& settings = store.settings();
  std::multimap<double, size_t, std::greater<>> furthest;
  for (size_t i = 0; i < summary.search.headroom.size(); ++i) {
    if (summary.search.headroom[i].measured())
      furthest.emplace(summary.search.headroom[i].reached(), i);
  }
  Json json{{"remarks", headroom_remarks(summary)}, {"images", Json::array()}};
  const SeedIndex seeds(store);
  Rebuilder rebuilder(seeds);
  for (const auto& [reached, layer] : furthest | std::views::take(kShown)) {
    const LayerHigh& high = summary.search.headroom[layer];
    json["images"].push_back(
        {{"layer", settings.search.layers[layer]},
         {"png", png_text(settings.shape, rebuilder.render(high.seed, high.recipe).first[0])}});
  }
  return json;
}

}  // namespace nnfuzz
