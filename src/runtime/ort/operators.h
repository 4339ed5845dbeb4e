// nnfuzz's own operators, for ONNX Runtime's CPU provider.
#pragma once

struct OrtCustomOpDomain;

namespace nnfuzz {

// Copies a float16 tensor. The runtime computes most operators in float32 and drops the casts
// between them; since this one takes only float16, the cast before it has to stay.
constexpr const char* kKeepHalfOp = "KeepHalf";

// With that and ByteMeans (graph/taps.h), for a session's options. It lives as long as the program.
OrtCustomOpDomain* own_operators();

}  // namespace nnfuzz
