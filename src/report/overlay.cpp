#include "report/overlay.h"

#include "image/resize.h"
#include "task/task.h"

namespace nnfuzz {
namespace {

using Tint = std::array<uint8_t, 3>;
constexpr Tint kGreen{40, 220, 90};
constexpr Tint kBlue{60, 160, 255};
constexpr Tint kAmber{255, 190, 0};
constexpr Tint kRed{255, 40, 40};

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

  void boxes(const Scene& scene, size_t other) {
    for (const Object& one : scene.answers[other].objects) {
      if (other > 0) outline(one.box, kBlue, 2);
    }
    for (const Object& one : scene.answers[0].objects) outline(one.box, kGreen, 1);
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

// The place among the opinions of the model that a comparison is about; zero if there is none.
size_t compared_model(const RunSettings& settings, const Finding& finding) {
  const Failure failure = settings.kind->failure;
  return failure == Failure::kWrongLabel   ? 0
         : failure == Failure::kRegression ? 1
                                           : 1 + finding.opinions.dissenter();
}

}  // namespace

Shape overlay_shape(Shape shape) {
  const int side = std::max(shape.height, shape.width);
  const int shown = std::clamp(side, 192, kOverlaySide);
  return {std::max(1, shape.height * shown / side), std::max(1, shape.width * shown / side), 3};
}

Image drawn_seed(const RunSettings& settings, const Seed& seed, const Finding& finding) {
  Overlay overlay(settings.shape, seed.pixels);
  Scene scene = *seed.opinions.scene;
  if (settings.task() == TaskKind::kSegment)
    overlay.masks(scene.truth.mask, scene.answers[0].mask, finding.expected, kAmber);
  if (settings.task() != TaskKind::kDetect) return overlay.take();
  for (Annotation& answer : scene.answers)
    std::erase_if(answer.objects, [&](const Object& one) {
      return one.score < settings.model.spec.score_threshold;
    });
  overlay.boxes(scene, compared_model(settings, finding));
  if (finding.object >= 0) overlay.outline(scene.targets.at(finding.object).box, kAmber, 3);
  return overlay.take();
}

Image drawn_finding(const RunSettings& settings, const Seed& seed, const Finding& finding,
                    ConstPixels pixels) {
  Overlay overlay(settings.shape, pixels);
  const Scene& scene = *finding.opinions.scene;
  const size_t other = compared_model(settings, finding);
  if (settings.task() == TaskKind::kSegment) {
    const Annotation truth =
        make_task(settings.model.spec)
            ->carry(seed.opinions.scene->truth, Motion(finding.recipe, settings.shape));
    overlay.masks(truth.mask,
                  scene.answers[finding.opinions.main().label == finding.expected ? other : 0].mask,
                  finding.expected, kRed);
  } else if (settings.task() == TaskKind::kDetect) {
    overlay.boxes(scene, other);
    overlay.outline(scene.box, kRed, 3);
  }
  return overlay.take();
}

}  // namespace nnfuzz
