// ONNX Runtime's CPU convolutions work on whole blocks of channels, but its pools keep that layout
// only where the channels fill the blocks. Elsewhere each pool, and so each tap, copies its input
// first.
#pragma once

#include "graph/graph.h"

namespace nnfuzz {

// The same results, with narrow convolutions widened by channels of zeros through the pools that
// follow them, and cut back after those.
Graph with_whole_blocks(const Graph& graph, int64_t block);

}  // namespace nnfuzz
