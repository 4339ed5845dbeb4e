// What each of Hugging Face's image processors does where its config leaves a key out.
#pragma once

#include "base/json.h"

namespace nnfuzz {

// A preprocessor_config.json with its kind's defaults filled in, and its kind's own way of resizing
// put in the usual terms: resize to `size`, then crop to `crop_size`. A config that names no kind
// goes by the `model_type` of config.json. One of an unknown kind comes back as it is. Throws a
// JSON exception for a value of the wrong type.
Json completed_processor(const Json& stated, const Json& model_type);

}  // namespace nnfuzz
