#include "report/overlay.h"

#include "report/sketch.h"
#include "task/table.h"
#include "transform/motion.h"

namespace nnfuzz {
namespace {

constexpr Tint kGreen{40, 220, 90};
constexpr Tint kBlue{60, 160, 255};
constexpr Tint kAmber{255, 190, 0};
constexpr Tint kRed{255, 40, 40};

constexpr float kWash = 0.25F;

// Those that score at least `least`.
void draw_objects(Sketch& sketch, const std::vector<Annotation>& outputs, size_t other,
                  float least) {
  for (const Object& one : outputs.at(other).boxes) {
    if (other == 0 || one.score < least) continue;
    sketch.figure(one, kBlue, 0);
    sketch.outline(one.box, kBlue, 2);
  }
  for (const Object& one : outputs[0].boxes) {
    if (one.score < least) continue;
    sketch.figure(one, kGreen, kWash);
    sketch.outline(one.box, kGreen, 1);
  }
}

// The labelled object with that box. A thick box would hide its figure.
void draw_target(Sketch& sketch, const Annotation& truth, const Box& box, Tint tint) {
  const auto own = std::ranges::find(truth.boxes, box, &Object::box);
  const bool has_figure = own != truth.boxes.end() && own->figure;
  if (has_figure) sketch.figure(*own, tint, 0);
  sketch.outline(box, tint, has_figure ? 2 : 3);
}

// What the answer has of the class, what it lacks, and what it has too much.
void draw_masks(Sketch& sketch, Shape shape, const std::vector<uint8_t>& truth,
                const std::vector<uint8_t>& answer, int32_t label, Tint wrong) {
  if (truth.empty() || answer.empty()) return;
  const auto draw = [&](Tint tint, const auto& holds) {
    sketch.region(Box::whole(shape), tint, kWash, [&](Point at) {
      return holds(static_cast<size_t>(at.y) * shape.width + static_cast<size_t>(at.x));
    });
  };
  draw(kGreen, [&](size_t i) { return truth[i] == label && answer[i] == label; });
  draw(wrong, [&](size_t i) {
    return truth[i] != kNoClass && (truth[i] == label) != (answer[i] == label);
  });
}

void draw_map(Sketch& sketch, const Annotation& output) {
  if (output.values && !output.values->is_vector()) sketch.inset(*output.values);
}

// The place among the predictions of the model that a comparison is about; zero if there is none.
size_t compared_model(const RunSettings& settings, const Finding& finding) {
  const Failure failure = settings.kind->failure;
  return failure == Failure::kWrongLabel   ? 0
         : failure == Failure::kRegression ? 1
                                           : 1 + finding.predictions.dissenter();
}

}  // namespace

bool has_overlay(const RunSettings& settings) {
  const ModelSpec& spec = settings.model.spec;
  return task_of(spec).parts.located() || head_name(spec.decode) == kMapHead;
}

Image drawn_seed(const RunSettings& settings, const Seed& seed, const Finding& finding) {
  if (!has_overlay(settings)) return {settings.shape, seed.pixels};
  Sketch sketch(settings.shape, seed.pixels, kOverlaySide);
  const Annotation& truth = seed.truth.annotation;
  const size_t other = compared_model(settings, finding);
  draw_masks(sketch, settings.shape, truth.mask, seed.outputs.at(0).mask, finding.expected, kAmber);
  draw_objects(sketch, seed.outputs, other, settings.model.spec.score_threshold);
  if (task_of(settings.model.spec).parts.boxes && finding.object >= 0)
    draw_target(sketch, truth, seed.truth.targets.at(finding.object).box, kAmber);
  draw_map(sketch, seed.outputs.at(other));
  return sketch.take();
}

Image drawn_finding(const RunSettings& settings, const Seed* seed, const Finding& finding,
                    ConstPixels pixels) {
  if (!has_overlay(settings)) return {settings.shape, {pixels.begin(), pixels.end()}};
  Sketch sketch(settings.shape, pixels, kOverlaySide);
  const Annotation truth = Motion(finding.recipe, settings.shape).carry(seed->truth.annotation);
  const size_t other = compared_model(settings, finding);
  const size_t wrong = finding.predictions.main().code() == finding.expected ? other : 0;
  draw_masks(sketch, settings.shape, truth.mask, finding.outputs.at(wrong).mask, finding.expected,
             kRed);
  draw_objects(sketch, finding.outputs, other, 0);
  if (task_of(settings.model.spec).parts.boxes) draw_target(sketch, truth, finding.box, kRed);
  draw_map(sketch, finding.outputs.at(wrong));
  return sketch.take();
}

}  // namespace nnfuzz
