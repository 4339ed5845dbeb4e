// How a mutant is made from its seed: a short list of steps with concrete, integer parameters.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "image/kernels.h"

namespace nnfuzz {

// DeepHunter's eight transforms. Noise comes in three forms. The numbers are stored in runs.
enum class StepKind : uint8_t {
  kBrightness,
  kContrast,
  kBlur,
  kNoise,
  kTranslation,
  kScaling,
  kShear,
  kRotation,
  kSpeckle,
  kSmoothNoise,
};
constexpr size_t kTransforms = 8;
constexpr size_t kStepKinds = 10;

struct StepInfo {
  const char* name;
  double unit;  // what one count of Step::amount is, in the unit that users give ranges in
  int lowest;   // the amounts that can be drawn at all
  int highest;
  int notch;  // the counts between amounts that are round to a reader
};

const StepInfo& info(StepKind kind);
bool is_affine(StepKind kind);
// The transform that a kind belongs to: itself, or noise.
StepKind transform_of(StepKind kind);

// An amount of zero changes nothing, so shrinking a step moves it toward zero.
struct Step {
  StepKind kind = StepKind::kBrightness;
  int16_t amount = 0;
  int16_t amount_y = 0;  // of a translation
  uint32_t key = 0;      // of Gaussian noise and speckles

  bool operator==(const Step&) const = default;
};

// At most one step is affine, and at most one is smooth noise.
struct Recipe {
  static constexpr size_t kMaxSteps = 8;

  std::array<Step, kMaxSteps> slots{};
  uint8_t count = 0;
  std::array<int8_t, size_t{3} * kFieldSide * kFieldSide> field{};  // of the smooth noise

  std::span<const Step> steps() const { return {slots.data(), count}; }
  std::span<Step> steps() { return {slots.data(), count}; }
  void add(const Step& step) { slots.at(count++) = step; }
  void remove(size_t index);
  bool has(StepKind kind) const;
  bool has_affine() const;
};

// Appends the stored form.
void encode_recipe(const Recipe& recipe, std::string& bytes);
// Empty for bytes that are no valid recipe.
std::optional<Recipe> decode_recipe(std::string_view bytes);

// "rotate 6°, brightness +9".
std::string describe(const Recipe& recipe);

}  // namespace nnfuzz
