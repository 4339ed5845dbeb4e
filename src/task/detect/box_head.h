// The head that reads a detector's outputs in one layout.
#pragma once

#include "task/detect/head_table.h"

namespace nnfuzz {

std::unique_ptr<Head> make_box_head(const HeadRow& row, const Candidate& candidate);

}  // namespace nnfuzz
