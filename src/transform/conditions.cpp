#include "transform/conditions.h"

#include <cmath>

#include "base/random.h"
#include "transform/conditions/dose.h"

namespace nnfuzz {
namespace {

constexpr std::string_view kEveryday[] = {
    "low_light",    "overexposure",     "white_balance", "fog",       "rain", "motion_blur",
    "defocus_blur", "jpeg_compression", "pixelate",      "occlusion", "tilt", "off_centre"};

constexpr std::string_view kImageNetC[] = {"gaussian_noise",
                                           "shot_noise",
                                           "impulse_noise",
                                           "defocus_blur",
                                           "glass_blur",
                                           "motion_blur",
                                           "zoom_blur",
                                           "snow",
                                           "frost",
                                           "fog",
                                           "brightness",
                                           "contrast",
                                           "elastic_transform",
                                           "pixelate",
                                           "jpeg_compression"};

}  // namespace

std::string_view plain_name(const Transform& transform) {
  return transform.family.substr(is_condition(transform) ? kConditionPrefix.size() : 0);
}

Conditions condition_set(std::string_view name) {
  Conditions set;
  if (name == "everyday")
    std::ranges::transform(kEveryday, std::back_inserter(set), find_condition);
  if (name == "imagenet-c")
    std::ranges::transform(kImageNetC, std::back_inserter(set), find_condition);
  if (name == "all") {
    std::ranges::copy_if(all_transforms(), std::back_inserter(set), [](const Transform* one) {
      return is_condition(*one) && !is_retired(*one);
    });
  }
  return set;
}

const Transform* find_condition(std::string_view name) {
  return find_transform(std::string(kConditionPrefix) += name);
}

Step swept_step(const Transform& condition, int severity, uint64_t random_seed, uint32_t row) {
  return {&condition, static_cast<int16_t>(severity), 0,
          static_cast<uint32_t>(split_key(random_seed, row, condition.id))};
}

std::string in_units(const Transform& condition, int severity, Shape image) {
  return condition.in_units(Dose({&condition, static_cast<int16_t>(severity)}, Extent::of(image)));
}

std::string in_units(const Recipe& recipe, Shape image) {
  std::string text;
  for (const Step& step : recipe.steps()) {
    if (is_condition(step))
      text += (text.empty() ? "" : "; ") + in_units(*step.transform, step.amount, image);
  }
  return text;
}

const Step* worst_condition(const Recipe& recipe) {
  if (recipe.count == 0 || !is_condition(recipe.slots[0])) return nullptr;
  return &*std::ranges::max_element(recipe.steps(), {}, &Step::amount);
}

double harshness(const Recipe& recipe) {
  int squares = 0;
  for (const Step& step : recipe.steps()) squares += step.amount * step.amount;
  return std::sqrt(squares) / 100;
}

}  // namespace nnfuzz
