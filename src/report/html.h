// report.html: one file that works offline, of under 20 MB however large the run. It is the page in
// html/ with the run's data as JSON, which the page's scripts only ever show as text.
#pragma once

#include "base/console.h"
#include "base/pool.h"
#include "report/summary.h"

namespace nnfuzz {

// `summary` is the run's own. Throws IoError.
void write_html_report(const RunStore& store, const Summary& summary, WorkerPool& pool,
                       Console& console);

}  // namespace nnfuzz
