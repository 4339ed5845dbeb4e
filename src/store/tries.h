// How many mutants of each seed a run has tried.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "store/run_store.h"

namespace nnfuzz {

// By row. A count stops at 255.
using SeedTries = std::map<uint32_t, uint8_t>;

// For a run that did not store them, the least that its searches' state or its inputs prove.
SeedTries seed_tries(const RunStore& store);
// To be stored as stored::kTries.
std::string encode_tries(const SeedTries& tries);

}  // namespace nnfuzz
