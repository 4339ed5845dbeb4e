// A run's findings.png: seeds beside their findings, or a grid of generated ones.
#pragma once

#include "store/run_store.h"

namespace nnfuzz {

void write_contact_sheet(const RunStore& store);

}  // namespace nnfuzz
