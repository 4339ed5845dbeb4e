// The transforms that stand for real conditions: their names, sets and severities.
#pragma once

#include <vector>

#include "transform/recipe.h"

namespace nnfuzz {

// A condition's amount is its severity in hundredths.
constexpr int kMostSeverity = 500;
// Its name in the table starts with this, since "brightness" and "contrast" are taken.
inline constexpr std::string_view kConditionPrefix = "real/";

inline bool is_condition(const Transform& transform) { return transform.cause != Cause::kNone; }
inline bool is_condition(const Step& step) { return is_condition(*step.transform); }
// What users call a transform: its family, or a condition's own name.
std::string_view plain_name(const Transform& transform);

using Conditions = std::vector<const Transform*>;

// "everyday", "imagenet-c" or "all"; empty for any other name.
Conditions condition_set(std::string_view name);
// By its plain name; null if there is none.
const Transform* find_condition(std::string_view name);

// The step that a sweep, or `convert`, applies to the image of that row. Its key is the same at
// every severity.
Step swept_step(const Transform& condition, int severity, uint64_t random_seed, uint32_t row);

// Of a recipe of conditions: its most severe step; null for any other recipe.
const Step* worst_condition(const Recipe& recipe);
// Orders such recipes, mildest first: the root of the sum of the squared severities.
double harshness(const Recipe& recipe);

}  // namespace nnfuzz
