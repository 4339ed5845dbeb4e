#include "record/headroom.h"

#include <tuple>
#include "record/search_state.h"

namespace nnfuzz {
namespace {

void columns(const auto& column) {
  column("value", &LayerHigh::value);
  column("profiled", &LayerHigh::profiled);
  column("seed", &LayerHigh::seed);
  column("recipe", &LayerHigh::recipe);
  column("peak", &LayerHigh::peak);
}

}  // namespace

std::string encode_headroom(const Headroom& headroom) {
  SearchState state;
  columns([&](const char* name, auto member) { state.put(name, headroom, member); });
  return state.encode();
}

std::optional<Headroom> decode_headroom(std::string_view bytes) {
  const auto state = SearchState::decode(bytes);
  if (!state) return std::nullopt;
  Headroom headroom(state->rows("value"));
  bool whole = true;
  columns([&](const char* name, auto member) { whole &= state->get(name, headroom, member); });
  return whole ? std::optional(headroom) : std::nullopt;
}

void unite(Headroom& headroom, const Headroom& other) {
  const auto order = [](const LayerHigh& high) {
    return std::tuple(high.value, high.peak, high.seed, encode_recipe(high.recipe));
  };
  headroom.resize(std::max(headroom.size(), other.size()));
  for (size_t i = 0; i < other.size(); ++i) {
    if (order(other[i]) > order(headroom[i])) headroom[i] = other[i];
  }
}

}  // namespace nnfuzz
