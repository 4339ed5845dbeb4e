// What the readers of all formats share.
#include "data/boxes/box_set.h"

#include <absl/strings/match.h>
#include <cmath>
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/masks/mask_files.h"

namespace nnfuzz {
namespace {

// A folder that cannot be listed may still let its files be opened.
bool may_hold(const fs::path& folder, std::string_view extension) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) return false;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    throw_if_interrupted();
    if (absl::EndsWithIgnoreCase(entry->path().native(), extension)) return true;
  }
  return static_cast<bool>(error);
}

// Those worth a look for each image of the folder, the best first.
std::vector<fs::path> places_of_companions(const fs::path& image,
                                           std::initializer_list<const char*> folders,
                                           const char* extension) {
  const fs::path own = fs::absolute(image).lexically_normal().parent_path();
  std::vector<fs::path> places = companion_folders(own, folders);
  places.insert(places.end() - std::ssize(folders), own);
  std::erase_if(places, [&](const fs::path& place) { return !may_hold(place, extension); });
  return places;
}

}  // namespace

std::optional<float> decimal_in(std::string_view text) {
  const auto number = text.find(',') == text.npos
                          ? to_number<float>(trim(text))
                          : to_number<float>(replace_all(trim(text), {{",", "."}}));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

int32_t BoxSet::label_of(std::string_view name) {
  const auto [place, added] =
      places.try_emplace(std::string(trim(name)), static_cast<int32_t>(names.size()));
  if (added) names.push_back(place->first);
  return place->second;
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

void add_figure(BoxedImage& image, LabelledFigure figure) {
  image.figures.resize(image.objects.size());
  image.figures.back() = std::move(figure);
}

Box bounds_of(std::span<const Region> parts) {
  Region all;
  for (const Region& part : parts)
    std::ranges::copy(outline_of(part.bounds()), std::back_inserter(all.outline));
  return all.bounds();
}

void add_drawing(BoxedImage& image, int32_t label, std::vector<Region> parts, const Parts& wanted,
                 const std::string& file) {
  add_object(image, {bounds_of(parts), label}, file);
  if (wanted.outlines && !is_only_a_box(parts)) add_figure(image, {parts});
  for (Region& part : parts) {
    part.label = label;
    if (wanted.mask) image.regions.push_back(std::move(part));
  }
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
  std::unordered_map<std::string, bool> of_masks;  // by folder
  std::erase_if(files, [&](const std::string& file) {
    const auto [known, added] = of_masks.try_emplace(file.substr(0, file.rfind('/') + 1));
    if (added) known->second = is_among_masks(fs::path(file).lexically_relative(folder));
    return known->second;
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

std::vector<std::string> companion_files(const BoxSet& set,
                                         std::initializer_list<const char*> folders,
                                         const char* extension) {
  std::unordered_map<std::string, std::vector<fs::path>> places;  // by the folder of images
  std::vector<std::string> found(set.files.size());
  for (size_t row = 0; row < found.size(); ++row) {
    throw_if_interrupted();
    const std::string& file = set.files[row];
    const auto [known, added] = places.try_emplace(file.substr(0, file.rfind('/') + 1));
    if (added) known->second = places_of_companions(image_path(set.root, file), folders, extension);
    for (const fs::path& place : known->second) {
      const fs::path labels = place / fs::path(file).filename().replace_extension(extension);
      if (std::error_code unusable; !fs::is_regular_file(labels, unusable)) continue;
      found[row] = labels.string();
      break;
    }
  }
  return found;
}

void add_companion_labels(BoxSet& set, const char* extension, const ParseLabels& parse,
                          const DataRequest& request) {
  BoxSet labelled{.root = set.root, .numbered = false};
  const std::vector<std::string> files =
      companion_files(set, {"Annotations", "annotations", "labels", "xmls", "jsons"}, extension);
  for (size_t row = 0; row < files.size(); ++row) {
    throw_if_interrupted();
    const std::string& labels = files[row];
    auto image = labels.empty() ? std::nullopt : parse(read_text(labels), labels, labelled);
    if (!image) continue;
    labelled.files.push_back(set.files[row]);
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
