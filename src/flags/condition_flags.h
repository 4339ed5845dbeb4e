// Conditions and severities, as flags give them. Each throws an InputError that names the flag.
#pragma once

#include <string>
#include <vector>

#include "flags/command.h"
#include "transform/conditions.h"

namespace nnfuzz {

// --conditions.
void add_conditions_flag(Command& command, std::vector<std::string>& names,
                         const std::string& more_help = "");
// Names and sets, in any case and with - or a space for _; none for `everyday`. The result is in
// the table's order, so that two lists of the same conditions make the same run.
Conditions parse_conditions(const std::string& flag, const std::vector<std::string>& names);
// From 0 to 5, as an amount.
int parse_severity(const std::string& flag, const std::string& text);
// "fog:3".
std::pair<const Transform*, int> parse_dose(const std::string& flag, const std::string& text);

}  // namespace nnfuzz
