// The images whose labels would settle a check: a CSV to fill in, and a page that shows them.
#pragma once

#include "report/summary.h"

namespace nnfuzz {

// The page that goes with that CSV.
fs::path label_page(const fs::path& list);
// Throws InputError if the file has labels in it, which writing a new list would lose.
void require_no_labels(const fs::path& list);
// Returns how many images it lists.
size_t write_label_list(const RunStore& store, const fs::path& list);

}  // namespace nnfuzz
