// A score for each class at each pixel, one score for the foreground, or each pixel's class.
#pragma once

#include <memory>

#include "task/head.h"

namespace nnfuzz {

// As TaskInfo::find_head.
std::unique_ptr<Head> find_mask_head(const HeadClues& clues);

}  // namespace nnfuzz
