// The labels that a user gives a check for some of its images, as --labels.
#pragma once

#include <map>

#include "data/dataset.h"

namespace nnfuzz {

// By row. For a classifier, each is a class. Other tasks' labels are in DATA, so any text only
// marks an image as labelled, and its value here is zero. Throws InputError.
std::map<uint32_t, int32_t> read_given_labels(const std::vector<std::string>& files,
                                              const DataReader& reader, DataOptions options,
                                              int classes, Console& console);

}  // namespace nnfuzz
