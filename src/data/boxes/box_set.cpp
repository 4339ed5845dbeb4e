#include "data/boxes/box_set.h"

#include <cmath>
#include "base/files.h"
#include "base/text.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

bool is_mask_folder(const fs::path& name) {
  const std::string lower = lower_case(name.string());
  return lower.starts_with("mask") || lower.starts_with("segmentation") || lower == "labels" ||
         lower == "annotations";
}

bool is_yaml(const fs::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".yaml" || extension == ".yml";
}

std::optional<BoxSet> only_coco_file(const DataRequest& request) {
  std::vector<DataRequest> files;
  for (const char* folder : {"", "annotations"}) {
    if (!fs::is_directory(request.path / folder)) continue;
    for (const fs::path& file : visible_entries(request.path / folder)) {
      if (lower_case(file.extension().string()) != ".json" || !fs::is_regular_file(file)) continue;
      const std::string name = file.filename().string();
      if (name.starts_with("captions_") || name.starts_with("person_keypoints_")) continue;
      const std::string text = read_text(file);
      if (text.find("\"annotations\"") != text.npos && text.find("\"images\"") != text.npos)
        files.push_back(request.inside(fs::path(folder) / name));
    }
  }
  if (files.size() > 1)
    throw InputError("{}: holds several sets of labels; name one, such as {}", request.name(),
                     files[0].name());
  if (files.empty()) return std::nullopt;
  request.console.note(fmt::format("{}: reading {}", request.name(), files[0].name()));
  return read_coco(files[0]);
}

BoxSet read_set_folder(const DataRequest& request) {
  const std::vector<fs::path> entries = visible_entries(request.path);
  for (const fs::path& file : entries) {
    if (!is_yaml(file) || read_text(file).find("names") == std::string::npos) continue;
    DataRequest config = request.inside(file.filename());
    config.part = request.part;
    return read_yolo_config(config);
  }
  if (!request.part.empty())
    throw InputError("{}: has no data.yaml to choose a part from; drop \":{}\"", request.name(),
                     request.part);
  if (!request.options.parts.mask) {
    if (auto set = only_coco_file(request)) return std::move(*set);
  }
  if (entries.size() == 1 && fs::is_directory(entries[0]) && !fs::is_symlink(entries[0]))
    return read_set_folder(request.inside(entries[0].filename()));
  BoxSet set{request.path, photos_in(request.path, "")};
  if (request.options.parts.mask) return set;
  add_yolo_labels(set, request);
  if (set.images.empty()) add_voc_labels(set, request);
  return set;
}

}  // namespace

std::optional<float> decimal_in(std::string_view text) {
  const auto number = to_number<float>(replace_all(trim(text), {{",", "."}}));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::vector<std::string> photos_in(const fs::path& root, const fs::path& folder) {
  std::vector<std::string> files;
  find_images(root, folder, files);
  std::erase_if(files, [&](const std::string& file) {
    return std::ranges::any_of(fs::path(file).parent_path().lexically_relative(folder),
                               is_mask_folder);
  });
  std::ranges::sort(files);
  return files;
}

fs::path companion_file(const fs::path& image, std::initializer_list<const char*> folders,
                        const char* extension) {
  constexpr int kDeepest = 4;
  fs::path rest = image.filename().replace_extension(extension);
  fs::path above = fs::absolute(image).lexically_normal().parent_path();
  // An image beside another of the same name is no mask.
  std::vector<fs::path> places(has_image_extension(rest.string()) ? 0 : 1, above / rest);
  for (const char* folder : folders) places.push_back(above / folder / rest);
  for (int depth = 0; depth < kDeepest && above.has_relative_path();
       ++depth, above = above.parent_path()) {
    const std::string name = lower_case(above.filename().string());
    for (const char* folder : folders) {
      if (name.ends_with("images") || name.starts_with("img"))
        places.insert(places.begin(), above.parent_path() / folder / rest);
    }
    rest = above.filename() / rest;
  }
  const auto found = std::ranges::find_if(
      places, [](const fs::path& place) { return fs::is_regular_file(place); });
  return found == places.end() ? fs::path() : *found;
}

std::optional<DataForm> read_boxed_set(const DataRequest& request) {
  const Parts parts = request.options.parts;
  const std::string extension = lower_case(request.path.extension().string());
  std::optional<BoxSet> set;
  if (fs::is_directory(request.path)) {
    set = read_set_folder(request);
  } else if (is_yaml(request.path)) {
    set = read_yolo_config(request);
  } else if (extension == ".json") {
    set = read_coco(request);
  } else if (extension == ".txt" && parts.boxes) {
    set = read_yolo_list(request);
  }
  if (!set || (set->images.empty() && parts.tags)) return std::nullopt;
  if (set->files.empty())
    throw InputError("{}: holds no {} images; check the path, or give --images", request.name(),
                     kImageFormats);
  DataForm form;
  if (!parts.mask && !set->images.empty()) {
    try {
      form.classes = match_classes(*set, request);
      form.boxes = std::move(set->images);
    } catch (const InputError& error) {
      // Labels that lie outside the folder which was named may be for another model.
      if (lower_case((request.path / "").parent_path().filename().string()) != "images") throw;
      request.console.warn(fmt::format("Passed over the labels beside {}", error.what()));
    }
  }
  form.images = file_rows(set->root, std::move(set->files), request);
  return form;
}

}  // namespace nnfuzz
