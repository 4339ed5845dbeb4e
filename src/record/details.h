// How a run stores the annotations, targets and matches of a row: as CBOR, with each under its
// name, and those that are empty left out. So a row that has none takes no bytes. From format
// 5 on, the CBOR is compressed where that makes it shorter.
#pragma once

#include <string>
#include <string_view>
#include "record/finding.h"

namespace nnfuzz {

// A Row is a Seed, a Mistake or an Observation.
template <typename Row>
std::string encode_details(const Row& row);

// False for damaged bytes. A mask is to have `pixels` values; with zero, masks are left out.
template <typename Row>
bool decode_details(std::string_view bytes, size_t pixels, Row& row);

}  // namespace nnfuzz
