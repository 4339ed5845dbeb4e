// How the commands that work on a run end.
#pragma once

#include <optional>
#include <string>

#include "campaign/panel.h"
#include "cli/command.h"
#include "source/generator.h"
#include "store/run_store.h"

namespace nnfuzz {

// Searches until the budget is spent (the run's own, if none is given), and blames layers.
void search(Context& context, RunStore& store, const Panel& panel,
            const Generator* generator = nullptr, const std::optional<Budget>& budget = {});

// Writes the run's report files, prints its summary, and returns that. `advice` follows the text.
Json present(Context& context, const RunStore& store, const Gates& gates = {},
             const std::string& advice = "");

// After a search: 130 if it was interrupted, else 1 if a gate failed, else 0.
int exit_code(const Json& summary);

// A path as it would be typed into a shell.
std::string shell_word(const std::string& text);

}  // namespace nnfuzz
