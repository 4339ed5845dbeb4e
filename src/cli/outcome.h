// How the commands that work on a run end.
#pragma once

#include <optional>
#include <string>

#include "campaign/campaign.h"
#include "flags/command.h"
#include "oracle/run_models.h"
#include "report/summary.h"
#include "setup/start.h"

namespace nnfuzz {

// Searches until the budget is spent (the run's own, if none is given), and triages the findings.
void search(Context& context, RunStore& store, const RunModels& models, SearchAids aids = {},
            const std::optional<Budget>& budget = {});

// What a command prints after a summary.
struct Postscript {
  std::string text;
  std::map<std::string, Summary> runs;  // other runs that it made, by their keys in the JSON
};

// Writes the run's report files, and gives its summary.
Summary write_up(Context& context, const RunStore& store, const Gates& gates = {});
// Prints that too.
Summary present(Context& context, const RunStore& store, const Gates& gates = {},
                const Postscript& postscript = {});

// --list-inputs: once the models are loaded, opens the data and prints every file read.
void add_list_inputs_flag(Command& command, bool& wanted);
int list_inputs(Context& context, const std::vector<SeedSource>& data);

// After a search: 130 if it was interrupted, else 1 if a gate failed, else 0.
int exit_code(const Summary& summary);

}  // namespace nnfuzz
