#include "flags/config.h"

#include <toml++/toml.h>
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "flags/values.h"

namespace nnfuzz {
namespace {

std::string as_argument(const toml::node& value, const std::string& path) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* integer = value.as_integer()) return std::to_string(integer->get());
  if (const auto* number = value.as_floating_point()) {
    if (std::isfinite(number->get())) return fmt::format("{}", number->get());
    throw InputError("{}: line {} holds a number that is not finite; correct it", path,
                     value.source().begin.line);
  }
  throw InputError("{}: line {} holds no flag's value; use text, a number, a boolean or a list",
                   path, value.source().begin.line);
}

void collect(const toml::table& table, const std::string& section, const std::string& path,
             std::vector<ConfigEntry>& entries) {
  for (const auto& [key, value] : table) {
    std::string name = lower_case(key.str());
    std::ranges::replace(name, '_', '-');
    if (value.is_table() && section.empty()) {
      collect(*value.as_table(), name, path, entries);
      continue;
    }
    ConfigEntry& entry = entries.emplace_back(section, "--" + name);
    if (const auto* list = value.as_array()) {
      for (const toml::node& item : *list) entry.values.push_back(as_argument(item, path));
    } else {
      entry.values.push_back(as_argument(value, path));
    }
    if (entry.values.empty() || std::ranges::any_of(entry.values, is_empty_value)) {
      throw InputError("{}: {} on line {} is empty; give it a value, or remove the line", path,
                       key.str(), value.source().begin.line);
    }
  }
}

}  // namespace

std::vector<ConfigEntry> read_config(const std::string& path) {
  std::vector<ConfigEntry> entries;
  try {
    collect(toml::parse(read_text(path)), "", path, entries);
  } catch (const toml::parse_error& error) {
    throw InputError(
        "{}: line {} is not TOML ({}); write flag = \"value\", with Windows paths in 'single "
        "quotes'",
        path, error.source().begin.line, error.description());
  }
  return entries;
}

}  // namespace nnfuzz
