#include "flags/condition_flags.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "flags/values.h"

namespace nnfuzz {
namespace {

std::string names_of(const Conditions& conditions) {
  std::vector<std::string_view> names;
  for (const Transform* condition : conditions) names.push_back(plain_name(*condition));
  return fmt::to_string(fmt::join(names, ", "));
}

Conditions named(const std::string& flag, const std::string& text) {
  std::string name = lower_case(trim(text));
  std::ranges::replace_if(name, [](char c) { return c == '-' || c == ' '; }, '_');
  if (name == "jpeg") name = "jpeg_compression";  // as findings call it
  if (name == "off_center") name = "off_centre";
  const Transform* condition = find_condition(name);
  if (condition != nullptr && !is_retired(*condition)) return {condition};
  Conditions set = condition_set(name == "imagenet_c" ? "imagenet-c" : name);
  if (!set.empty()) return set;
  if (name == "none") {
    throw InputError(
        "{}: none is for `sweep` and `check`, with no other name beside it; leave it out", flag);
  }
  throw InputError(
      "{}: '{}' is no condition; choose from the sets everyday, imagenet-c and all, or from {}",
      flag, text, names_of(condition_set("all")));
}

}  // namespace

void add_conditions_flag(Command& command, std::vector<std::string>& names,
                         const std::string& more_help) {
  command
      .add("--conditions", &names, "LIST",
           "Names, or the sets imagenet-c, all and everyday, which is the default: " +
               names_of(condition_set("everyday")) + more_help)
      .commas();
}

Conditions parse_conditions(const std::string& flag, const std::vector<std::string>& names) {
  Conditions given = names.empty() ? condition_set("everyday") : Conditions{};
  for (const std::string& name : names)
    std::ranges::copy(named(flag, name), std::back_inserter(given));
  Conditions all = condition_set("all");
  std::erase_if(all, [&](const Transform* one) { return std::ranges::count(given, one) == 0; });
  return all;
}

int parse_severity(const std::string& flag, const std::string& text) {
  const double amount = std::round(100 * parse_number(text).value_or(-1));
  if (amount < 0 || amount > kMostSeverity) {
    throw InputError("{}: '{}' is no severity; give a number from 0 to 5", flag, text);
  }
  return static_cast<int>(amount);
}

std::pair<const Transform*, int> parse_dose(const std::string& flag, const std::string& text) {
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() != 2 || named(flag, parts[0]).size() != 1) {
    throw InputError("{}: '{}' is not one condition with its severity; write it like fog:3", flag,
                     text);
  }
  return {named(flag, parts[0])[0], parse_severity(flag, parts[1])};
}

}  // namespace nnfuzz
