// The analysis as one page that works offline, of under 25 MB however large the data.
#pragma once

#include "errors/analysis.h"

namespace nnfuzz {

// It is the script in html/, with the analysis as JSON. `reader` is the census's.
std::string analysis_page(const Analysis& analysis, const Json& marks, DataReader& reader,
                          WorkerPool& pool);

}  // namespace nnfuzz
