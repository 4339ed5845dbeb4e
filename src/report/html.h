// report.html: one file that works offline, of under 20 MB however large the run. It is the page in
// html/ with the run's data as JSON, which the page's scripts only ever show as text.
#pragma once

#include "base/console.h"
#include "base/json.h"
#include "base/pool.h"
#include "store/run_store.h"

namespace nnfuzz {

// `summary` is the run's own, from summarize(). Runs the model a little, to minimize recipes; where
// it is gone, or after Ctrl-C, they are shown as found. Throws IoError.
void write_html_report(const RunStore& store, const Json& summary, WorkerPool& pool,
                       Console& console);

}  // namespace nnfuzz
