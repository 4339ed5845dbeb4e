// How the commands that work on a run end.
#pragma once

#include <optional>
#include <string>

#include "flags/command.h"
#include "generator/generator.h"
#include "oracle/run_models.h"
#include "report/summary.h"
#include "setup/start.h"

namespace nnfuzz {

// Searches until the budget is spent (the run's own, if none is given), and triages the findings.
void search(Context& context, RunStore& store, const RunModels& models,
            const Generator* generator = nullptr, const std::optional<Budget>& budget = {});

// Writes the run's report files, prints its summary, and returns that. `advice` follows the text.
Summary present(Context& context, const RunStore& store, const Gates& gates = {},
                const std::string& advice = "");

// --list-inputs: once the models are loaded, opens the data and prints every file read.
void add_list_inputs_flag(Command& command, bool& wanted);
int list_inputs(Context& context, const std::vector<SeedSource>& data);

// After a search: 130 if it was interrupted, else 1 if a gate failed, else 0.
int exit_code(const Summary& summary);

// A path as it would be typed into a shell.
std::string shell_word(const std::string& text);

}  // namespace nnfuzz
