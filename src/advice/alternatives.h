// The usual other ways to feed a model.
#pragma once

#include <string>
#include <vector>

#include "model/model.h"

namespace nnfuzz {

// The SPEC that the model's description gives, or else that of its family; empty if there is none.
const std::string& usual_spec(const Model& model);

// Which of the less likely alternatives are worth their time.
struct Reach {
  bool framing = true;  // the images are not all of the model's size already
  bool rare = false;    // inverted or transposed images, and another layout
  bool alpha = false;   // it takes decoding the images again
  bool fine = false;    // statistics that are close to those of a commoner preset
};

// The model, fed otherwise in one respect; the commonest first.
std::vector<Model> alternatives(const Model& model, Reach reach);

}  // namespace nnfuzz
