// Finds the file of an ONNX Runtime.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace nnfuzz {

// `place` is a shared library, a Python that has the onnxruntime package, or a folder that holds
// either. An empty one stands for $NNFUZZ_ONNXRUNTIME, or else the package that was installed with
// nnfuzz. Throws InputError.
fs::path find_onnxruntime(const std::string& place);

// Those of NVIDIA's packages that lie beside an onnxruntime-gpu package, in the order to load them.
std::vector<fs::path> cuda_libraries_beside(const fs::path& library);

}  // namespace nnfuzz
