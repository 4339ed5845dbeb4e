// A run's summary: the JSON object that commands print, and that every other report is made from.
#pragma once

#include <string>

#include "base/json.h"
#include "store/run_store.h"

namespace nnfuzz {

// Judges the run by `gates`, and by its own where one is not set. docs/commands.md lists the keys.
Json summarize(const RunStore& store, const Gates& gates = {});

bool gates_pass(const Json& summary);

// "max-broken: 12.0% is over the limit of 5%", for one of a summary's gates.
std::string gate_text(const Json& gate);
// For a terminal.
std::string summary_text(const Json& summary);
// One test case for the search, and one for each gate.
std::string summary_junit(const Json& summary);

}  // namespace nnfuzz
