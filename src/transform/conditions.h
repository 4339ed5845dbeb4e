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

// Only stored runs use such a condition. Another has taken its plain name.
inline bool is_retired(const Transform& condition) { return condition.name != condition.family; }

// "everyday", "imagenet-c" or "all"; empty for any other name.
Conditions condition_set(std::string_view name);
// By its name without the prefix, which is its plain one unless it is retired; null if there is
// none.
const Transform* find_condition(std::string_view name);

// The step that a sweep, or `convert`, applies to the image of that row. Its key is the same at
// every severity.
Step swept_step(const Transform& condition, int severity, uint64_t random_seed, uint32_t row);

// "2.8 stops darker", for a condition at that severity on such an image.
std::string in_units(const Transform& condition, int severity, Shape image);
// The same for each condition of a recipe; empty for any other recipe.
std::string in_units(const Recipe& recipe, Shape image);

// Of a recipe of conditions: its most severe step; null for any other recipe.
const Step* worst_condition(const Recipe& recipe);
// Orders such recipes, mildest first: the root of the sum of the squared severities.
double harshness(const Recipe& recipe);

}  // namespace nnfuzz
