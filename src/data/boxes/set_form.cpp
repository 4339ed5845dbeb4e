// From DATA to the reader of its format, and from what that gives to a DataForm; see form.h.
#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include "base/files.h"
#include "base/text.h"
#include "data/archive.h"
#include "data/boxes/box_set.h"
#include "data/masks/mask_files.h"
#include "data/masks/outlines.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

// Of a dataset's splits, the first that has labels is read.
constexpr std::array kSplitsInTurn{"val",     "valid", "validation", "test",
                                   "testing", "train", "training"};

std::string extension_of(const fs::path& file) { return lower_case(file.extension().string()); }

bool has_key(const std::string& text, std::string_view key) {
  return text.find(fmt::format("\"{}\"", key)) != text.npos;
}

// A file that is cut short counts, so that its error is shown.
bool is_coco_file(const fs::path& file) {
  const std::string name = file.filename().string();
  if (extension_of(file) != ".json" || name.starts_with("captions_") ||
      name.starts_with("person_keypoints_"))
    return false;
  const std::string text = read_text(file);
  return has_key(text, "images") && (has_key(text, "annotations") || !nlohmann::json::accept(text));
}

bool is_other_set_file(const fs::path& file) try {
  const std::string extension = extension_of(file);
  if (extension != ".json" && extension != ".xml" && extension != ".csv") return false;
  const std::string text = read_text(file);
  if (extension == ".xml") return text.find("<annotations>") != text.npos;
  if (extension == ".csv") return is_box_table(text);
  return (has_key(text, "annotations") &&
          (has_key(text, "result") || has_key(text, "coordinates"))) ||
         (has_key(text, "annotation_id") && has_key(text, "original_width"));
} catch (const InputError&) {
  // A file that is no text matters only if its name says that it has labels.
  const std::string name = lower_case(file.filename().string());
  if (name.find("annot") != name.npos || name.find("label") != name.npos) throw;
  return false;
}

// Empty for a file of another kind.
std::optional<BoxSet> read_set_file(const DataRequest& request) {
  const std::string extension = extension_of(request.path);
  if (is_yaml_file(request.path)) return read_yolo_config(request);
  if (extension == ".json") return read_json_set(request);
  if (extension == ".xml") return read_cvat(request);
  if (extension == ".csv" || extension == ".tsv") return read_box_table(request);
  const bool of_voc =
      fs::absolute(request.path).parent_path().parent_path().filename() == "ImageSets";
  if (extension == ".txt" && (request.options.parts.boxes || of_voc))
    return read_yolo_list(request);
  return std::nullopt;
}

std::optional<BoxSet> read_only_file(const DataRequest& request, bool (*fits)(const fs::path&)) {
  std::vector<DataRequest> files;
  for (const char* folder : {"", "annotations"}) {
    if (!fs::is_directory(request.path / folder)) continue;
    for (const fs::path& file : visible_entries(request.path / folder)) {
      if (fs::is_regular_file(file) && fits(file))
        files.push_back(request.inside(fs::path(folder) / file.filename()));
    }
  }
  // A segmenter takes the photos alone, with a warning, since outlines may be for another model.
  if (files.size() > 1 && request.options.parts.mask) return std::nullopt;
  if (files.size() > 1)
    throw InputError("{}: holds several sets of labels; name one, such as {}", request.name(),
                     files[0].name());
  if (files.empty()) return std::nullopt;
  request.console.note(fmt::format("{}: reading {}", request.name(), files[0].name()));
  return read_set_file(files[0]);
}

// Roboflow gives each split a folder, with a file of labels in it.
std::optional<BoxSet> read_validation_split(const DataRequest& request) {
  for (const char* name : kSplitsInTurn) {
    if (!fs::is_directory(request.path / name)) continue;
    for (const auto fits : {is_coco_file, is_other_set_file}) {
      if (auto set = read_only_file(request.inside(name), fits)) return set;
    }
  }
  return std::nullopt;
}

// The nearest of the file's folders that is named as a split is, less a year; else empty.
std::string split_of(const std::string& file) {
  std::string split;
  for (const fs::path& folder : fs::path(file).parent_path()) {
    std::string name = lower_case(folder.string());
    name.erase(name.find_last_not_of("0123456789") + 1);
    if (std::ranges::count(kSplitsInTurn, name) > 0) split = name;
  }
  return split;
}

// For photos in several splits, each photo with its own mask or file of labels.
std::optional<BoxSet> labelled_split_of(const BoxSet& whole, const DataRequest& request) {
  std::map<std::string, std::vector<std::string>> splits;
  for (const std::string& file : whole.files) splits[split_of(file)].push_back(file);
  splits.erase("");
  if (splits.size() < 2) return std::nullopt;
  const DataOptions& options = request.options;
  for (const char* name : kSplitsInTurn) {
    if (!splits.contains(name)) continue;
    BoxSet set{whole.root, std::move(splits[name])};
    const bool given = options.parts.mask && !options.masks.empty();
    if (!(given ? set_masks_aside(set.root, set.files, options) : add_labels(set, request)))
      continue;
    request.console.note(
        fmt::format("{}: reading the split `{}`; for another, name its folder of images",
                    request.name(), name));
    return set;
  }
  return std::nullopt;
}

