// Reads a detector's outputs by the table of heads.
#pragma once

#include "task/head.h"

namespace nnfuzz {

// The names that --decode takes.
std::vector<std::string> box_head_names();

// As TaskInfo::find_head.
std::unique_ptr<Head> find_box_head(const HeadClues& clues);

}  // namespace nnfuzz
