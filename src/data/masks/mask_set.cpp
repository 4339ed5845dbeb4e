#include "data/masks/mask_set.h"

#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/memo.h"
#include "base/random.h"
#include "data/archive.h"
#include "data/masks/mask_files.h"
#include "image/exif.h"

namespace nnfuzz {
namespace {

Mask load_mask(const fs::path& file) {
  return decode_mask(read_file(file, kMaxImageFileBytes), file.string());
}

Legend legend_of(const fs::path& mask, const DataOptions& options) {
  const std::string name = mask.stem().string();
  if (name.ends_with("_labelTrainIds")) return cityscapes_legend(true);
  Legend legend = legend_near(mask);
  // That may be the file that was given as --classes, which says nothing of the masks.
  if (legend.from == "class_names.txt" &&
      std::ranges::equal(legend.entries, options.class_names, {}, &Legend::Entry::name))
    return {};
  const bool ids = name.ends_with("_labelIds") && !has_cityscapes_ids(options);
  if (legend.entries.empty() && (ids || name.ends_with("_gtFine_color")))
    return cityscapes_legend(false);
  return legend;
}

std::vector<MaskTally> sample_of(const std::vector<std::string>& masks) {
  constexpr size_t kSampled = 16;
  std::vector<MaskTally> sample;
  const size_t count = std::min(masks.size(), kSampled);
  for (size_t i = 0; i < count; ++i) {
    const std::string& file = masks[i * masks.size() / count];
    try {
      sample.emplace_back(load_mask(file), file);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its row will report it
    }
  }
  return sample;
}

// For each of so many pixels of a photo, the nearest among those of its mask.
size_t nearest_pixel(int64_t place, int64_t count, int64_t own, bool backwards) {
  const int64_t pixel = (2 * place + 1) * own / (2 * count);
  return backwards ? own - 1 - pixel : pixel;
}

}  // namespace

MaskSet::MaskSet(const DataForm& form, const DataRequest& request) : drawn_(form.drawings) {
  if (drawn_) {
    classes_.emplace(drawn_->legend, std::span<const MaskTally>(), request);
    return;
  }
  // DATA and the folder of images decide which files the rows are.
  const DataOptions& options = request.options;
  const std::string key =
      fmt::format("{:?} {:?} {:?} {} {}", request.path.string(), options.images.string(),
                  options.masks.string(), has_cityscapes_ids(options), form.images->count);
  files_ = remembered(key, request.console, [&] { return find_files(*form.images, request); });
  if (!files_->paths.empty()) study_files(request);
}

MaskSet::Files MaskSet::find_files(const ImageRows& images, const DataRequest& request) {
  const fs::path& given = request.options.masks;
  MaskFiles finder(request.options);
  if (images.file(0) == nullptr) {
    if (given.empty()) return {};
    throw InputError("{}: holds arrays, and --masks goes by file names; give a folder of images",
                     request.name());
  }
  Files files;
  std::vector<std::string> found;
  for (uint32_t row = 0; row < images.count; ++row) {
    throw_if_interrupted();
    const fs::path mask = finder.find(images.path(row), *images.file(row));
    files.paths.push_back(mask.string());
    std::error_code unreadable;
    files.hash = split_key(files.hash, fs::file_size(mask, unreadable));
    if (mask.empty()) continue;
    protect_input(mask);
    found.push_back(mask.string());
  }
  if (found.empty() && given.empty()) return {};
  if (found.empty())
    throw InputError("{}: holds no mask for any image; name each as its image is, such as {}",
                     given.string(),
                     fs::path(*images.file(0)).filename().replace_extension("png").string());
  files.first = found[0];
  files.sample = sample_of(found);
  return files;
}

void MaskSet::study_files(const DataRequest& request) {
  const fs::path& first = files_->first;
  if (request.options.masks.empty())
    request.console.note(with_archive_names(
        fmt::format("{}: masks from {}", request.name(), first.parent_path().string())));
  // An export's masks hold the model's own classes.
  const bool exported = fs::exists(first.parent_path().parent_path() / kExportMarker);
  DataOptions options = request.options;
  options.reduce_labels = options.reduce_labels && !exported;
  classes_.emplace(exported ? Legend{} : legend_of(first, options), files_->sample,
                   DataRequest{request.path, "", options, request.console});
}

BoxedImage MaskSet::frame(uint32_t row) const {
  if (drawn_) return drawn_->images[row];
  const Mask mask = load_mask(files_->paths[row]);
  return {.width = static_cast<float>(mask.width), .height = static_cast<float>(mask.height)};
}

std::set<int32_t> MaskSet::classes_in(uint32_t row) const {
  Mask mask;
  if (drawn_) {
    mask.values.push_back(0);
    for (const Region& region : drawn_->images[row].regions) mask.values.push_back(region.label);
  } else if (has(row)) {
    mask = MaskTally(load_mask(files_->paths[row]), "").mask;
  }
  std::set<int32_t> classes;
  for (const int32_t value : mask.values) classes.insert(classes_->class_of(mask, value, ""));
  classes.erase(kNoClass);
  return classes;
}

std::vector<uint8_t> MaskSet::placed(uint32_t row, Shape photo, const Placement& place, Shape shape,
                                     const std::function<int(const BoxedImage&)>& turn) const {
  const std::string name = !drawn_ ? files_->paths[row] : "its labels";
  Mask mask = !drawn_ ? load_mask(files_->paths[row]) : Mask{};
  const Turn way(!drawn_ ? turn({.width = static_cast<float>(mask.width),
                                 .height = static_cast<float>(mask.height)})
                         : turn(drawn_->images[row]));
  if (way.transposed) std::swap(photo.height, photo.width);
  if (drawn_) {
    const BoxedImage& image = drawn_->images[row];
    const Box size = image.in_pixels ? Box::whole(photo) : Box{0, 0, image.width, image.height};
    mask = paint_regions(image.regions, size.x2, size.y2, photo);
  }
  if (std::fabs(1.0 * mask.height * photo.width / mask.width / photo.height - 1) > 0.03)
    throw InputError("{}: is {}x{}, and its image {}x{}; give it the same shape", name, mask.height,
                     mask.width, photo.height, photo.width);
  std::vector<uint8_t> placed(shape.size() / shape.channels, kNoClass);
  std::pair<int32_t, uint8_t> last{-1, kNoClass};
  for (int64_t y = std::max<int64_t>(place.top, 0);
       y < std::min<int64_t>(place.top + place.height, shape.height); ++y) {
    for (int64_t x = std::max<int64_t>(place.left, 0);
         x < std::min<int64_t>(place.left + place.width, shape.width); ++x) {
      std::pair down(y - place.top, place.height);
      std::pair across(x - place.left, place.width);
      if (way.transposed) std::swap(down, across);
      const size_t line = nearest_pixel(down.first, down.second, mask.height, way.from_bottom);
      const size_t column = nearest_pixel(across.first, across.second, mask.width, way.from_right);
      const int32_t value = mask.values[line * mask.width + column];
      if (value != last.first) last = {value, classes_->class_of(mask, value, name)};
      placed[y * shape.width + x] = last.second;
    }
  }
  return placed;
}

}  // namespace nnfuzz
