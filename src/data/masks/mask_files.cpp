#include "data/masks/mask_files.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "data/boxes/box_set.h"

namespace nnfuzz {
namespace {

constexpr std::string_view kCityscapesPhoto = "_leftImg8bit";

std::vector<fs::path> places_of_masks(const fs::path& images) {
  std::vector<fs::path> places;
  for (const char* name :
       {"masks", "Masks", "SegmentationClass", "SegmentationClassPNG", "mask", "gtFine", "gtCoarse",
        "ann_dir", "annotations", "Annotations", "labels", "Labels"}) {
    std::ranges::move(companion_folders(images, {name}), std::back_inserter(places));
  }
  for (const char* ending : {"annot", "_labels", "_masks"})
    places.emplace_back(images.string() + ending);
  // Cityscapes' two archives are often unpacked side by side, and CVAT wraps the photos' folder.
  for (fs::path above = images; above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() != "leftImg8bit") continue;
    for (const char* name : {"gtFine", "gtFine_trainvaltest/gtFine"})
      places.push_back(above.parent_path().parent_path() / name / images.lexically_relative(above));
  }
  return places;
}

// A format that keeps every value is better than one that does not.
int rank_of_format(const std::string& file) {
  const std::string extension = lower_case(fs::path(file).extension().string());
  return extension == ".png" ? 0 : extension.starts_with(".j") ? 2 : 1;
}

}  // namespace

bool has_cityscapes_ids(const DataOptions& options) {
  return options.classes >= 33 && options.classes <= 35;
}

MaskFiles::MaskFiles(const DataOptions& options)
    : endings_{"",     "_mask", "_m",     "-mask", ".mask", "_segmentation",
               "_seg", "_gt",   "_label", "_L"} {
  std::array kinds{"labelTrainIds", "labelIds", "color"};
  if (has_cityscapes_ids(options)) std::swap(kinds[0], kinds[1]);
  for (const char* quality : {"gtFine", "gtCoarse"}) {
    for (const char* kind : kinds) endings_.push_back(fmt::format("_{}_{}", quality, kind));
  }
  if (options.masks.empty()) return;
  if (!fs::is_directory(options.masks))
    throw InputError("{}: is no folder; give --masks the one that holds a mask for each image",
                     options.masks.string());
  given_ = folder_at(options.masks, true, false);
}

MaskFiles::Folder MaskFiles::folder_at(const fs::path& path, bool deep, bool has_photos) const {
  Folder folder{path, ImageIndex(path, deep)};
  folder.endings = folder.index.endings_among(endings_);
  // Among photos, so short an ending or none does not mark a mask.
  if (has_photos)
    std::erase_if(folder.endings, [](const std::string& one) { return one.size() < 3; });
  return folder;
}

std::span<const MaskFiles::Folder> MaskFiles::folders_for(const fs::path& image) {
  if (given_) return {&*given_, 1};
  const auto [known, added] =
      usual_.try_emplace(image.native().substr(0, image.native().rfind('/') + 1));
  std::vector<Folder>& folders = known->second;
  if (!added) return folders;
  const fs::path images = fs::absolute(image).lexically_normal().parent_path();
  for (const fs::path& place : places_of_masks(images)) {
    if (std::error_code unusable; fs::is_directory(place, unusable))
      folders.push_back(folder_at(place, false, false));
  }
  if (std::error_code unusable; fs::is_directory(images, unusable))
    folders.push_back(folder_at(images, false, true));
  std::erase_if(folders, [](const Folder& folder) { return folder.endings.empty(); });
  return folders;
}

fs::path MaskFiles::find(const fs::path& path, const std::string& file) {
  const std::span<const Folder> folders = folders_for(path);
  if (folders.empty()) return {};
  const std::string whole = fs::path(file).replace_extension().string();
  std::vector<std::string> stems{whole};
  if (whole.ends_with(kCityscapesPhoto))
    stems.push_back(whole.substr(0, whole.size() - kCityscapesPhoto.size()));
  for (const Folder& folder : folders) {
    for (const std::string& ending : folder.endings) {
      for (const std::string& stem : stems) {
        std::vector<std::string> found = folder.index.find(stem + ending);
        std::ranges::stable_sort(found, {}, rank_of_format);
        for (const std::string& name : found) {
          std::error_code missing;
          if (!fs::equivalent(folder.path / name, path, missing)) return folder.path / name;
        }
      }
    }
  }
  return {};
}

bool set_masks_aside(const fs::path& root, std::vector<std::string>& files,
                     const DataOptions& options) {
  const auto place_of = [&](const std::string& file) {
    return fs::absolute(image_path(root, file)).lexically_normal().string();
  };
  MaskFiles finder(options);
  std::unordered_set<std::string> masks;
  const auto is_mask = [&](const std::string& file) {
    throw_if_interrupted();
    return !masks.empty() && masks.contains(place_of(file));
  };
  for (const std::string& file : files) {
    if (is_mask(file)) continue;
    const fs::path mask = finder.find(image_path(root, file), file);
    if (!mask.empty()) masks.insert(fs::absolute(mask).lexically_normal().string());
  }
  std::erase_if(files, [&](const std::string& file) {
    return is_mask(file) || file.find("_gtFine_") != file.npos ||
           file.find("_gtCoarse_") != file.npos;
  });
  return !masks.empty();
}

}  // namespace nnfuzz
