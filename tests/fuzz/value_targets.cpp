#include <cmath>

#include "base/random.h"
#include "flags/condition_flags.h"
#include "flags/values.h"
#include "record/model_spec.h"
#include "targets.h"
#include "transform/recipe.h"
#include "transform/renderer.h"

namespace nnfuzz::fuzz {
namespace {

bool is_sound(const Preprocess& preprocess) {
  for (int channel = 0; channel < 3; ++channel) {
    if (!std::isfinite(preprocess.apply(0, channel)) ||
        !std::isfinite(preprocess.apply(255, channel)))
      return false;
  }
  return true;
}

// Each parses the text, and says whether the result is one that its callers can use.
constexpr auto kParsers = std::to_array<bool (*)(const std::string&)>({
    [](const std::string& text) {
      const double seconds = parse_duration("", text);
      return seconds > 0 && std::isfinite(seconds);
    },
    [](const std::string& text) {
      const auto [height, width] = parse_size("", text);
      return height > 0 && width > 0;
    },
    [](const std::string& text) { return std::abs(parse_percent("", text) - 0.5) <= 0.5; },
    [](const std::string& text) {
      const auto [index, count] = parse_shard("", text);
      return index >= 1 && index <= count;
    },
    [](const std::string& text) {
      const auto [low, high] = parse_range("", text, 1);
      return low <= high && std::isfinite(low) && std::isfinite(high);
    },
    [](const std::string& text) { return is_sound(parse_preprocess(text)); },
    [](const std::string& text) { return parse_device(text).index >= 0; },
    [](const std::string& text) {
      const auto [condition, severity] = parse_dose("", text);
      return condition != nullptr && severity >= 0 && severity <= 500;
    },
});

std::vector<uint8_t> rendered(const Recipe& recipe, Shape shape) {
  std::vector<uint8_t> seed(shape.size());
  Random random(1);
  for (uint8_t& value : seed) value = random.below(256);
  std::vector<uint8_t> image(shape.size());
  Renderer(shape).render(seed, recipe, image);
  return image;
}

}  // namespace

// The first byte chooses the parser: '0' is the first.
void options(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto parser = kParsers[static_cast<uint8_t>(bytes[0] - '0') % kParsers.size()];
  ensure(parser(std::string(bytes.substr(1))), "an accepted value is usable");
}

// The first two bytes choose the image's shape.
void recipe(std::string_view bytes) {
  const auto decoded = bytes.size() < 2 ? std::nullopt : decode_recipe(bytes.substr(2));
  if (!decoded) throw InputError("no recipe");
  ensure(!describe(*decoded).empty(), "a recipe has a description");
  std::string stored;
  encode_recipe(*decoded, stored);
  const auto again = decode_recipe(stored);
  const Shape shape{1 + (bytes[0] & 31), 1 + (bytes[1] & 63), (bytes[0] & 32) != 0 ? 3 : 1};
  ensure(again && rendered(*again, shape) == rendered(*decoded, shape),
         "a recipe stored again gives the same image");
}

}  // namespace nnfuzz::fuzz
