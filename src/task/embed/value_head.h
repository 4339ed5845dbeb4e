// Reads an output as a feature vector, or as a map over the image.
#pragma once

#include "task/head.h"

namespace nnfuzz {

// The values of --decode.
std::vector<std::string> value_head_names();

// Null unless the task is asked for. Other tasks hand a model over by throwing OtherTask.
std::unique_ptr<Head> find_value_head(const HeadClues& clues);

}  // namespace nnfuzz
