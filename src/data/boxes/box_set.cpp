// What the readers of all formats share.
#include "data/boxes/box_set.h"

#include <cmath>
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/masks/mask_files.h"

namespace nnfuzz {

std::optional<float> decimal_in(std::string_view text) {
  const auto number = to_number<float>(replace_all(trim(text), {{",", "."}}));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

int32_t BoxSet::label_of(std::string_view name) {
  const auto place = static_cast<int32_t>(std::ranges::find(names, trim(name)) - names.begin());
  if (std::cmp_equal(place, names.size())) names.emplace_back(trim(name));
  return place;
}

BoxedImage sized_image(float width, float height) {
  if (width <= 0 || height <= 0) return {.in_pixels = true};
  return {.width = width, .height = height};
}

void add_object(BoxedImage& image, Object object, const std::string& file) {
  if (image.objects.size() == kMaxObjects)
    throw InputError("{}: gives one image over {} boxes, which is the limit; split the image", file,
                     with_commas(kMaxObjects));
  // A box that was dragged upwards or to the left.
  Box& box = object.box;
  if (box.x2 < box.x1) std::swap(box.x1, box.x2);
  if (box.y2 < box.y1) std::swap(box.y1, box.y2);
  if (!image.in_pixels) box = box.scaled(1 / image.width, 1 / image.height);
  image.objects.push_back(object);
}

void add_drawing(BoxedImage& image, int32_t label, std::vector<Region> parts, const Parts& wanted,
                 const std::string& file) {
  Region all;
  for (Region& part : parts) {
    std::ranges::copy(outline_of(part.bounds()), std::back_inserter(all.outline));
    part.label = label;
    if (wanted.mask) image.regions.push_back(std::move(part));
  }
  add_object(image, {all.bounds(), label}, file);
}

PixelRuns sized_runs(double left, double top, double width, double height,
                     const std::string& file) {
  const auto most = static_cast<double>(kMaxImagePixels);
  if (!(width >= 1 && height >= 1 && width * height <= most &&
        std::fabs(left) + std::fabs(top) <= most))
    throw InputError("{}: has a mask of {}x{} pixels, which fits no image; correct it", file,
                     height, width);
  return {static_cast<int64_t>(left), static_cast<int64_t>(top), static_cast<int64_t>(width),
          static_cast<int64_t>(height)};
}

void tell_of_points(size_t count, const DataRequest& request) {
  if (count == 0) return;
  request.console.note(fmt::format("{}: passed over {} with no area, such as points and lines",
                                   request.name(), counted(count, "shape")));
}

bool is_yaml_file(const fs::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".yaml" || extension == ".yml";
}

bool is_among_masks(const fs::path& file) {
  return std::ranges::any_of(file.parent_path(), [](const fs::path& folder) {
    const std::string name = lower_case(folder.string());
    return name.starts_with("mask") || name.starts_with("segmentation") || name == "labels" ||
           name == "annotations" || name == "annotationsvisualization";
  });
}

std::vector<std::string> photos_in(const fs::path& root, const fs::path& folder) {
  std::vector<std::string> files;
  find_images(root, folder, files);
  std::erase_if(files, [&](const std::string& file) {
    return is_among_masks(fs::path(file).lexically_relative(folder));
  });
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> companion_folders(const fs::path& images,
                                        std::initializer_list<const char*> names) {
  constexpr int kDeepest = 4;
  std::vector<fs::path> places;
  for (const char* name : names) places.push_back(images / name);
  fs::path above = images;
  for (int depth = 0; depth < kDeepest && above.has_relative_path();
       ++depth, above = above.parent_path()) {
    const std::string own = lower_case(above.filename().string());
    if (!own.ends_with("images") && !own.starts_with("img") && own != "image" &&
        own != "leftimg8bit")
      continue;
    for (const char* name : names) {
      const fs::path mirror = above.parent_path() / name;
      places.insert(places.begin(),
                    depth == 0 ? mirror : mirror / images.lexically_relative(above));
    }
  }
  return places;
}

fs::path companion_file(const fs::path& image, std::initializer_list<const char*> folders,
                        const char* extension) {
  const fs::path own = fs::absolute(image).lexically_normal().parent_path();
  std::vector<fs::path> places = companion_folders(own, folders);
  places.insert(places.end() - std::ssize(folders), own);
  for (fs::path& place : places) {
    place /= image.filename().replace_extension(extension);
    if (std::error_code unusable; fs::is_regular_file(place, unusable)) return place;
  }
  return {};
}

void add_companion_labels(BoxSet& set, const char* extension, const ParseLabels& parse,
                          const DataRequest& request) {
  BoxSet labelled{.root = set.root, .numbered = false};
  for (const std::string& file : set.files) {
    throw_if_interrupted();
    const fs::path labels =
        companion_file(image_path(set.root, file),
                       {"Annotations", "annotations", "labels", "xmls", "jsons"}, extension);
    auto image =
        labels.empty() ? std::nullopt : parse(read_text(labels), labels.string(), labelled);
    if (!image) continue;
    labelled.files.push_back(file);
    labelled.images.push_back(std::move(*image));
  }
  if (labelled.files.empty()) return;
  if (labelled.files.size() < set.files.size())
    request.console.note(fmt::format("{}: passed over {} with no .{} file", request.name(),
                                     counted(set.files.size() - labelled.files.size(), "image"),
                                     extension));
  set = std::move(labelled);
}

bool add_labels(BoxSet& set, const DataRequest& request, bool key_points) {
  const bool masks = request.options.parts.mask;
  if (masks &&
      (set_masks_aside(set.root, set.files, request.options) || !request.options.masks.empty()))
    return true;
  add_yolo_labels(set, request, key_points);
  if (set.images.empty() && !masks) add_voc_labels(set, request);
  if (set.images.empty()) add_labelme_labels(set, request);
  return !set.images.empty();
}

}  // namespace nnfuzz
