// From DATA to the reader of its format, and from what that gives to a DataForm; see form.h.
#include <algorithm>
#include <array>
#include <map>
#include <set>
#include "base/files.h"
#include "base/interrupt.h"
#include "base/memo.h"
#include "base/text.h"
#include "data/archive.h"
#include "data/boxes/set_file.h"
#include "data/masks/mask_files.h"
#include "data/masks/outlines.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

// Of a dataset's splits, the first that has labels is read.
constexpr std::array kSplitsInTurn{"val",     "valid", "validation", "test",
                                   "testing", "train", "training"};

// The files in a folder, or in its annotations/, that may have a whole set's labels.
class SetFiles {
 public:
  explicit SetFiles(const DataRequest& request) : request_(request) {
    for (const char* folder : {"", "annotations"}) {
      if (!fs::is_directory(request.path / folder)) continue;
      for (const fs::path& file : visible_entries(request.path / folder)) {
        throw_if_interrupted();
        if (may_be_set_file(file) && fs::is_regular_file(file))
          files_.emplace_back(request.inside(fs::path(folder) / file.filename()));
      }
    }
  }

  size_t count() const { return files_.size(); }

  // Passes over the files that are named as one of `photos` is, since those are its own labels.
  std::optional<BoxSet> read_only(bool (SetFile::*fits)(),
                                  const std::vector<std::string>& photos = {}) {
    std::set<std::string> stems;
    for (const std::string& photo : photos) stems.insert(fs::path(photo).stem().string());
    std::vector<SetFile*> found;
    for (SetFile& file : files_) {
      throw_if_interrupted();
      if (!stems.contains(file.request().path.stem().string()) && (file.*fits)())
        found.push_back(&file);
      if (found.size() < 2) continue;
      // A segmenter takes the photos alone, with a warning, since outlines may be for another
      // model.
      if (request_.options.parts.mask) return std::nullopt;
      throw InputError("{}: holds several sets of labels; name one, such as {}", request_.name(),
                       found[0]->request().name());
    }
    if (found.empty()) return std::nullopt;
    request_.console.note(
        fmt::format("{}: reading {}", request_.name(), found[0]->request().name()));
    return found[0]->take_set();
  }

 private:
  DataRequest request_;
  std::vector<SetFile> files_;
};

// Roboflow gives each split a folder, with a file of labels in it.
std::optional<BoxSet> read_validation_split(const DataRequest& request) {
  for (const char* name : kSplitsInTurn) {
    if (!fs::is_directory(request.path / name)) continue;
    SetFiles files(request.inside(name));
    for (const auto fits : {&SetFile::is_coco, &SetFile::is_other_set}) {
      if (auto set = files.read_only(fits)) return set;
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
  for (const std::string& file : whole.files) {
    throw_if_interrupted();
    splits[split_of(file)].push_back(file);
  }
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
    if (!(fs::is_directory(entry) ? is_among_masks(fs::path(name) / "file")
                                  : may_be_set_file(entry)))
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
  SetFiles files(request);
  // Among many files, most are likely to be labelme's, which are not to be read twice.
  constexpr size_t kFewFiles = 8;
  const bool many = files.count() > kFewFiles;
  BoxSet set{request.path, many ? photos_in(request.path, "") : std::vector<std::string>()};
  if (!parts.mask) {
    if (auto coco = files.read_only(&SetFile::is_coco, set.files)) return std::move(*coco);
  }
  const std::vector<fs::path> entries = visible_entries(request.path);
  if (entries.size() == 1 && fs::is_directory(entries[0]) && !fs::is_symlink(entries[0]))
    return read_set_folder(request.inside(entries[0].filename()));
  if (!many) set.files = photos_in(request.path, "");
  if (auto split = labelled_split_of(set, request)) return std::move(*split);
  if (add_labels(set, request)) return set;
  std::optional<BoxSet> other =
      parts.mask || many ? files.read_only(&SetFile::is_coco) : std::nullopt;
  if (!other) other = files.read_only(&SetFile::is_other_set);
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
  if (!set.table.empty()) use_class_numbers(set, request);
  if (request.options.parts.boxes) check_units(set, request);
  form.classes =
      request.options.parts.values ? MatchedClasses{set.names} : match_classes(set, request);
  if (set.image_ids.size() == set.images.size()) form.image_ids = std::move(set.image_ids);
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

// All that the readers of sets depend on. The model's classes are matched afterwards, so that one
// reading serves every model and every numbering of its classes.
std::string key_of_set(const DataRequest& request) {
  const DataOptions& options = request.options;
  const Parts parts = options.parts;
  return fmt::format("{:?} {:?} {:?} {:?} {:?} {} {} {} {} {} {}", request.path.string(),
                     request.part, request.shown, options.images.string(), options.masks.string(),
                     parts.tags, parts.boxes, parts.outlines, parts.points, parts.mask,
                     parts.mask && has_cityscapes_ids(options));
}

std::optional<BoxSet> read_any_set(const DataRequest& request) {
  std::optional<BoxSet> set =
      fs::is_directory(request.path) ? read_set_folder(request) : SetFile(request).take_set();
  if (set && request.options.parts.mask) make_drawings(*set, request.options);
  return set;
}

std::optional<BoxSet> read_tags(const DataRequest& request) {
  const std::string extension = extension_of(request.path);
  if ((extension != ".json" && extension != ".xml") || !fs::is_regular_file(request.path))
    return std::nullopt;
  SetFile file(request);
  return file.is_other_set() ? file.take_set() : std::nullopt;
}

}  // namespace

std::optional<DataForm> read_boxed_set(const DataRequest& request) {
  std::optional<BoxSet> set =
      *remembered(key_of_set(request), request.console, [&] { return read_any_set(request); });
  if (!set || (set->images.empty() && request.options.parts.tags)) return std::nullopt;
  require_files(*set, request);
  DataForm form;
  if (set->drawings && drawings_fit(*set->drawings, request)) form.drawings = set->drawings;
  if (!set->images.empty()) take_boxes(*set, form, request);
  form.images = file_rows(set->root, std::move(set->files), request);
  return form;
}

std::optional<DataForm> read_tagged_set(const DataRequest& request) {
  std::optional<BoxSet> set =
      *remembered(key_of_set(request), request.console, [&] { return read_tags(request); });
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
