// nnfuzz's own operators, for ONNX Runtime's CPU provider.
#pragma once

#include <onnxruntime_c_api.h>

#include <span>

namespace nnfuzz {

// Copies a float16 tensor. The runtime computes most operators in float32 and drops the casts
// between them; since this one takes only float16, the cast before it has to stay.
constexpr const char* kKeepHalfOp = "KeepHalf";

// That and ByteMeans (graph/taps.h). They serve every loaded runtime.
std::span<const OrtCustomOp> own_operators();

}  // namespace nnfuzz
