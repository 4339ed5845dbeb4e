#include "task/task.h"

#include "task/detection.h"
#include "task/multi_label.h"
#include "task/segmentation.h"

namespace nnfuzz {

View Task::view(const Scene& seed, const Recipe& recipe, Shape shape) const {
  View view{&seed, Motion(recipe, shape)};
  view.truth = carry(seed.truth, view.motion);
  for (const Target& target : seed.targets) view.targets.push_back(follow(target, view));
  return view;
}

std::shared_ptr<const Task> make_task(const ModelSpec& spec) {
  switch (task_named(spec.task)) {
    case TaskKind::kMultiLabel:
      return std::make_shared<MultiLabel>(spec.score_threshold);
    case TaskKind::kDetect:
      return std::make_shared<Detection>(spec.score_threshold, spec.iou_threshold);
    case TaskKind::kSegment:
      return std::make_shared<Segmentation>(spec.iou_threshold);
    case TaskKind::kClassify:
      break;
  }
  return nullptr;
}

Annotation stand_in_for(const Task& task, const Annotation& answer, const Annotation& given,
                        Shape shape) {
  Annotation truth = task.stand_in(answer);
  const Box frame = truth.frame = given.frame;
  truth.pixel_area = given.pixel_area;
  for (Object& one : truth.objects) {
    one.box = one.box.within(frame);
    one.score = 1;
  }
  for (size_t i = 0; i < truth.mask.size(); ++i) {
    const size_t line = i / shape.width;
    const auto x = static_cast<float>(i % shape.width);
    const auto y = static_cast<float>(line);
    if (x < frame.x1 || x >= frame.x2 || y < frame.y1 || y >= frame.y2) truth.mask[i] = kNoClass;
  }
  return truth;
}

}  // namespace nnfuzz
