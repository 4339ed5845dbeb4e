#include "data/masks/mask_set.h"

#include <bit>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/limits.h"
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

// For each of so many pixels of a photo, the nearest among those of its mask.
size_t nearest_pixel(int64_t place, int64_t count, int64_t own, bool backwards) {
  const int64_t pixel = (2 * place + 1) * own / (2 * count);
  return backwards ? own - 1 - pixel : pixel;
}

}  // namespace

MaskSet::MaskSet(DataForm& form, const DataRequest& request) {
  find_files(*form.images, request);
  if (!files_.empty()) {
    study_files(request);
  } else if (!form.boxes.empty()) {
    drawn_ = std::move(form.boxes);
    classes_.emplace(std::move(form.legend), std::span<const MaskTally>(), request);
  }
  form.boxes.clear();
}

void MaskSet::find_files(const ImageRows& images, const DataRequest& request) {
  const fs::path& given = request.options.masks;
  MaskFiles finder(request.options);
  if (images.file(0) == nullptr) {
    if (given.empty()) return;
    throw InputError("{}: holds arrays, and --masks goes by file names; give a folder of images",
                     request.name());
  }
  for (uint32_t row = 0; row < images.count; ++row)
    files_.push_back(finder.find(images.path(row), *images.file(row)));
  if (!std::ranges::all_of(files_, &fs::path::empty)) return;
  files_.clear();
  if (given.empty()) return;
  throw InputError("{}: holds no mask for any image; name each as its image is, such as {}",
                   given.string(),
                   fs::path(*images.file(0)).filename().replace_extension("png").string());
}

void MaskSet::study_files(const DataRequest& request) {
  constexpr size_t kSampled = 16;
  std::vector<fs::path> found;
  std::ranges::remove_copy_if(files_, std::back_inserter(found), &fs::path::empty);
  for (const fs::path& mask : found) protect_input(mask);
  if (request.options.masks.empty())
    request.console.note(with_archive_names(
        fmt::format("{}: masks from {}", request.name(), found[0].parent_path().string())));
  std::vector<MaskTally> sample;
  const size_t count = std::min(found.size(), kSampled);
  for (size_t i = 0; i < count; ++i) {
    const fs::path& file = found[i * found.size() / count];
    try {
      sample.emplace_back(load_mask(file), file.string());
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its row will report it
    }
  }
  // An export's masks hold the model's own classes.
  const bool exported = fs::exists(found[0].parent_path().parent_path() / kExportMarker);
  DataOptions options = request.options;
  options.reduce_labels = options.reduce_labels && !exported;
  classes_.emplace(exported ? Legend{} : legend_of(found[0], options), sample,
                   DataRequest{request.path, "", options, request.console});
}

uint64_t MaskSet::hash(uint64_t start) const {
  std::error_code unreadable;
  for (const fs::path& mask : files_) start = split_key(start, fs::file_size(mask, unreadable));
  for (const BoxedImage& image : drawn_) {
    start = split_key(start, image.regions.size());
    for (const auto& [label, outline, bitmap] : image.regions) {
      start = split_key(start, label, bitmap.left, bitmap.top);
      for (const auto [x, y] : outline)
        start = split_key(start, std::bit_cast<uint32_t>(x), std::bit_cast<uint32_t>(y));
      for (const uint32_t run : bitmap.runs) start = split_key(start, run);
    }
  }
  return start;
}

BoxedImage MaskSet::frame(uint32_t row) const {
  if (!drawn_.empty()) return drawn_[row];
  const Mask mask = load_mask(files_[row]);
  return {.width = static_cast<float>(mask.width), .height = static_cast<float>(mask.height)};
}

std::set<int32_t> MaskSet::classes_in(uint32_t row) const {
  Mask mask;
  if (!drawn_.empty()) {
    mask.values.push_back(0);
    for (const Region& region : drawn_[row].regions) mask.values.push_back(region.label);
  } else if (has(row)) {
    mask = MaskTally(load_mask(files_[row]), "").mask;
  }
  std::set<int32_t> classes;
  for (const int32_t value : mask.values) classes.insert(classes_->class_of(mask, value, ""));
  classes.erase(kNoClass);
  return classes;
}

std::vector<uint8_t> MaskSet::placed(uint32_t row, Shape photo, const Placement& place, Shape shape,
                                     const std::function<int(const BoxedImage&)>& turn) const {
  const std::string name = drawn_.empty() ? files_[row].string() : "its labels";
  Mask mask = drawn_.empty() ? load_mask(files_[row]) : Mask{};
  const Turn way(drawn_.empty() ? turn({.width = static_cast<float>(mask.width),
                                        .height = static_cast<float>(mask.height)})
                                : turn(drawn_[row]));
  if (way.transposed) std::swap(photo.height, photo.width);
  if (!drawn_.empty()) {
    const BoxedImage& image = drawn_[row];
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
