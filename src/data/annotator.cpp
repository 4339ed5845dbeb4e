#include "data/annotator.h"

#include <bit>
#include <cmath>
#include <tuple>
#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "data/archive.h"
#include "data/order.h"
#include "image/exif.h"

namespace nnfuzz {
namespace {

// Whether one of the two is wide and the other tall; empty if either is neither.
std::optional<bool> lies_across(const BoxedImage& labels, Shape photo) {
  if (labels.width == labels.height || photo.width == photo.height) return std::nullopt;
  return (labels.width > labels.height) != (photo.width > photo.height);
}

// Both are in shares of their image.
Box upright_box(Box box, Turn turn) {
  if (turn.from_right) box = {1 - box.x2, box.y1, 1 - box.x1, box.y2};
  if (turn.from_bottom) box = {box.x1, 1 - box.y2, box.x2, 1 - box.y1};
  return turn.transposed ? Box{box.y1, box.x1, box.y2, box.x2} : box;
}

uint64_t hash_with_figure(uint64_t hash, const LabelledFigure& figure) {
  for (const Region& part : figure.parts) hash = hash_with_region(hash, part);
  for (const float number : figure.numbers) hash = split_key(hash, std::bit_cast<uint32_t>(number));
  return hash;
}

uint64_t hash_of_boxes(const std::vector<BoxedImage>& images) {
  uint64_t hash = 0;
  for (const BoxedImage& image : images) {
    hash = split_key(hash, image.objects.size());
    for (const Object& one : image.objects)
      hash = split_key(hash, one.label, one.minor, std::bit_cast<uint32_t>(one.box.x1 + one.box.y2),
                       std::bit_cast<uint32_t>(one.box.area()));
    for (const LabelledFigure& figure : image.figures) hash = hash_with_figure(hash, figure);
  }
  return hash;
}

// Clears most images at less cost than a set has.
bool may_have_copies(std::span<const Object> objects) {
  constexpr size_t kFew = 64;
  if (objects.size() > kFew) return true;
  for (size_t i = 1; i < objects.size(); ++i) {
    if (std::ranges::count(objects.first(i), objects[i].box, &Object::box) > 0) return true;
  }
  return false;
}

// No detector can match both copies of a box.
void drop_doubled_labels(std::vector<BoxedImage>& images, const DataRequest& request) {
  size_t dropped = 0;
  for (BoxedImage& image : images) {
    if (!may_have_copies(image.objects)) continue;
    std::set<std::tuple<int32_t, bool, float, float, float, float, uint64_t>> met;
    std::vector<Object> kept;
    std::vector<LabelledFigure> figures = std::exchange(image.figures, {});
    for (size_t i = 0; i < image.objects.size(); ++i) {
      const Object& one = image.objects[i];
      if (one.label != kOtherClass &&
          !met.emplace(one.label, one.minor, one.box.x1, one.box.y1, one.box.x2, one.box.y2,
                       i < figures.size() ? hash_with_figure(0, figures[i]) : 0)
               .second)
        continue;
      kept.push_back(one);
      if (i < figures.size()) image.figures.push_back(std::move(figures[i]));
    }
    dropped += image.objects.size() - kept.size();
    image.objects = std::move(kept);
  }
  if (dropped > 0)
    request.console.note(fmt::format("{}: passed over {}, each an exact copy of another",
                                     request.name(), counted(dropped, "label")));
}

// Tools that turn boxes into COCO's or YOLO's outlines write each box as a polygon.
void warn_of_boxes_as_outlines(const std::vector<BoxedImage>& images, const DataRequest& request) {
  size_t count = 0;
  for (const BoxedImage& image : images) {
    for (const LabelledFigure& figure : image.figures) {
      if (figure.parts.empty()) continue;
      if (!is_only_a_box(figure.parts)) return;
      ++count;
    }
  }
  if (count > 0)
    request.console.warn(fmt::format(
        "{}: its outlines are all rectangles; if they only stand for boxes, give --task detect",
        request.name()));
}

}  // namespace

Annotator::Annotator(DataForm& form, const DataRequest& request)
    : options_(request.options), name_(request.name()), classes_(std::move(form.classes)) {
  if (classes_.names.empty()) classes_.names = options_.all_class_names();
  if (!options_.parts.mask) boxes_ = std::move(form.boxes);
  if (options_.parts.mask) {
    if (masks_.emplace(form, request).empty()) masks_.reset();
    if (masks_) classes_ = masks_->classes();
  } else if (options_.parts.tags && boxes_.empty()) {
    take_sets(std::move(form.labels), request);
  } else if (!form.labels.values.empty()) {
    request.console.warn(fmt::format(
        "{}: read without labels, since its own are no boxes; give a YOLO, COCO or VOC set",
        request.name()));
  }
  boxes_hash_ = hash_of_boxes(boxes_);
  drop_doubled_labels(boxes_, request);
  warn_of_boxes_as_outlines(boxes_, request);
}

void Annotator::take_sets(StoredLabels labels, const DataRequest& request) {
  std::vector<size_t> ends = std::move(labels.set_ends);
  for (size_t row = ends.empty() ? 0 : labels.values.size(); row < labels.values.size(); ++row)
    ends.push_back(row + 1);
  MappedLabels mapped = map_labels(std::move(labels), options_, request.name(), request.console);
  classes_ = std::move(mapped.classes);
  size_t next = 0;
  for (const size_t end : ends) {
    BoxedImage& image = boxes_.emplace_back();
    for (; next < end; ++next) image.objects.push_back({.label = mapped.values[next]});
  }
}

uint64_t Annotator::hash() const { return masks_ ? masks_->hash() : boxes_hash_; }

bool Annotator::has_one_label_each() const {
  return !boxes_.empty() && std::ranges::all_of(boxes_, [](const BoxedImage& image) {
    return image.objects.size() == 1 && image.objects[0].box.area() == 0;
  });
}

std::map<int32_t, FigureCount> Annotator::count_figures() const {
  std::map<int32_t, FigureCount> counts;
  if (!options_.parts.figures()) return counts;
  for (const BoxedImage& image : boxes_) {
    for (size_t i = 0; i < image.objects.size(); ++i) {
      if (image.objects[i].minor || image.objects[i].label == kOtherClass) continue;
      FigureCount& count = counts[image.objects[i].label];
      ++count.objects;
      if (i < image.figures.size() &&
          (!image.figures[i].parts.empty() || image.figures[i].has_points(options_.points)))
        ++count.figures;
    }
  }
  return counts;
}

std::set<int32_t> Annotator::classes_in(uint32_t row) const try {
  if (masks_) return masks_->classes_in(row);
  std::set<int32_t> classes;
  for (const Object& one : boxes_.empty() ? std::span<const Object>() : boxes_[row].objects) {
    if (!one.minor && one.label != kOtherClass) classes.insert(one.label);
  }
  return classes;
} catch (const InputError&) {
  return {};
}

BoxedImage Annotator::frame(uint32_t row) const try {
  if (!has_labels(row)) return {};
  return masks_ ? masks_->frame(row) : boxes_[row];
} catch (const InputError&) {
  return {};
}

void Annotator::study_turns(ImageRows& images, std::span<const uint32_t> rows,
                            std::span<const Photo> photos, WorkerPool& pool, Console& console) {
  constexpr size_t kAsked = 64;
  if (as_stored_ || !options_.parts.located()) return;
  std::optional<uint32_t> open;
  for (size_t i = 0; i < rows.size() && !open; ++i) {
    const int orientation = images.orientation(rows[i]);
    const Shape photo = photos[i].shape;
    if (orientation == 1 || (Turn(orientation).transposed && photo.width != photo.height)) continue;
    if (const BoxedImage labels = frame(rows[i]); labels.width > 0 && !labels.upright)
      open = rows[i];
  }
  if (!open) return;
  for (const uint32_t row : spread_rows(images.count, std::min(images.count, kAsked), {})) {
    Shape photo;
    std::string problem;
    const auto take = [&](size_t, Shape shape, ConstPixels, std::string_view) { photo = shape; };
    images.read({&row, 1}, false, pool, take, {&problem, 1});
    if (Turn(images.orientation(row)).transposed) as_stored_ = lies_across(frame(row), photo);
    if (as_stored_) return;
  }
  as_stored_ = false;
  console.warn(with_archive_names(fmt::format(
      "{}: its labels are taken to be for the upright photos, though {} has an EXIF orientation "
      "and they do not show whether they follow it; if they do not, remove that tag",
      name_, images.path(*open).string())));
}

int Annotator::turn_of(const BoxedImage& labels, Shape photo, int orientation) const {
  const std::optional<bool> across = lies_across(labels, photo);
  if (across && Turn(orientation).transposed) return *across ? orientation : 1;
  return as_stored_ == true && labels.width > 0 && !labels.upright ? orientation : 1;
}

Annotation Annotator::annotate(const ImageRows& images, uint32_t row, Shape stored,
                               Shape shape) const {
  const auto turn = [&](const BoxedImage& labels) {
    const int orientation = images.orientation(row);
    const bool swapped =
        lies_across(labels, stored) == true && mask_file(row).empty() &&
        std::fabs(labels.width * stored.width / labels.height / stored.height - 1) < 0.01;
    if (swapped && !Turn(orientation).transposed && options_.parts.located())
      throw InputError(
          "{}: is {} wide and {} high, and its labels say {} and {}; turn it as it was when it was "
          "labelled, or correct the size in the labels",
          images.path(row).string(), stored.width, stored.height, labels.width, labels.height);
    return turn_of(labels, stored, orientation);
  };
  const Placement where = place(stored, shape, options_.framing);
  const auto placed = [&](const Box& shares) {
    const Box box =
        shares.scaled(static_cast<float>(where.width), static_cast<float>(where.height));
    const auto left = static_cast<float>(where.left);
    const auto top = static_cast<float>(where.top);
    return Box{box.x1 + left, box.y1 + top, box.x2 + left, box.y2 + top};
  };
  const Box photo = placed({0, 0, 1, 1});
  Annotation annotation{.frame = photo.within(Box::whole(shape)),
                        .pixel_area = Box::whole(stored).area() / photo.area()};
  if (masks_ && !masks_->has(row))
    throw InputError("{}: has no mask; add one, or remove the image", images.path(row).string());
  if (masks_) annotation.mask = masks_->placed(row, stored, where, shape, turn);
  if (boxes_.empty()) return annotation;
  const BoxedImage& labels = boxes_[row];
  const Turn way(turn(labels));
  const Box size = labels.in_pixels ? Box::whole(stored) : Box{0, 0, labels.width, labels.height};
  const LabelPlacing placing{size.x2, size.y2, way, stored, photo, annotation.frame};
  for (size_t i = 0; i < labels.objects.size(); ++i) {
    Object one = labels.objects[i];
    if (one.box.area() > 0) {
      const Box whole =
          placed(labels.in_pixels ? one.box.scaled(1.0F / stored.width, 1.0F / stored.height)
                                  : upright_box(one.box, way))
              .within(photo);
      if (i < labels.figures.size())
        one.figure = placed_figure(labels.figures[i], options_.points, whole, placing);
      one.box = whole.within(annotation.frame);
      one.minor = one.minor || whole.share_in(annotation.frame) < 0.5F;  // a crop cut it off
    }
    if (options_.parts.tags) annotation.tags.push_back(one);
    if (options_.parts.boxes && one.box.area() > 0) annotation.boxes.push_back(one);
  }
  return annotation;
}

}  // namespace nnfuzz
