// What the layers' blame says of a cause; see causes.h.
#include <fmt/ranges.h>

#include "base/error.h"
#include "explain/causes.h"
#include "graph/operators.h"
#include "triage/blame.h"

namespace nnfuzz {
namespace {

// Below this ratio of signal to noise, a layer is another one, and no copy.
constexpr double kUnlikeDb = 10;

// Those with weights, or else the first.
std::vector<std::string> leading_nodes(const Graph& graph, const LayerNoise& layer) {
  std::vector<std::string> nodes;
  for (const Node& node : graph.nodes()) {
    if (!weights_of(graph, node).empty() && std::ranges::count(layer.nodes, node_name(node)) > 0)
      nodes.push_back(node_name(node));
  }
  return nodes.empty() ? std::vector{layer.nodes.front()} : nodes;
}

}  // namespace

Blame blame_planted(const Planting& planted) try {
  constexpr size_t kPhotos = 6;
  const Study& study = planted.study();
  const Model reference = study.reference().with_preprocess(planted.feed().spec());
  Images images{reference.shape()};
  std::vector<size_t> photos = planted.telling_photos();
  photos.resize(std::clamp<size_t>(photos.size(), 1, kPhotos));
  for (const size_t place : photos) {
    const Photo& photo = study.photos()[place];
    Images own = framed(photo, reference.view());
    own.photos[0].framed = std::make_shared<const std::vector<FramedPhoto>>(
        1, FramedPhoto{study.copy().view(), framed(photo, study.copy().view()).pixels});
    images.add(own[0], own.photos[0]);
  }
  return blame_layers(reference, study.copy(), images.span(), study.pool()).value_or(Blame());
} catch (const InputError& error) {
  return {.note = fmt::format("the layers cannot be compared ({})", error.what())};
}

bool belies_feed(const Blame& blame) {
  constexpr double kLeastDb = 15;
  const auto first = std::ranges::find(blame.layers, 0, &LayerNoise::place);
  return first != blame.layers.end() && first->own_db < kLeastDb;
}

bool has_one_bad_layer(const Blame& blame) {
  return !blame.layers.empty() && blame.layers[0].harm > 0.85 && blame.layers[0].own_db < 20;
}

std::optional<Explanation> layer_cause(const Study& study, const Blame& blame,
                                       bool outputs_differ) {
  constexpr size_t kMostLayers = 6;
  constexpr double kLeastShare = 0.02;
  std::vector<LayerNoise> layers = blame.layers;
  const auto is_unlike = [](const LayerNoise& layer) { return layer.own_db < kUnlikeDb; };
  const size_t unlike = std::ranges::count_if(layers, is_unlike);
  if (unlike > 1 && 2 * unlike >= layers.size()) return std::nullopt;
  if (outputs_differ)
    std::erase_if(layers, [&](const LayerNoise& layer) {
      return is_unlike(layer) || layer.place + 1 == blame.layers.size();
    });
  double whole = 0;
  for (const LayerNoise& layer : layers) whole += layer.harm;
  if (whole == 0) return std::nullopt;

  const bool rounded = study.copy().cost().low_precision && !study.reference().cost().low_precision;
  Explanation cause{Explanation::kLayer};
  std::vector<std::string> named;
  std::vector<std::string> others;
  for (const LayerNoise& layer : layers) {
    if (named.size() == kMostLayers || layer.harm < kLeastShare * whole) break;
    const std::vector<std::string> leading = leading_nodes(study.reference().graph(), layer);
    // Rounding is of weights, but any of a layer's nodes may have been changed.
    named.push_back(fmt::format(
        "{} ({})", fmt::join(rounded || layer.nodes.size() > 4 ? leading : layer.nodes, " with "),
        percent(layer.harm / whole, 0)));
    cause.nodes.insert(cause.nodes.end(), leading.begin(), leading.end());
    std::ranges::copy_if(layer.nodes, std::back_inserter(others), [&](const std::string& node) {
      return std::ranges::count(leading, node) == 0;
    });
    cause.explains += layer.harm / whole;
  }

  const size_t changed =
      std::ranges::count_if(layers, [](const LayerNoise& layer) { return layer.own_db < 45; });
  // Where most layers have other weights, the worst few are only the most sensitive ones.
  if (named.empty() ||
      (!rounded && changed > 2 && 2 * changed > layers.size() && layers[0].harm < 0.8 * whole))
    return std::nullopt;
  cause.nodes.insert(cause.nodes.end(), others.begin(), others.end());
  const bool by_rounding = rounded && !is_unlike(layers[0]);
  cause.text = fmt::format("{} the harm, by {}: {}",
                           named.size() == 1 ? "one layer does" : "these layers do",
                           by_rounding ? "rounding"
                           : rounded   ? "rounding or other weights"
                                       : "other weights or arithmetic",
                           fmt::join(named, ", "));
  cause.fix = rounded ? "keep those nodes in float, as `python -m nnfuzz.int8` does, or give the "
                        "JSON's `nodes` to your quantizer as nodes_to_exclude"
                      : "compare those nodes' weights and attributes with the reference's, and "
                        "export the copy again";
  return cause;
}

}  // namespace nnfuzz
