// The numbers behind the HTML report's charts and tables, beyond those of the summary. Their size
// is bounded whatever the number of findings, classes or merged runs.
#pragma once

#include <string>

#include "base/json.h"
#include "report/summary.h"
#include "store/run_store.h"

namespace nnfuzz {

// {"settings", "parts", "part_count", "classes", "confusion", "strength", "layers"}
Json html_figures(const RunStore& store, const Summary& summary);

// The class's name, cut short if it is of absurd length.
std::string shown_class(const RunSettings& settings, int32_t label);

}  // namespace nnfuzz
