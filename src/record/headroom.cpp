#include "record/headroom.h"

#include <tuple>
#include "record/search_state.h"

namespace nnfuzz {
namespace {

void save_or_restore(SearchState& state, Headroom& headroom) {
  state.column("value", headroom, &LayerHigh::value);
  state.column("profiled", headroom, &LayerHigh::profiled);
  state.column("seed", headroom, &LayerHigh::seed);
  state.column("recipe", headroom, &LayerHigh::recipe);
  state.column("peak", headroom, &LayerHigh::peak);
}

}  // namespace

std::string encode_headroom(Headroom headroom) {
  SearchState state;
  save_or_restore(state, headroom);
  return state.encode();
}

std::optional<Headroom> decode_headroom(std::string_view bytes) {
  SearchState state(bytes);
  Headroom headroom(state.rows("value"));
  save_or_restore(state, headroom);
  return state.fits() ? std::optional(headroom) : std::nullopt;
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
