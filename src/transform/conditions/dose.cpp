#include "transform/conditions/dose.h"

#include <algorithm>

#include "transform/conditions.h"

namespace nnfuzz {
namespace {

constexpr int kPhotoSide = 224;
constexpr int kThumbnailSide = 32;

float mix(float from, float to, float share) { return from + (to - from) * share; }

std::string describe_dose(const Step& step) {
  const std::string_view name = plain_name(*step.transform);
  std::string words(name == "jpeg_compression" ? "JPEG" : name);
  std::ranges::replace(words, '_', ' ');
  return fmt::format("{} {:g}", words, step.value());
}

}  // namespace

float Dose::operator()(const Levels& levels) const {
  const int below = std::min(static_cast<int>(severity_), 4);
  const auto at = [&](const std::array<float, 5>& values) {
    const float from = below > 0 ? values[below - 1] : levels.none.value_or(values[0]);
    return mix(from, values[below], severity_ - below);
  };
  const float share = static_cast<float>(side_ - kThumbnailSide) / (kPhotoSide - kThumbnailSide);
  return share >= 1 ? at(levels.photo)
                    : mix(at(levels.thumbnail), at(levels.photo), std::max(share, 0.0F));
}

float Dose::length(const Levels& levels) const {
  return (*this)(levels) *
         (static_cast<float>(side_) / std::clamp(side_, kThumbnailSide, kPhotoSide));
}

Shape Dose::texture() const {
  // The second limit keeps a long strip's clouds, which are drawn on a square, within bounds.
  const int longer = std::max(shape_.height, shape_.width);
  const double shrink = std::max({1.0, static_cast<double>(side_) / kPhotoSide, longer / 1024.0});
  return {std::max(1, static_cast<int>(shape_.height / shrink + 0.01)),
          std::max(1, static_cast<int>(shape_.width / shrink + 0.01)), 1};
}

Transform condition_row(std::string_view name, const char* help, Cause cause,
                        void (*apply)(const Step&, const Canvas&),
                        std::string (*in_units)(const Dose&)) {
  return {.name = name,
          .help = help,
          .scale = {.unit = 0.01, .limits = {0, kMostSeverity}, .notch = 10},
          .extra = Extra::kKey,
          .default_range = [](const Preset&) { return Range{}; },
          .describe = describe_dose,
          .apply = apply,
          .cause = cause,
          .in_units = in_units};
}

std::string pixels_text(float length) {
  const double shown = length < 3 ? std::round(10 * length) / 10.0 : std::round(length);
  return fmt::format("{:g} pixel{}", shown, shown == 1 ? "" : "s");
}

}  // namespace nnfuzz
