#include "cli/mutation_flags.h"

#include <cmath>

#include "base/error.h"
#include "cli/values.h"

namespace nnfuzz {
namespace {

struct RangeFlag {
  StepKind kind;
  const char* name;
  double centre;  // the value that changes nothing
  const char* help;
};

constexpr RangeFlag kRangeFlags[] = {
    {StepKind::kRotation, "--rotation", 0, "Degrees; safe is 15"},
    {StepKind::kScaling, "--scale", 1, "A factor; safe is 0.9:1.1, or 0.1"},
    {StepKind::kShear, "--shear", 0, "Sideways shift for each row down; safe is 0.15"},
    {StepKind::kTranslation, "--shift", 0, "A share of the side; safe is 0.07"},
    {StepKind::kContrast, "--contrast", 1, "A factor; safe is 0.8:1.2, or 0.2"},
    {StepKind::kBrightness, "--brightness", 0, "Levels out of 255; safe is 20"},
    {StepKind::kBlur, "--blur", 0,
     "Gaussian deviation in pixels; safe is 1, or 0.5 for thumbnails"},
    {StepKind::kNoise, "--noise", 0,
     "Gaussian deviation in levels; safe is 12, or 8 for thumbnails"},
    {StepKind::kSmoothNoise, "--smooth-noise", 0,
     "Levels that a smooth field may add; safe is 30, or 15 for thumbnails"},
    {StepKind::kSpeckle, "--speckles", 0, "Pixels set at random; safe is 1% of the image"},
};

Range read_range(const RangeFlag& flag, const std::string& text) {
  if (text == "off") return {};
  const StepInfo& limits = info(flag.kind);
  const auto [first, last] = parse_range(flag.name, text, flag.centre);
  double low = std::round((first - flag.centre) / limits.unit);
  const double high = std::round((last - flag.centre) / limits.unit);
  if (limits.lowest == 0 && low == -high) low = 0;
  if (low < limits.lowest || high > limits.highest) {
    throw InputError("{}: '{}' goes too far; stay within {:g}:{:g}", flag.name, text,
                     flag.centre + limits.lowest * limits.unit,
                     flag.centre + limits.highest * limits.unit);
  }
  return {static_cast<int>(low), static_cast<int>(high)};
}

}  // namespace

void MutationFlags::add_to(Command& command) {
  const std::string outer =
      command.section("Mutation (a RANGE is LOW:HIGH, X for that much either way, or 0 for off)");
  command.add("--mutation", &preset, "PRESET", "The ranges to start from")
      .choices({"safe", "wide"});
  for (const RangeFlag& flag : kRangeFlags) {
    command.add(flag.name, &ranges[static_cast<size_t>(flag.kind)], "RANGE", flag.help);
  }
  std::vector<std::string> names;
  names.reserve(kTransforms);
  for (size_t kind = 0; kind < kTransforms; ++kind)
    names.emplace_back(info(static_cast<StepKind>(kind)).name);
  command.add("--transforms", &transforms, "A,B", "Use only these").commas().choices(names);
  command
      .add("--alpha", &constraint.alpha, "A", "Valid if under this share of values changed, or...")
      .range(0, 1);
  command.add("--beta", &constraint.beta, "B", "...if none changed by this share of 255")
      .range(0.001, 1.01);
  command.section(outer);
}

MutationSettings MutationFlags::settings(Shape shape) const {
  MutationSettings result = mutation_preset(preset, shape);
  result.constraint = constraint;
  for (const RangeFlag& flag : kRangeFlags) {
    const std::string& text = ranges[static_cast<size_t>(flag.kind)];
    if (!text.empty()) result[flag.kind] = read_range(flag, text);
    // Turning noise off turns off its other two forms, unless they have ranges of their own.
    const StepKind transform = transform_of(flag.kind);
    const bool left_out =
        !transforms.empty() && std::ranges::count(transforms, info(transform).name) == 0;
    if (left_out || (text.empty() && !result[transform].enabled())) result[flag.kind] = {};
  }
  if (std::ranges::none_of(result.ranges, &Range::enabled)) {
    throw InputError("--mutation: every transform is turned off; give at least one a range");
  }
  return result;
}

}  // namespace nnfuzz