void warn_of_unread_labels(const DataRequest& request) {
  for (const fs::path& entry : visible_entries(request.path)) {
    const std::string name = lower_case(entry.filename().string());
    const std::string extension = extension_of(entry);
    if (!(fs::is_directory(entry)
              ? is_among_masks(fs::path(name) / "file")
              : extension == ".json" || extension == ".xml" || extension == ".csv"))
      continue;
    return request.console.warn(fmt::format(
        "{}: read without labels, and passed over {}; if that has them, check that they are {}",
        request.name(), request.inside(entry.filename()).name(),
        request.options.parts.mask
            ? "masks or outlines, named as their images are"
            : "boxes in a format that nnfuzz reads, named as their images are"));
  }
}

BoxSet read_set_folder(const DataRequest& request) {
  const Parts parts = request.options.parts;
  if (const fs::path file = yolo_config_in(request.path); !file.empty()) {
    DataRequest config = request.inside(file.filename());
    config.part = request.part;
    return read_yolo_config(config);
  }
  if (!request.part.empty())
    throw InputError("{}: has no data.yaml to choose a part from; drop \":{}\"", request.name(),
                     request.part);
  if (!parts.mask) {
    if (auto set = read_only_file(request, is_coco_file)) return std::move(*set);
  }
  const std::vector<fs::path> entries = visible_entries(request.path);
  if (entries.size() == 1 && fs::is_directory(entries[0]) && !fs::is_symlink(entries[0]))
    return read_set_folder(request.inside(entries[0].filename()));
  BoxSet set{request.path, photos_in(request.path, "")};
  if (auto split = labelled_split_of(set, request)) return std::move(*split);
  if (add_labels(set, request)) return set;
  std::optional<BoxSet> other = parts.mask ? read_only_file(request, is_coco_file) : std::nullopt;
  if (!other) other = read_only_file(request, is_other_set_file);
  if (!other) other = read_validation_split(request);
  if (other) return std::move(*other);
  if (parts.located() && !set.files.empty()) warn_of_unread_labels(request);
  return set;
}

// Boxes in other units than their format's would match nothing.
void check_units(const BoxSet& set, const DataRequest& request) {
  size_t all = 0;
  size_t specks = 0;
  size_t outside = 0;
  for (const BoxedImage& image : set.images) {
    for (const Object& one : image.objects) {
      if (one.box.area() <= 0 || image.width == 1) continue;
      const Box box = image.in_pixels ? one.box : one.box.scaled(image.width, image.height);
      ++all;
      specks += box.width() <= 1 && box.height() <= 1 && std::max(box.x2, box.y2) <= 2 ? 1 : 0;
      outside += !image.in_pixels && one.box.share_in({0, 0, 1, 1}) < 0.8F ? 1 : 0;
    }
  }
  if (all > 0 && specks == all)
    throw InputError("{}: its boxes are shares of their images; give them in pixels",
                     request.name());
  if (4 * outside > all)
    request.console.warn(
        fmt::format("{}: {} of its {} boxes reach well outside their images; check the images' "
                    "sizes in it, and "
                    "that a COCO box is x, y, width and height",
                    request.name(), with_commas(outside), with_commas(all)));
}

void take_boxes(BoxSet& set, DataForm& form, const DataRequest& request) try {
  if (request.options.parts.boxes) check_units(set, request);
  form.classes = match_classes(set, request);
  form.boxes = std::move(set.images);
} catch (const InputError& error) {
  // Labels that lie outside the folder which was named may be for another model.
  if (lower_case((request.path / "").parent_path().filename().string()) != "images") throw;
  request.console.warn(
      with_archive_names(fmt::format("Passed over the labels beside {}", error.what())));
}

void require_files(const BoxSet& set, const DataRequest& request) {
  if (!set.files.empty()) return;
  if (!fs::is_directory(request.path))
    throw InputError("{}: lists no images; check the file", request.name());
  throw InputError("{}: holds no {} images; check the path, or give --images", request.name(),
                   kImageFormats);
}

}  // namespace

std::optional<DataForm> read_boxed_set(const DataRequest& request) {
  const Parts parts = request.options.parts;
  std::optional<BoxSet> set =
      fs::is_directory(request.path) ? read_set_folder(request) : read_set_file(request);
  if (!set || (set->images.empty() && parts.tags)) return std::nullopt;
  require_files(*set, request);
  DataForm form;
  if (!set->images.empty()) (parts.mask ? take_regions : take_boxes)(*set, form, request);
  form.images = file_rows(set->root, std::move(set->files), request);
  return form;
}

std::optional<DataForm> read_tagged_set(const DataRequest& request) {
  const std::string extension = extension_of(request.path);
  if ((extension != ".json" && extension != ".xml") || !fs::is_regular_file(request.path) ||
      !is_other_set_file(request.path))
    return std::nullopt;
  std::optional<BoxSet> set = read_set_file(request);
  if (!set) return std::nullopt;
  require_files(*set, request);
  DataForm form;
  for (size_t row = 0; row < set->files.size(); ++row) {
    std::set<int32_t> labels;
    for (const Object& one : set->images[row].objects) labels.insert(one.label);
    if (labels.size() != 1)
      throw InputError("{}: gives {} {}, and a classifier's image has one; correct it",
                       request.name(), set->files[row], counted(labels.size(), "class"));
    form.labels.values.push_back(form.labels.intern(set->names[*labels.begin()]));
  }
  form.images = file_rows(set->root, std::move(set->files), request);
  return form;
}

}  // namespace nnfuzz
