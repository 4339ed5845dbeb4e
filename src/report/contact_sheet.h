// A run's findings.png: seeds beside their findings, or a grid of generated ones.
#pragma once

#include "report/summary.h"
#include "store/run_store.h"

namespace nnfuzz {

void write_contact_sheet(const RunStore& store, const Summary& summary);

}  // namespace nnfuzz
