#include "record/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace nnfuzz {
namespace {

constexpr std::array<StepInfo, kStepKinds> kInfo = {{
    {"brightness", 1, -255, 255, 1},            // levels
    {"contrast", 0.001, -1000, 3000, 10},       // gain less one
    {"blur", 0.01, 0, 800, 10},                 // deviation in pixels
    {"noise", 0.1, 0, 1280, 10},                // deviation in levels
    {"translation", 0.0001, -5000, 5000, 100},  // share of the side
    {"scaling", 0.0001, -7500, 30000, 100},     // factor less one
    {"shear", 0.0001, -20000, 20000, 100},
    {"rotation", 0.01, -18000, 18000, 100},  // degrees
    {"speckle", 1, 0, 32767, 1},             // pixels
    {"smooth", 0.1, 0, 2550, 10},            // levels at most
}};

constexpr size_t kStepBytes = 9;

std::string describe(const Step& step) {
  const double amount = step.amount * info(step.kind).unit;
  switch (step.kind) {
    case StepKind::kBrightness:
      return fmt::format("brightness {:+g}", amount);
    case StepKind::kContrast:
      return fmt::format("contrast {:+g}%", 100 * amount);
    case StepKind::kBlur:
      return fmt::format("blur {:g} px", amount);
    case StepKind::kNoise:
      return fmt::format("noise σ {:g}", amount);
    case StepKind::kScaling:
      return fmt::format("scale {:+g}%", 100 * amount);
    case StepKind::kShear:
      return fmt::format("shear {:+g}", amount);
    case StepKind::kRotation:
      return fmt::format("rotate {:g}°", amount);
    case StepKind::kSmoothNoise:
      return fmt::format("smooth noise ±{:g}", amount);
    case StepKind::kSpeckle:
      return fmt::format("{} speckle{}", step.amount, step.amount == 1 ? "" : "s");
    case StepKind::kTranslation:
      break;
  }
  std::string text = "shift";
  const auto along = [&](int count, const char* less, const char* more) {
    if (count != 0)
      text += fmt::format(" {:g}% {}", std::abs(count) / 100.0, count < 0 ? less : more);
  };
  along(step.amount, "left", "right");
  along(step.amount_y, "up", "down");
  return step.amount == 0 && step.amount_y == 0 ? "shift 0%" : text;
}

bool is_valid(const Step& step) {
  if (static_cast<size_t>(step.kind) >= kStepKinds) return false;
  const StepInfo& limits = info(step.kind);
  return std::min(step.amount, step.amount_y) >= limits.lowest &&
         std::max(step.amount, step.amount_y) <= limits.highest;
}

}  // namespace

const StepInfo& info(StepKind kind) { return kInfo[static_cast<size_t>(kind)]; }

bool is_affine(StepKind kind) {
  return kind >= StepKind::kTranslation && kind <= StepKind::kRotation;
}

StepKind transform_of(StepKind kind) {
  return kind > StepKind::kRotation ? StepKind::kNoise : kind;
}

void Recipe::remove(size_t index) {
  std::shift_left(slots.begin() + static_cast<ptrdiff_t>(index), slots.begin() + count--, 1);
}

bool Recipe::has(StepKind kind) const { return std::ranges::count(steps(), kind, &Step::kind) > 0; }

bool Recipe::has_affine() const { return std::ranges::any_of(steps(), is_affine, &Step::kind); }

void encode_recipe(const Recipe& recipe, std::string& bytes) {
  bytes.push_back(static_cast<char>(recipe.count));
  for (const Step& step : recipe.steps()) {
    char packed[kStepBytes] = {static_cast<char>(step.kind)};
    std::memcpy(packed + 1, &step.amount, 2);
    std::memcpy(packed + 3, &step.amount_y, 2);
    std::memcpy(packed + 5, &step.key, 4);
    bytes.append(packed, kStepBytes);
  }
  if (!recipe.has(StepKind::kSmoothNoise)) return;
  // A grey image uses only the first third of the field.
  size_t cells = recipe.field.size();
  while (cells > 0 && recipe.field[cells - 1] == 0) --cells;
  bytes.append(reinterpret_cast<const char*>(recipe.field.data()), cells);
}

std::optional<Recipe> decode_recipe(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  const size_t count = static_cast<uint8_t>(bytes[0]);
  bytes.remove_prefix(1);
  if (count > Recipe::kMaxSteps || bytes.size() < count * kStepBytes) return std::nullopt;
  Recipe recipe;
  for (size_t i = 0; i < count; ++i, bytes.remove_prefix(kStepBytes)) {
    Step step{static_cast<StepKind>(bytes[0])};
    std::memcpy(&step.amount, &bytes[1], 2);
    std::memcpy(&step.amount_y, &bytes[3], 2);
    std::memcpy(&step.key, &bytes[5], 4);
    if (!is_valid(step) || (is_affine(step.kind) && recipe.has_affine())) return std::nullopt;
    recipe.add(step);
  }
  if (bytes.size() > (recipe.has(StepKind::kSmoothNoise) ? recipe.field.size() : 0)) {
    return std::nullopt;
  }
  std::ranges::copy(bytes, recipe.field.begin());
  return recipe;
}

std::string describe(const Recipe& recipe) {
  std::vector<std::string> parts;
  for (const Step& step : recipe.steps()) parts.push_back(describe(step));
  return parts.empty() ? "unchanged" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace nnfuzz
