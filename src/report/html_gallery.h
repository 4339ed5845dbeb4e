// The findings that the HTML report shows, with their images.
#pragma once

#include "base/json.h"
#include "base/pool.h"
#include "store/run_store.h"

namespace nnfuzz {

// {"cards", "shrunk"}: as much of the run's showcase as fits in `room` bytes of JSON. A card also
// holds the minimised form of its finding, if the run has one.
std::string html_gallery(const RunStore& store, const std::vector<Finding>& shown, size_t room,
                         WorkerPool& pool);

}  // namespace nnfuzz
