#include "data/masks/outlines.h"

#include <algorithm>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "data/masks/mask_files.h"
#include "data/name_match.h"

namespace nnfuzz {
namespace {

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

uint64_t hash_of_regions(const std::vector<BoxedImage>& images) {
  uint64_t hash = 0;
  for (const BoxedImage& image : images) {
    hash = split_key(hash, image.regions.size());
    for (const Region& region : image.regions) hash = hash_with_region(hash, region);
  }
  return hash;
}

}  // namespace

void make_drawings(BoxSet& set, const DataOptions& options) {
  if (set.images.empty()) return;
  std::vector<std::string> files = set.files;
  if (options.masks.empty() && !set_masks_aside(set.root, files, options)) {
    Drawings drawings{.legend = number_regions(set)};
    drawings.hash = hash_of_regions(set.images);
    drawings.images = std::move(set.images);
    for (BoxedImage& image : drawings.images) image.objects = std::vector<Object>();
    set.drawings = std::make_shared<const Drawings>(std::move(drawings));
  }
  set.images = std::vector<BoxedImage>();
}

bool drawings_fit(const Drawings& drawings, const DataRequest& request) {
  const DataOptions& options = request.options;
  const Legend& legend = drawings.legend;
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
    return true;
  }
  return false;
}

}  // namespace nnfuzz
