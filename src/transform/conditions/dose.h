// What a condition is written with: its parameters by severity and size, and its row.
#pragma once

#include <array>
#include <optional>

#include "base/console.h"
#include "base/random.h"
#include "transform/planes/filters.h"
#include "transform/transform.h"

namespace nnfuzz {

// A parameter at severities 1 to 5.
struct Levels {
  std::array<float, 5> photo;      // at 224 pixels
  std::array<float, 5> thumbnail;  // at 32
  // At severity 0, where it changes nothing. Without one, it keeps its value at 1.
  std::optional<float> none = 0;
};

// One use of a condition on one image.
class Dose {
 public:
  Dose(const Step& step, Extent extent)
      : severity_(step.amount / 100.0F),
        shape_(extent.shape),
        side_(extent.side),
        random_(step.key) {}

  Shape shape() const { return shape_; }
  float severity() const { return severity_; }
  // From 0 to 1 as the severity goes from 0 to 1, to fade in what has no neutral parameter.
  float onset() const { return std::min(severity_, 1.0F); }

  // Interpolated between severities, and between the two sizes by the shorter side.
  float operator()(const Levels& levels) const;
  // The same for a length in pixels, which goes on growing and shrinking with the image.
  float length(const Levels& levels) const;

  // The area that is changed, in squares of the image's shorter side.
  float squares() const {
    return static_cast<float>(static_cast<double>(shape_.height) * shape_.width / side_ / side_);
  }

  // Textures are drawn at a photo's scale at most and then stretched, so that a flake of snow
  // covers as much of a large image as of a small one.
  Shape texture() const;
  Plane stretched(const Plane& texture) const {
    return resized(texture, shape_.height, shape_.width);
  }

  // What is drawn does not depend on the severity, so a milder dose is the same scene.
  uint64_t key() { return random_.next(); }
  float between(float low, float high) {
    return low + (high - low) * static_cast<float>(random_.unit());
  }
  float sign() { return random_.chance(0.5) ? 1 : -1; }
  Plane normal(Shape shape) { return Plane::normal(shape.height, shape.width, key()); }
  Plane uniform(Shape shape) { return Plane::uniform(shape.height, shape.width, key()); }

 private:
  float severity_;
  Shape shape_;
  int side_;
  Random random_;
};

// A colour's share in one of the planes: its own channel, or its luminance for grey.
inline float channel_of(const std::array<float, 3>& colour, const Planes& planes, size_t c) {
  return planes.size() == 3 ? colour[c]
                            : 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
}

// `name` starts with kConditionPrefix.
Transform condition_row(std::string_view name, const char* help, Cause cause,
                        void (*apply)(const Step&, const Canvas&),
                        std::string (*in_units)(const Dose&));

// "6 pixels", or "0.4 pixels".
std::string pixels_text(float length);

// For `kApply(dose, canvas)`, which writes the pixels itself.
template <void (*kApply)(Dose&, const Canvas&)>
void on_pixels(const Step& step, const Canvas& canvas) {
  Dose dose(step, canvas);
  if (step.amount == 0) {
    std::ranges::copy(canvas.in, canvas.out.begin());
  } else {
    kApply(dose, canvas);
  }
}

// For `kApply(dose, planes)`, which changes them in place.
template <void (*kApply)(Dose&, Planes&)>
void on_planes(const Step& step, const Canvas& canvas) {
  Dose dose(step, canvas);
  Planes planes = to_planes(canvas.shape, canvas.in);
  if (step.amount != 0) kApply(dose, planes);
  to_pixels(planes, canvas.out);
}

}  // namespace nnfuzz
