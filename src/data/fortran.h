// Streams an array that is stored in Fortran order.
#pragma once

#include <cstddef>
#include <memory>

#include "data/array.h"

namespace nnfuzz {

// `stored` opens to its values in Fortran order, has two axes or more, and is not empty. Each row
// is spread over the whole file, so every `block_bytes` of rows cost one pass over it.
std::unique_ptr<ByteStream> open_in_c_order(const StoredArray& stored,
                                            size_t block_bytes = size_t{1} << 27);

}  // namespace nnfuzz
