#include "flags/mutation_flags.h"

#include <cmath>

#include "base/error.h"
#include "flags/condition_flags.h"
#include "flags/values.h"

namespace nnfuzz {
namespace {

Range read_range(const Transform& transform, const std::string& text) {
  if (text == "off") return {};
  const auto& [unit, neutral, limits, notch] = transform.scale;
  const auto [first, last] = parse_range(transform.flag, text, neutral);
  double low = std::round((first - neutral) / unit);
  const double high = std::round((last - neutral) / unit);
  if (limits.low == 0 && low == -high) low = 0;
  if (low < limits.low || high > limits.high) {
    throw InputError("{}: '{}' goes too far; stay within {:g}:{:g}", transform.flag, text,
                     neutral + limits.low * unit, neutral + limits.high * unit);
  }
  return {static_cast<int>(low), static_cast<int>(high)};
}

MutationSettings real_settings(const MutationFlags& flags) {
  const bool ranged =
      std::ranges::any_of(flags.ranges, [](const auto& entry) { return !entry.second.empty(); });
  const auto [alpha, beta] = Constraint();
  if (ranged || !flags.transforms.empty() || flags.constraint.alpha != alpha ||
      flags.constraint.beta != beta) {
    throw InputError(
        "--mutation real: takes no --transforms, ranges, --alpha or --beta; give --conditions and "
        "--max-severity");
  }
  const int cap =
      parse_severity("--max-severity", flags.max_severity.empty() ? "3" : flags.max_severity);
  if (cap == 0) throw InputError("--max-severity: 0 changes nothing; give a number up to 5");
  MutationSettings settings{.constraint = kNoConstraint};
  for (const Transform* condition : parse_conditions("--conditions", flags.conditions))
    settings.set_range(*condition, {0, cap});
  return settings;
}

}  // namespace

void MutationFlags::add_to(Command& command) {
  const std::string outer =
      command.section("Mutation (a RANGE is LOW:HIGH, X for that much either way, or 0 for off)");
  command
      .add("--mutation", &preset, "PRESET",
           "A preset of allowed changes; real gives conditions such as fog")
      .choices({"safe", "wide", "real"});
  add_conditions_flag(command, conditions);
  command.add("--max-severity", &max_severity, "S", "For --mutation real, from 0 to 5. Default: 3");
  for (const Transform* transform : all_transforms()) {
    if (!is_condition(*transform))
      command.add(transform->flag, &ranges[transform], "RANGE", transform->help);
  }
  std::vector<std::string> names;
  for (const Transform* head : family_heads()) {
    if (!is_condition(*head)) names.emplace_back(head->family);
  }
  command.add("--transforms", &transforms, "A,B", "Use only these").commas().choices(names);
  command
      .add("--alpha", &constraint.alpha, "A", "Valid if under this share of values changed, or...")
      .range(0, 1);
  command.add("--beta", &constraint.beta, "B", "...if none changed by this share of 255")
      .range(0.001, 1.01);
  command.section(outer);
}

MutationSettings MutationFlags::settings(Shape shape) const {
  if (is_real()) return real_settings(*this);
  if (!conditions.empty() || !max_severity.empty()) {
    throw InputError(
        "--conditions and --max-severity are for real conditions; add --mutation real");
  }
  MutationSettings result = default_mutation({preset == "wide", shape});
  result.constraint = constraint;
  const auto given = [&](const Transform* transform) {
    return ranges.contains(transform) && !ranges.at(transform).empty();
  };
  for (const Transform* transform : all_transforms()) {
    if (given(transform))
      result.set_range(*transform, read_range(*transform, ranges.at(transform)));
  }
  for (const Transform* transform : all_transforms()) {
    const bool left_out =
        !transforms.empty() && std::ranges::count(transforms, transform->family) == 0;
    // Turning a family's head off turns off its other forms, unless they have ranges of their own.
    const bool follows_head =
        !given(transform) && !result.range(head_of_family(*transform)).enabled();
    if (left_out || follows_head) result.set_range(*transform, {});
  }
  if (result.ranges.empty()) {
    throw InputError("--mutation: every transform is turned off; give at least one a range");
  }
  return result;
}

}  // namespace nnfuzz
