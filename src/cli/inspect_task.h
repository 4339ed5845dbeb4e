// What `inspect` says of a detector, a segmenter or a multi-label model.
#pragma once

#include "flags/command.h"
#include "flags/model_flags.h"

namespace nnfuzz {

std::string inspect_row(std::string_view heading, std::string_view body);

// Each adds to the JSON, and returns the words.
std::string describe_head(const Model& model, Json& json);
std::string describe_graded(Context& context, const std::string& data, const DataOptions& options,
                            const Model& model, Json& json);

}  // namespace nnfuzz
