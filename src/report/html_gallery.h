// The findings that the HTML report shows, with their images.
#pragma once

#include "base/json.h"
#include "base/pool.h"
#include "report/summary.h"
#include "store/run_store.h"

namespace nnfuzz {

// {"cards", "shrunk"}: as text: as many of the findings as fit in `room` bytes. A card also
// holds the minimised form of its finding, if the run has one.
std::string html_gallery(const RunStore& store, const std::vector<Finding>& shown, size_t room,
                         WorkerPool& pool);

// The headroom in words, and the images that drive the furthest layers.
Json html_headroom(const RunStore& store, const Summary& summary);

}  // namespace nnfuzz
