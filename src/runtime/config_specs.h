// The image pipelines of timm and of Hugging Face's processors, as SPECs. Each throws a JSON
// exception for a value of the wrong type.
#pragma once

#include <string>

#include "base/json.h"
#include "image/image.h"

namespace nnfuzz {

struct ConfigSpec {
  std::string values;   // such as "mean=0.5:std=0.5"
  std::string framing;  // such as ":crop=0.95:bicubic"
};

// From the `pretrained_cfg` of timm's config.json.
ConfigSpec timm_spec(const Json& config, Shape shape);
// From preprocessor_config.json, as completed_processor gives it.
ConfigSpec processor_spec(const Json& config, Shape shape);

// The name of the preset with the values of "mean=M:std=S", if there is one; else that text.
std::string short_values(const std::string& spec);

// The height and width in a number, a list that ends in them, or a processor's `size`; else zeros.
std::pair<int, int> size_in(const Json& size);

}  // namespace nnfuzz
