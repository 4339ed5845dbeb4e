// Finds the ways in which the table of heads can read a model's outputs.
#pragma once

#include "task/head.h"

namespace nnfuzz {

// The names that --decode takes.
std::vector<std::string> box_head_names();

// As TaskInfo::find_head.
std::unique_ptr<Head> find_box_head(const HeadClues& clues);

}  // namespace nnfuzz
