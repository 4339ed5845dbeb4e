// Takes the gradient steps that searches have planned.
#pragma once

#include "search/search.h"

namespace nnfuzz {

// The slots have been made, and `images` are theirs. Each that has passes moves its recipe and its
// image that many steps, or until it fails, and is left with the number of passes that it took.
void descend(const Gradients& gradients, const std::vector<Seed>& seeds, Mutator& mutator,
             std::span<Slot> slots, Pixels images);

}  // namespace nnfuzz
