#include "transform/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/bytes.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

constexpr size_t kStepBytes = 9;

bool is_valid(const Step& step) {
  if (step.transform == nullptr) return false;
  const Range limits = step.transform->scale.limits;
  return std::min(step.amount, step.amount_y) >= limits.low &&
         std::max(step.amount, step.amount_y) <= limits.high;
}

}  // namespace

void Recipe::remove(size_t index) {
  std::shift_left(slots.begin() + static_cast<ptrdiff_t>(index), slots.begin() + count--, 1);
}

void encode_recipe(const Recipe& recipe, std::string& bytes) {
  put_number(bytes, recipe.count);
  for (const Step& step : recipe.steps()) {
    put_number(bytes, step.transform->id);
    put_number(bytes, step.amount);
    put_number(bytes, step.amount_y);
    put_number(bytes, step.key);
  }
  if (!recipe.has(uses_field)) {
    if (recipe.count == 0 || recipe.window == Window{}) return;
    const auto [top, left, height, width] = recipe.window;
    for (const uint16_t number : {top, left, height, width}) put_number(bytes, number);
    return;
  }
  // A grey image uses only the first third of the field.
  size_t cells = recipe.field.size();
  while (cells > 0 && recipe.field[cells - 1] == 0) --cells;
  bytes.append(reinterpret_cast<const char*>(recipe.field.data()), cells);
}

std::string encode_recipe(const Recipe& recipe) {
  std::string bytes;
  encode_recipe(recipe, bytes);
  return bytes;
}

std::optional<Recipe> decode_recipe(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  const size_t count = take_number<uint8_t>(bytes);
  if (count > Recipe::kMaxSteps || bytes.size() < count * kStepBytes) return std::nullopt;
  Recipe recipe;
  for (size_t i = 0; i < count; ++i) {
    const Step step{transform_with_id(take_number<uint8_t>(bytes)), take_number<int16_t>(bytes),
                    take_number<int16_t>(bytes), take_number<uint32_t>(bytes)};
    if (!is_valid(step) || (is_warp(step) && recipe.has(is_warp))) return std::nullopt;
    recipe.add(step);
  }
  if (bytes.size() == sizeof(Window) && count > 0 && is_condition(recipe.slots[0])) {
    auto& [top, left, height, width] = recipe.window;
    for (uint16_t* number : {&top, &left, &height, &width}) *number = take_number<uint16_t>(bytes);
  }
  if (bytes.size() > (recipe.has(uses_field) ? recipe.field.size() : 0)) return std::nullopt;
  std::ranges::copy(bytes, recipe.field.begin());
  return recipe;
}

std::string describe(const Recipe& recipe) {
  std::vector<std::string> parts;
  for (const Step& step : recipe.steps()) parts.push_back(step.transform->describe(step));
  return parts.empty() ? "unchanged" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace nnfuzz
