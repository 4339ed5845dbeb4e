#include "data/annotator.h"

#include <bit>
#include <cmath>
#include <numeric>
#include "base/error.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/outputs.h"
#include "base/random.h"
#include "data/boxes/box_set.h"
#include "data/image_index.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

Image load_mask(const fs::path& file) {
  return decode_mask(read_file(file, kMaxImageFileBytes), file.string());
}

}  // namespace

Annotator::Annotator(DataForm& form, const DataRequest& request)
    : options_(request.options), boxes_(std::move(form.boxes)), classes_(std::move(form.classes)) {
  if (classes_.names.empty()) classes_.names = options_.all_class_names();
  if (options_.parts.mask) {
    find_masks(*form.images, request);
  } else if (options_.parts.tags && boxes_.empty()) {
    take_sets(std::move(form.labels), request);
  } else if (!form.labels.values.empty()) {
    request.console.warn(fmt::format(
        "{}: read without labels, since its own are no boxes; give a YOLO, COCO or VOC set",
        request.name()));
  }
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

void Annotator::find_masks(const ImageRows& images, const DataRequest& request) {
  const fs::path& given = options_.masks;
  if (!given.empty() && !fs::is_directory(given))
    throw InputError("{}: is no folder; give --masks the one that holds a PNG for each image",
                     given.string());
  if (images.file(0) == nullptr) {
    if (given.empty()) return;
    throw InputError("{}: holds arrays, and --masks goes by file names; give a folder of images",
                     request.name());
  }
  const std::optional<ImageIndex> index =
      given.empty() ? std::nullopt : std::optional(ImageIndex(given, true));
  const auto mask_of = [&](uint32_t row) -> fs::path {
    if (!index)
      return companion_file(images.path(row), {"masks", "Masks", "SegmentationClass"}, "png");
    const fs::path file = fs::path(*images.file(row)).replace_extension();
    for (const char* ending :
         {".png", "", "_mask", "_m", "-mask", "_segmentation", "_seg", "_gt", "_label"}) {
      for (const std::string& found : index->find(file.string() + ending)) {
        if (!fs::equivalent(given / found, images.path(row))) return given / found;
      }
    }
    return {};
  };
  for (uint32_t row = 0; row < images.count; ++row) {
    if (masks_.emplace_back(mask_of(row)).empty()) unmasked_[row] = images.path(row).string();
  }
  const auto is_missing = [](const fs::path& mask) { return mask.empty(); };
  if (std::ranges::all_of(masks_, is_missing)) {
    masks_.clear();
    if (given.empty()) return;
    throw InputError("{}: holds no mask for any image; name each as its image is, such as {}",
                     given.string(),
                     fs::path(*images.file(0)).filename().replace_extension("png").string());
  }
  std::vector<fs::path> found;
  std::ranges::remove_copy_if(masks_, std::back_inserter(found), is_missing);
  for (const fs::path& mask : found) protect_input(mask);
  if (given.empty())
    request.console.note(
        fmt::format("{}: masks from {}", request.name(), found[0].parent_path().string()));
  if (options_.classes != 2) return;

  // White alone is the foreground; beside class numbers it marks what does not count.
  constexpr size_t kSampled = 16;
  std::array<uint64_t, 256> counts{};
  for (size_t i = 0; i < std::min(found.size(), kSampled); ++i) {
    try {
      for (const uint8_t value :
           load_mask(found[i * found.size() / std::min(found.size(), kSampled)]).pixels)
        ++counts[value];
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its row will report it
    }
  }
  const uint64_t between = std::accumulate(counts.begin() + 1, counts.end() - 8, uint64_t{0});
  white_masks_ = std::accumulate(counts.end() - 8, counts.end(), uint64_t{0}) > between;
  if (!white_masks_ && between > counts[1])
    request.console.note(
        fmt::format("{}: the model has one class, which is taken for the masks' value {}; "
                    "--label-offset chooses another",
                    request.name(), 1 - options_.label_offset));
}

uint64_t Annotator::hash() const {
  uint64_t hash = 0;
  for (const BoxedImage& image : boxes_) {
    hash = split_key(hash, image.objects.size());
    for (const Object& one : image.objects)
      hash = split_key(hash, one.label, one.minor, std::bit_cast<uint32_t>(one.box.x1 + one.box.y2),
                       std::bit_cast<uint32_t>(one.box.area()));
  }
  std::error_code unreadable;
  for (const fs::path& mask : masks_) hash = split_key(hash, fs::file_size(mask, unreadable));
  return hash;
}

bool Annotator::has_one_label_each() const {
  return !boxes_.empty() && std::ranges::all_of(boxes_, [](const BoxedImage& image) {
    return image.objects.size() == 1 && image.objects[0].box.area() == 0;
  });
}

std::set<int32_t> Annotator::classes_in(uint32_t row) const try {
  std::set<int32_t> classes;
  for (const Object& one : boxes_.empty() ? std::span<const Object>() : boxes_[row].objects) {
    if (!one.minor && one.label != kOtherClass) classes.insert(one.label);
  }
  if (mask_file(row).empty()) return classes;
  const Image mask = load_mask(masks_[row]);
  std::array<bool, 256> met{};
  for (size_t i = 0; i < mask.pixels.size(); i += mask.shape.channels) {
    if (!std::exchange(met[mask.pixels[i]], true))
      classes.insert(class_of(std::span(mask.pixels).subspan(i, mask.shape.channels), masks_[row]));
  }
  classes.erase(kNoClass);
  return classes;
} catch (const InputError&) {
  return {};
}

uint8_t Annotator::class_of(ConstPixels pixel, const fs::path& file) const {
  const auto [least, value] = std::ranges::minmax(pixel);
  if (white_masks_) return value > 127 ? 1 : 0;
  if (value != least)
    throw InputError("{}: is in colour; save its class numbers as a grey or palette PNG",
                     file.string());
  const int label = value + options_.label_offset;
  if (value == kNoClass || (label < 0 && options_.classes != 2)) return kNoClass;
  if (options_.classes == 2) return label == 1 ? 1 : 0;
  if (label < options_.classes) return label;
  throw InputError(
      "{}: has the class {}, but the model's classes are 0 to {}; correct it, or give "
      "--label-offset",
      file.string(), label, options_.classes - 1);
}

std::vector<uint8_t> Annotator::placed_mask(const fs::path& file, Shape stored,
                                            const Placement& place, Shape shape) const {
  const Image mask = load_mask(file);
  const auto [height, width, channels] = mask.shape;
  if (std::fabs(1.0 * height * stored.width / width / stored.height - 1) > 0.03)
    throw InputError("{}: is {}x{}, and its image {}x{}; give it the same shape", file.string(),
                     height, width, stored.height, stored.width);
  std::vector<uint8_t> placed(shape.size() / shape.channels, kNoClass);
  for (int64_t y = std::max<int64_t>(place.top, 0);
       y < std::min<int64_t>(place.top + place.height, shape.height); ++y) {
    const int64_t line = (2 * (y - place.top) + 1) * height / (2 * place.height);
    for (int64_t x = std::max<int64_t>(place.left, 0);
         x < std::min<int64_t>(place.left + place.width, shape.width); ++x)
      placed[y * shape.width + x] = class_of(
          std::span(mask.pixels)
              .subspan((line * width + (2 * (x - place.left) + 1) * width / (2 * place.width)) *
                           channels,
                       channels),
          file);
  }
  return placed;
}

Annotation Annotator::annotate(uint32_t row, Shape stored, Shape shape) const {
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
  if (!masks_.empty()) {
    if (masks_[row].empty())
      throw InputError("{}: has no mask; add one, or remove the image", unmasked_.at(row));
    annotation.mask = placed_mask(masks_[row], stored, where, shape);
  }
  if (boxes_.empty()) return annotation;
  for (Object one : boxes_[row].objects) {
    if (one.box.area() > 0) {
      const Box whole =
          placed(boxes_[row].in_pixels ? one.box.scaled(1.0F / stored.width, 1.0F / stored.height)
                                       : one.box)
              .within(photo);
      one.box = whole.within(annotation.frame);
      one.minor = one.minor || whole.share_in(annotation.frame) < 0.5F;  // a crop cut it off
    }
    if (options_.parts.tags) annotation.tags.push_back(one);
    if (options_.parts.boxes && one.box.area() > 0) annotation.boxes.push_back(one);
  }
  return annotation;
}

}  // namespace nnfuzz
