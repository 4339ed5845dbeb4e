// Where LibTorch trains, and in what precision.
#pragma once

#include <string>

#include "model/model.h"
#include "record/model_spec.h"
#include "search/gradients.h"

namespace nnfuzz {

struct Backend {
  Device device;
  bool bf16 = false;  // for the convolutions and matrix products of networks that learn
};

// Sets LibTorch up, once. `precision` is "float32", "bf16", or "auto" for bf16 on a processor that
// computes in it. Throws InputError for a device that is not there.
Backend open_backend(Device device, const std::string& precision, int threads);

// Throws an InputError that lists the model's unsupported operators, before any long work.
void require_differentiable(const Model& model);

// The same for a network that is to give its feature maps of images of that shape.
void require_feature_maps(const Model& model, Shape shape);

// See Differentiator.
std::unique_ptr<Gradients> differentiate(Model model, const ModelSpec& of_run);

std::string torch_version();

}  // namespace nnfuzz
