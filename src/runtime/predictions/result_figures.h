// The masks and key points in COCO's results JSON, and the numbers that a head reads them from.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "image/figure.h"

namespace nnfuzz {

// Of the square of cells over its box in which each mask is handed on.
constexpr int kResultMaskSide = 128;

// In the photo's pixels; null if the entry has neither. `file` is for errors.
std::shared_ptr<const Figure> figure_of_result(const nlohmann::json& entry,
                                               const std::string& file);
// For an entry with no box of its own.
Box box_around(const Figure& figure);

// Each fills one object's row.
void write_box_mask(const Object& object, std::span<float> cells);
void write_key_points(const Object& object, const Lattice& to_input, std::span<float> numbers);

}  // namespace nnfuzz
