// The inputs that some models take beside the image, such as its size. Each is filled so that boxes
// come out in the pixels of the model's input.
#pragma once

#include "runtime/runtime.h"
#include "runtime/signature.h"

namespace nnfuzz {

// Throws InputError if any other input is of no known kind.
const Port& image_port(const Graph& graph);

// The values of all the other inputs, for one image or the model's fixed batch. Throws InputError.
std::vector<NamedTensor> extra_inputs(const Graph& graph, const ImageInput& image);
// "its input 'pixel_mask' is filled with ones".
std::string describe_extra_input(const NamedTensor& extra);

// These take the image alone. A graph holds the values as constants, which are not activations.
Graph with_inputs_filled(const Graph& graph, const std::vector<NamedTensor>& extras);
std::shared_ptr<const Runtime> with_inputs_filled(std::shared_ptr<const Runtime> runtime,
                                                  std::vector<NamedTensor> extras);

}  // namespace nnfuzz
