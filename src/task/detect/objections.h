// What shows that a layout is not that of some outputs.
#pragma once

#include "task/detect/box_layout.h"

namespace nnfuzz {

// As Head::objection.
std::string objection_to(const BoxLayout& layout, std::span<const ImageValues> images, Shape input,
                         float threshold);

// They do where one of them is the background's.
bool scores_add_up_to_one(const BoxLayout& layout, std::span<const ImageValues> images);
// The share of rows in which the layout's background has the highest score.
double share_of_background(const BoxLayout& layout, std::span<const ImageValues> images);

}  // namespace nnfuzz
