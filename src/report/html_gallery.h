// The findings that the HTML report shows, with their images.
#pragma once

#include "base/console.h"
#include "base/json.h"
#include "base/pool.h"
#include "store/run_store.h"

namespace nnfuzz {

// {"cards", "shrunk", "note"}: a sample of the run's `findings`, of at most `room` bytes as JSON. A
// mutant is the best of its bucket, so a mark on it is a mark on what `export` writes. The first
// cards also hold a minimized form, and the note says why if none could.
Json html_gallery(const RunStore& store, size_t findings, size_t room, WorkerPool& pool,
                  Console& console);

}  // namespace nnfuzz
