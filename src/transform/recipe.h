// How a mutant is made from its seed: a short list of steps with concrete, integer parameters.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "transform/transform.h"

namespace nnfuzz {

inline bool is_warp(const Step& step) { return step.transform->warp != nullptr; }
inline bool is_sparse(const Step& step) { return step.transform->sparse; }
inline bool uses_field(const Step& step) { return step.transform->extra == Extra::kField; }

// At most one step is a warp, and at most one uses the field.
struct Recipe {
  static constexpr size_t kMaxSteps = 8;

  std::array<Step, kMaxSteps> slots{};
  uint8_t count = 0;
  Field field{};
  Window window;  // what its conditions change; other transforms change the whole image

  std::span<const Step> steps() const { return {slots.data(), count}; }
  std::span<Step> steps() { return {slots.data(), count}; }
  void add(const Step& step) { slots.at(count++) = step; }
  void remove(size_t index);
  bool has(bool (*test)(const Step&)) const { return std::ranges::any_of(steps(), test); }
};

// Sets one of the field's kFieldCells in every channel, so that it changes light and not hue. A
// stored recipe may have channels that differ.
inline void set_cell(Field& field, int channels, size_t cell, int value) {
  std::fill_n(&field[cell * channels], channels, static_cast<int8_t>(value));
}

// Appends the stored form: the number of steps; each one's id, two amounts and key, little-endian
// in 1, 2, 2 and 4 bytes; and any field, without its last zeros, or else any window.
void encode_recipe(const Recipe& recipe, std::string& bytes);
std::string encode_recipe(const Recipe& recipe);
// Empty for bytes that are no valid recipe.
std::optional<Recipe> decode_recipe(std::string_view bytes);

// "rotate 6°, brightness +9".
std::string describe(const Recipe& recipe);

}  // namespace nnfuzz
