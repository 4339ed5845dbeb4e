// From DATA to the reader of its format, and from what that gives to a DataForm; see form.h.
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>
#include "base/files.h"
#include "base/text.h"
#include "data/archive.h"
#include "data/boxes/box_set.h"
#include "data/masks/mask_files.h"
#include "data/name_match.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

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
  for (const char* name : {"valid", "val", "validation", "test", "train"}) {
    if (!fs::is_directory(request.path / name)) continue;
    for (const auto fits : {is_coco_file, is_other_set_file}) {
      if (auto set = read_only_file(request.inside(name), fits)) return set;
    }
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
  if (add_labels(set, request)) return set;
  std::optional<BoxSet> other = parts.mask ? read_only_file(request, is_coco_file) : std::nullopt;
  if (!other) other = read_only_file(request, is_other_set_file);
  if (!other) other = read_validation_split(request);
  if (other) return std::move(*other);
  if (parts.located() && !set.files.empty()) warn_of_unread_labels(request);
  return set;
}

// No detector can match both copies of a box.
void drop_doubled_boxes(BoxSet& set, const DataRequest& request) {
  size_t dropped = 0;
  for (BoxedImage& image : set.images) {
    std::set<std::tuple<int32_t, bool, float, float, float, float>> met;
    std::vector<Object> kept;
    for (const Object& one : image.objects) {
      if (met.emplace(one.label, one.minor, one.box.x1, one.box.y1, one.box.x2, one.box.y2).second)
        kept.push_back(one);
    }
    dropped += image.objects.size() - kept.size();
    image.objects = std::move(kept);
  }
  if (dropped > 0)
    request.console.note(fmt::format("{}: passed over {}, each an exact copy of another",
                                     request.name(), counted(dropped, "label")));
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

// Gives each region its value in a mask, in which 0 is the background.
Legend number_regions(BoxSet& set) {
  std::set<int32_t> used;
  for (const BoxedImage& image : set.images) {
    for (const Region& region : image.regions) used.insert(region.label);
  }
  used.erase(kOtherClass);
  if (used.empty()) return {};
  while (std::ssize(set.names) <= *used.rbegin())
    set.names.push_back(std::to_string(set.names.size()));
  std::vector<int32_t> order;
  // Roboflow lists an unused parent class first.
  const bool parent =
      !set.ids.empty() && set.ids[0] == 0 && !used.contains(0) && set.has_parent_class;
  for (int32_t label = parent ? 1 : 0; label < std::ssize(set.names); ++label)
    order.push_back(label);
  if (!set.numbered) std::ranges::sort(order, {}, [&](int32_t label) { return set.names[label]; });
  Legend legend{.from = "its labels", .ordered = set.numbered};
  legend.add("background");
  std::vector<int32_t> values(set.names.size());
  for (const int32_t label : order) {
    if (is_background(set.names[label])) continue;
    // The value that does not count is left out.
    const auto place = static_cast<int32_t>(legend.entries.size());
    values[label] = place < kNoClass ? place : place + 1;
    legend.entries.push_back({set.names[label], values[label], values[label]});
  }
  for (BoxedImage& image : set.images) {
    for (Region& region : image.regions)
      region.label = region.label == kOtherClass ? kNoClass : values[region.label];
  }
  return legend;
}

// Outlines may well be for another model, as COCO's are for most.
void take_regions(BoxSet& set, DataForm& form, const DataRequest& request) {
  const DataOptions& options = request.options;
  std::vector<std::string> files = set.files;
  if (!options.masks.empty() || set_masks_aside(set.root, files, options)) return;
  const Legend legend = number_regions(set);
  std::vector<std::string> names;
  names.reserve(legend.entries.size());
  for (const Legend::Entry& entry : legend.entries) names.push_back(entry.name);
  const int count =
      static_cast<int>(names.size()) +
      (options.label_offset == 0 && options.reduce_labels ? -1 : options.label_offset);
  if (names.empty()) {
    request.console.warn(fmt::format(
        "{}: read without labels, since it has no outlines; give --masks", request.name()));
  } else if (count != options.classes && !options.open_classes &&
             match_names(names, legend.ordered, options).classes.empty()) {
    request.console.warn(fmt::format(
        "{}: read without labels, since its outlines are of {} and the background, and the model "
        "has {}; name the model's with --classes",
        request.name(), counted(names.size() - 1, "class"), options.classes));
  } else {
    form.legend = legend;
    form.boxes = std::move(set.images);
  }
}

void take_boxes(BoxSet& set, DataForm& form, const DataRequest& request) try {
  drop_doubled_boxes(set, request);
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
