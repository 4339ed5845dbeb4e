// The two files in a run's folder that are for looking at. `summary` is the run's own, and each
// throws IoError.
#pragma once

#include "base/deadline.h"
#include "base/pool.h"
#include "report/summary.h"

namespace nnfuzz {

// findings.png: seeds beside their findings, or a grid of generated ones.
void write_contact_sheet(const RunStore& store, const Summary& summary);

// report.html: one file that works offline, of under 20 MB however large the run. It is the page in
// html/ with the run's data as JSON, which the page's scripts only ever show as text. At the
// deadline it adds no more findings.
void write_html_report(const RunStore& store, const Summary& summary, WorkerPool& pool,
                       Console& console, const Deadline& deadline = {});

}  // namespace nnfuzz
