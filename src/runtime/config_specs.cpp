#include "runtime/config_specs.h"

#include <fmt/ranges.h>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/limits.h"

namespace nnfuzz {
namespace {

template <typename T>
T setting(const Json& config, const char* key, const T& fallback) {
  return config.contains(key) && !config[key].is_null() ? config[key].get<T>() : fallback;
}

std::vector<double> numbers_in(const Json& config, const char* key, double fallback) {
  if (config.contains(key) && config[key].is_array()) return config[key].get<std::vector<double>>();
  return {setting(config, key, fallback)};
}

std::string values_spec(const std::vector<double>& mean, const std::vector<double>& deviation) {
  const auto text = [](std::span<const double> values) {
    const bool alike =
        !values.empty() && std::ranges::count(values, values[0]) == std::ssize(values);
    return fmt::format("{:.7g}", fmt::join(alike ? values.first(1) : values, ","));
  };
  return short_values(fmt::format("mean={}:std={}", text(mean), text(deviation)));
}

// Rounded down, so that a side which is a whole number of pixels does not lose one.
std::string share_part(const char* kind, double share) {
  return fmt::format(":{}={:g}", kind, std::min(std::floor(share * 1e5 + 1e-6) / 1e5, 1.0));
}

std::string processor_framing(const Json& config, Shape shape) {
  const Json size = config.value("size", Json());
  const int resized = size_in(size).first;
  if (config.contains("crop_pct")) return share_part("crop", setting(config, "crop_pct", 0.875));
  if (size.contains("max_height") && config.contains("pad_size")) return ":letterbox=corner";
  if (!setting(config, "do_center_crop", false) || resized == 0) return ":stretch";
  const int cropped = size_in(config.value("crop_size", Json(shape.height))).first;
  const bool square = size.contains("height") || size.is_array();
  return share_part(square ? "stretch" : "crop", 1.0 * cropped / resized);
}

}  // namespace

std::string short_values(const std::string& spec) {
  if (spec == "mean=0.485,0.456,0.406:std=0.229,0.224,0.225") return "imagenet";
  if (spec == "mean=0:std=0.003921569") return "raw";
  return spec == "mean=0:std=1" ? "unit" : spec == "mean=0.5:std=0.5" ? "signed" : spec;
}

std::pair<int, int> size_in(const Json& size) {
  const auto side = [](const Json& value) {
    return value.is_number_integer() && value > 0 && value <= kMaxModelSide ? value.get<int>() : 0;
  };
  if (size.is_array() && size.size() >= 2) return {side(size[size.size() - 2]), side(size.back())};
  if (size.contains("height") && size.contains("width"))
    return {side(size["height"]), side(size["width"])};
  const int both = side(size.contains("shortest_edge") ? size["shortest_edge"] : size);
  return {both, both};
}

ConfigSpec timm_spec(const Json& config, Shape shape) {
  const std::pair own(shape.height, shape.width);
  const bool test = size_in(config.value("test_input_size", Json())) == own &&
                    size_in(config.at("input_size")) != own;
  double share = setting(config, "crop_pct", 0.875);
  if (test) share = setting(config, "test_crop_pct", share);
  const std::string mode = setting<std::string>(config, "crop_mode", "center");
  const std::string framing =
      mode == "border" ? ":letterbox" : share_part(mode == "squash" ? "stretch" : "crop", share);
  const std::string filter = setting<std::string>(config, "interpolation", "bicubic");
  return {values_spec(numbers_in(config, "mean", 0), numbers_in(config, "std", 1)),
          framing + (filter == "bilinear" ? "" : ":" + filter)};
}

ConfigSpec processor_spec(const Json& config, Shape shape) {
  const bool normalise = setting(config, "do_normalize", config.contains("image_mean"));
  std::vector<double> mean = normalise ? numbers_in(config, "image_mean", 0.5) : std::vector{0.0};
  std::vector<double> deviation =
      normalise ? numbers_in(config, "image_std", 0.5) : std::vector{1.0};
  const double gain = setting(config, "do_rescale", true)
                          ? 255 * setting(config, "rescale_factor", 1 / 255.0)
                          : 255;
  for (double& value : mean)
    value = (value + (setting(config, "rescale_offset", false) ? 1 : 0)) / gain;
  for (double& value : deviation) value /= gain;
  // EfficientNet's processor divides by the deviation once more.
  if (setting(config, "include_top", false)) {
    const std::vector<double> again = numbers_in(config, "image_std", 0.5);
    if (deviation.size() == 1) deviation.resize(again.size(), double{deviation[0]});
    std::ranges::transform(deviation, again, deviation.begin(), std::multiplies());
  }

  constexpr std::array kFilters = {":nearest", ":lanczos", "", ":bicubic"};  // by Pillow's numbers
  const size_t filter = setting(config, "resample", 2U);
  return {values_spec(mean, deviation) +
              (setting(config, "do_flip_channel_order", false) ? ":bgr" : ""),
          processor_framing(config, shape) + (filter < kFilters.size() ? kFilters[filter] : "")};
}

}  // namespace nnfuzz
