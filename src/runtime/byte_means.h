// The operator behind a quantized layer's tap, which graph/taps.h describes.
#pragma once

struct OrtCustomOpDomain;

namespace nnfuzz {

// For a session's options. It lives as long as the program.
OrtCustomOpDomain* byte_means_domain();

}  // namespace nnfuzz
