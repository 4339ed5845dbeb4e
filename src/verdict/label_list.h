// Which images' labels would settle a check, and what the labelled ones then stand for.
#pragma once

#include <unordered_map>

#include "store/run_store.h"

namespace nnfuzz {

// The rows of a check's images, the most useful first. Any first part of it is a sample that the
// check can weigh. It leaves out copies, and any labels that the check was given as a list.
std::vector<uint32_t> rows_to_label(const RunStore& store);

// For a check of boxes, masks or tags on a first part of that list: by row, how many images each
// stands for, up to a common factor.
std::unordered_map<uint32_t, int> label_weights(const RunStore& store);

}  // namespace nnfuzz
