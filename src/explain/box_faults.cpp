// The usual faults in a list of final boxes; see searches.h.
#include "explain/searches.h"
#include "runtime/predictions/predictions.h"

namespace nnfuzz {
namespace {

// What the copy writes as a COCO bbox, for a box in the photo and in the input.
using Writing = std::function<std::array<float, 4>(const Box& own, const Box& input, Shape photo)>;

Decoding of_bbox(const View& view, const char* theirs, Writing write) {
  const auto edit = [view, write = std::move(write)](std::vector<Object>& boxes, Shape photo) {
    const auto [height, width, top, left] = place(photo, view.shape, view.framing);
    const float across = static_cast<float>(width) / static_cast<float>(photo.width);
    const float down = static_cast<float>(height) / static_cast<float>(photo.height);
    const auto moved = [](const Box& box, int x, int y) {
      return Box{box.x1 + static_cast<float>(x), box.y1 + static_cast<float>(y),
                 box.x2 + static_cast<float>(x), box.y2 + static_cast<float>(y)};
    };
    for (Object& one : boxes) {
      const Box own = moved(one.box, -left, -top).scaled(1 / across, 1 / down);
      const auto [x, y, w, h] = write(own, one.box, photo);
      one.box = moved(Box{x, y, x + w, y + h}.scaled(across, down), left, top);
    }
  };
  return {fmt::format("its boxes are given {}", theirs),
          "write each bbox as the top left corner, width and height, in the photo's own pixels",
          nullptr, edit};
}

std::vector<Decoding> of_results_file(const View& view) {
  const auto sized = [](const Box& box) {
    return std::array{box.x1, box.y1, box.width(), box.height()};
  };
  return {of_bbox(view, "as two corners",
                  [](const Box& own, const Box&, Shape) {
                    return std::array{own.x1, own.y1, own.x2, own.y2};
                  }),
          of_bbox(view, "as a centre and a size",
                  [](const Box& own, const Box&, Shape) {
                    return std::array{(own.x1 + own.x2) / 2, (own.y1 + own.y2) / 2, own.width(),
                                      own.height()};
                  }),
          of_bbox(view, "with y before x",
                  [](const Box& own, const Box&, Shape) {
                    return std::array{own.y1, own.x1, own.height(), own.width()};
                  }),
          of_bbox(view, "as shares of the photo",
                  [=](const Box& own, const Box&, Shape photo) {
                    return sized(own.scaled(1 / static_cast<float>(photo.width),
                                            1 / static_cast<float>(photo.height)));
                  }),
          of_bbox(view, "in the pixels of the model's input",
                  [=](const Box&, const Box& input, Shape) { return sized(input); })};
}

}  // namespace

std::vector<Decoding> faults_of_boxes(const Planting& now) {
  const Study& study = now.study();
  if (study.is_dense() || !study.reference().task().parts.boxes) return {};
  std::vector<Decoding> all;
  if (study.copy().is_recorded() && !study.copy().file().ends.metadata(kDecodeKey).empty())
    all = of_results_file(study.reference().view());
  float lowest = 1;
  for (size_t photo = 0; photo < study.half(); ++photo) {
    for (const Object& one : now.theirs(photo).output().annotation().boxes)
      lowest = std::min(lowest, one.score);
  }
  if (lowest < 1 && lowest > 1.1F * study.reference().spec().score_threshold) {
    all.push_back({fmt::format("it drops every box with a score under {:.2f}", lowest),
                   "lower its own score threshold", nullptr,
                   [lowest](std::vector<Object>& boxes, Shape /*photo*/) {
                     std::erase_if(boxes, [&](const Object& one) { return one.score < lowest; });
                   }});
  }
  return all;
}

}  // namespace nnfuzz
