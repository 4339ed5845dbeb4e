#include "report/overlay.h"

#include "image/resize.h"
#include "task/table.h"
#include "transform/motion.h"

namespace nnfuzz {
namespace {

using Tint = std::array<uint8_t, 3>;
constexpr Tint kGreen{40, 220, 90};
constexpr Tint kBlue{60, 160, 255};
constexpr Tint kAmber{255, 190, 0};
constexpr Tint kRed{255, 40, 40};

Shape overlay_shape(Shape shape) {
  const int side = std::max(shape.height, shape.width);
  const int shown = std::clamp(side, 192, kOverlaySide);
  return {std::max(1, shape.height * shown / side), std::max(1, shape.width * shown / side), 3};
}

class Overlay {
 public:
  Overlay(Shape shape, ConstPixels pixels)
      : source_(shape),
        image_{overlay_shape(shape), std::vector<uint8_t>(overlay_shape(shape).size())} {
    fit_image(shape, pixels, image_.shape, {}, image_.pixels);
  }

  // Outside the box, so that it hides nothing of the object.
  void outline(const Box& given, Tint tint, int thickness) {
    const Shape shape = image_.shape;
    const auto edge = static_cast<float>(thickness);
    const Box box =
        given.scaled(1.0F * shape.width / source_.width, 1.0F * shape.height / source_.height)
            .within({edge, edge, shape.width - edge, shape.height - edge});
    if (!(box.area() > 0)) return;
    const auto [x1, y1, x2, y2] = std::array{static_cast<int>(box.x1), static_cast<int>(box.y1),
                                             static_cast<int>(box.x2), static_cast<int>(box.y2)};
    for (int y = y1 - thickness; y < y2 + thickness; ++y) {
      for (int x = x1 - thickness; x < x2 + thickness; ++x) {
        if (x < x1 || x >= x2 || y < y1 || y >= y2) paint(x, y, tint, 1);
      }
    }
  }

  // Those that score at least `least`.
  void boxes(const std::vector<Annotation>& outputs, size_t other, float least) {
    for (const Object& one : outputs.at(other).boxes) {
      if (other > 0 && one.score >= least) outline(one.box, kBlue, 2);
    }
    for (const Object& one : outputs[0].boxes) {
      if (one.score >= least) outline(one.box, kGreen, 1);
    }
  }

  // A faint wash with a solid rim, wherever `holds(pixel)`.
  void region(Tint tint, const auto& holds) {
    const Shape shape = image_.shape;
    const auto at = [&](int x, int y) {
      return holds(
          static_cast<size_t>(std::clamp(y, 0, shape.height - 1) * source_.height / shape.height) *
              source_.width +
          std::clamp(x, 0, shape.width - 1) * source_.width / shape.width);
    };
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) {
        if (at(x, y))
          paint(x, y, tint,
                at(x - 1, y) && at(x + 1, y) && at(x, y - 1) && at(x, y + 1) ? 0.25F : 1);
      }
    }
  }

  // What the answer has of the class, what it lacks, and what it has too much.
  void masks(const std::vector<uint8_t>& truth, const std::vector<uint8_t>& answer, int32_t label,
             Tint wrong) {
    if (truth.empty() || answer.empty()) return;
    region(kGreen, [&](size_t i) { return truth[i] == label && answer[i] == label; });
    region(wrong, [&](size_t i) {
      return truth[i] != kNoClass && (truth[i] == label) != (answer[i] == label);
    });
  }

  Image take() { return std::move(image_); }

 private:
  void paint(int x, int y, Tint tint, float share) {
    uint8_t* pixel = &image_.pixels[(static_cast<size_t>(y) * image_.shape.width + x) * 3];
    for (size_t c = 0; c < 3; ++c)
      pixel[c] = static_cast<uint8_t>(pixel[c] + share * (tint[c] - pixel[c]));
  }

  Shape source_;
  Image image_;
};

// The place among the predictions of the model that a comparison is about; zero if there is none.
size_t compared_model(const RunSettings& settings, const Finding& finding) {
  const Failure failure = settings.kind->failure;
  return failure == Failure::kWrongLabel   ? 0
         : failure == Failure::kRegression ? 1
                                           : 1 + finding.predictions.dissenter();
}

}  // namespace

bool has_overlay(const RunSettings& settings) {
  return task_of(settings.model.spec).parts.located();
}

Image drawn_seed(const RunSettings& settings, const Seed& seed, const Finding& finding) {
  if (!has_overlay(settings)) return {settings.shape, seed.pixels};
  Overlay overlay(settings.shape, seed.pixels);
  overlay.masks(seed.truth.annotation.mask, seed.outputs.at(0).mask, finding.expected, kAmber);
  overlay.boxes(seed.outputs, compared_model(settings, finding),
                settings.model.spec.score_threshold);
  if (task_of(settings.model.spec).parts.boxes && finding.object >= 0)
    overlay.outline(seed.truth.targets.at(finding.object).box, kAmber, 3);
  return overlay.take();
}

Image drawn_finding(const RunSettings& settings, const Seed* seed, const Finding& finding,
                    ConstPixels pixels) {
  if (!has_overlay(settings)) return {settings.shape, {pixels.begin(), pixels.end()}};
  Overlay overlay(settings.shape, pixels);
  const size_t other = compared_model(settings, finding);
  const size_t wrong = finding.predictions.main().code() == finding.expected ? other : 0;
  overlay.masks(Motion(finding.recipe, settings.shape).carry(seed->truth.annotation).mask,
                finding.outputs.at(wrong).mask, finding.expected, kRed);
  overlay.boxes(finding.outputs, other, 0);
  if (task_of(settings.model.spec).parts.boxes) overlay.outline(finding.box, kRed, 3);
  return overlay.take();
}

}  // namespace nnfuzz
