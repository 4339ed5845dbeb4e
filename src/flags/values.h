// Parsers for flags' values. Each throws an InputError that names the flag.
#pragma once

#include <optional>
#include <string>
#include <utility>

namespace nnfuzz {

// Nothing but spaces and commas.
bool is_empty_value(const std::string& text);
// Empty unless it is one finite number.
std::optional<double> parse_number(const std::string& text);
// "90", "90s", "10m", "1.5h" or "1h30m", in seconds.
double parse_duration(const std::string& flag, const std::string& text);
// "224" or "224x192", as height and width.
std::pair<int, int> parse_size(const std::string& flag, const std::string& text);
// "5" or "5%", as a fraction.
double parse_percent(const std::string& flag, const std::string& text);
// "2/4", counted from 1.
std::pair<int, int> parse_shard(const std::string& flag, const std::string& text);
// "LOW:HIGH", or "X" for `centre` - X to `centre` + X.
std::pair<double, double> parse_range(const std::string& flag, const std::string& text,
                                      double centre);

}  // namespace nnfuzz
