// Says why a model may score near zero when no other set-up mends that.
#pragma once

#include "advice/feeding.h"

namespace nnfuzz {

// The likeliest cause, by how the model's outputs lie against the labels, and what to do.
std::string likely_cause(const AdviceSample& sample, const Feeding& now);

// The flags that can be at fault with this model, for when there is no evidence of which it is.
std::string usual_causes(const Model& model);

}  // namespace nnfuzz
