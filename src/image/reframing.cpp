#include "image/reframing.h"

#include <cmath>

#include "image/figure.h"
#include "image/value_map.h"

namespace nnfuzz {
namespace {

Placement all_of(Shape shape) { return {shape.height, shape.width}; }

Box box_of(const Placement& at) {
  return {static_cast<float>(at.left), static_cast<float>(at.top),
          static_cast<float>(at.left + at.width), static_cast<float>(at.top + at.height)};
}

Placement rounded(const Box& box) {
  const int64_t top = std::llround(box.y1);
  const int64_t left = std::llround(box.x1);
  return {std::max<int64_t>(std::llround(box.y2) - top, 1),
          std::max<int64_t>(std::llround(box.x2) - left, 1), top, left};
}

// By the map that takes `from` to `to`.
Box carried(const Box& box, const Placement& from, const Placement& to) {
  const Box a = box_of(from);
  const Box b = box_of(to);
  const auto x = [&](float at) { return b.x1 + (at - a.x1) * b.width() / a.width(); };
  const auto y = [&](float at) { return b.y1 + (at - a.y1) * b.height() / a.height(); };
  return {x(box.x1), y(box.y1), x(box.x2), y(box.y2)};
}

// The same for a mask, by the nearest pixel. Where that is outside the mask, it gives `outside`.
std::vector<uint8_t> carried(const std::vector<uint8_t>& mask, Shape shape, const Placement& from,
                             Shape target, const Placement& to, uint8_t outside) {
  if (mask.empty()) return {};
  const auto source = [](int64_t at, int64_t start, int64_t length, int64_t own_start,
                         int64_t own_length) -> int64_t {
    if (at < start || at >= start + length) return -1;
    return own_start + (2 * (at - start) + 1) * own_length / (2 * length);
  };
  std::vector<int64_t> columns(target.width);
  for (int x = 0; x < target.width; ++x)
    columns[x] = source(x, to.left, to.width, from.left, from.width);
  std::vector<uint8_t> moved(static_cast<size_t>(target.height) * target.width, outside);
  for (int64_t y = 0; y < target.height; ++y) {
    const int64_t line = source(y, to.top, to.height, from.top, from.height);
    for (int x = 0; x < target.width && line >= 0 && line < shape.height; ++x) {
      if (columns[x] >= 0 && columns[x] < shape.width)
        moved[y * target.width + x] = mask[line * shape.width + columns[x]];
    }
  }
  return moved;
}

// The same for the parts that keep their own lattice. Key points that end up outside `kept` are no
// longer labelled.
void carry_details(Annotation& annotation, const Placement& from, const Placement& to,
                   const Box& kept) {
  const Lattice map = Lattice::over(carried({0, 0, 1024, 1024}, from, to), 1024, 1024);
  for (Object& one : annotation.boxes) {
    if (!one.figure) continue;
    Figure moved = one.figure->carried(map);
    for (KeyPoint& point : moved.points) point.seen = kept.holds(point.at) ? point.seen : 0;
    one.figure = std::make_shared<const Figure>(std::move(moved));
  }
  if (!annotation.values) return;
  ValueMap moved = *annotation.values;
  moved.lattice = map.carry(moved.lattice);
  annotation.values = std::make_shared<const ValueMap>(std::move(moved));
}

}  // namespace

Reframing::Reframing(Shape image, const Photo* photo, const View& view)
    : image_(image), view_(view), held_(all_of(image)), placed_(all_of(view.shape)) {
  if (photo == nullptr || !photo->is_known()) {
    view_.framing = {};
    return;
  }
  const Placement wanted = place(photo->shape, view.shape, view.framing);
  if (held_ == placed_ && wanted == photo->at) return;
  const Box held = box_of(photo->at).within(Box::whole(image));
  held_ = rounded(held);
  if (held_ == photo->at) {
    placed_ = wanted;
  } else if (view.framing.pads()) {
    // A crop has cut the photo, and what is left stands in for it.
    placed_ = place({static_cast<int>(held_.height), static_cast<int>(held_.width)}, view.shape,
                    view.framing);
  } else {
    // Where the view wants more than is left, it gets all of that.
    const Box box = carried(held, photo->at, wanted);
    placed_ = rounded({std::min(box.x1, 0.0F), std::min(box.y1, 0.0F),
                       std::max<float>(box.x2, view.shape.width),
                       std::max<float>(box.y2, view.shape.height)});
  }
  plain_ = held_ == all_of(image) && placed_ == all_of(view.shape);
}

void Reframing::apply(ConstPixels image, Pixels viewed) const {
  const Shape shape{static_cast<int>(held_.height), static_cast<int>(held_.width), image_.channels};
  std::vector<uint8_t> part;
  if (shape != image_) {
    for (int64_t y = held_.top; y < held_.top + held_.height; ++y) {
      const ConstPixels line = image.subspan((y * image_.width + held_.left) * shape.channels,
                                             held_.width * shape.channels);
      part.insert(part.end(), line.begin(), line.end());
    }
    image = part;
  }
  place_image(shape, image, view_.shape, placed_, view_.framing.filter, viewed);
}

Box Reframing::to_view(const Box& box) const {
  return box == Box{} ? box : carried(box, held_, placed_).within(Box::whole(view_.shape));
}

Annotation Reframing::to_view(Annotation annotation) const {
  for (Object& one : annotation.boxes) {
    const Box whole = carried(one.box, held_, placed_);
    one.box = whole.within(Box::whole(view_.shape));
    one.minor = one.minor || whole.share_in(one.box) < 0.5F;
  }
  std::erase_if(annotation.boxes, [](const Object& one) { return one.box.area() == 0; });
  annotation.mask = carried(annotation.mask, image_, held_, view_.shape, placed_, kNoClass);
  carry_details(annotation, held_, placed_, Box::whole(view_.shape));
  annotation.frame = to_view(annotation.frame);
  annotation.pixel_area *= box_of(held_).area() / box_of(placed_).area();
  return annotation;
}

Annotation Reframing::to_image(Annotation annotation) const {
  for (Object& one : annotation.boxes) one.box = carried(one.box, placed_, held_);
  annotation.mask = carried(annotation.mask, view_.shape, placed_, image_, held_, 0);
  carry_details(annotation, placed_, held_, Box::everywhere());
  return annotation;
}

}  // namespace nnfuzz
