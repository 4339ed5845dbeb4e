// COCO's JSON; see json_set.h.
#include <map>
#include "base/limits.h"
#include "base/text.h"
#include "data/boxes/json_set.h"

namespace nnfuzz {
namespace {

int32_t category_id(const PlainJson& id) {
  return static_cast<int32_t>(std::clamp<double>(number_of(id), -1, kMaxClasses));
}

bool is_crowd(const PlainJson& entry) {
  const PlainJson& flag = member(entry, "iscrowd");
  const std::string word = flag.is_string() ? lower_case(flag.get<std::string>()) : "0";
  if (flag.is_null() || word.empty() || word == "false") return false;
  return word == "true" || number_of(flag) != 0;
}

// Each character has five bits of a number, and a sixth that says whether more follow. From the
// fourth on, a number is the difference from the run two before it.
std::vector<uint32_t> unpacked_runs(const std::string& text) {
  std::vector<uint32_t> runs;
  uint32_t number = 0;
  int bits = 0;
  for (const char letter : text) {
    const uint32_t code = letter - '0';
    if (bits < 32) number |= (code & 31) << bits;
    bits += 5;
    if ((code & 32) != 0) continue;
    if ((code & 16) != 0 && bits < 32) number |= ~uint32_t{0} << bits;
    runs.push_back(number + (runs.size() > 2 ? runs[runs.size() - 2] : 0));
    number = bits = 0;
  }
  return runs;
}

std::vector<Region> segments_of(const PlainJson& segmentation, const std::string& file) {
  std::vector<Region> parts;
  if (segmentation.contains("counts")) {
    const PlainJson& size = segmentation.at("size");
    const PlainJson& counts = segmentation["counts"];
    PixelRuns bitmap = sized_runs(0, 0, number_of(size.at(1)), number_of(size.at(0)), file);
    bitmap.by_columns = true;
    bitmap.runs = counts.is_string() ? unpacked_runs(counts) : counts.get<std::vector<uint32_t>>();
    parts.push_back({.bitmap = std::move(bitmap)});
  }
  if (!segmentation.is_array() || segmentation.empty()) return parts;
  const auto add = [&](const PlainJson& numbers) {
    if (!numbers.is_array() || numbers.size() < 6) return;
    Polygon& outline = parts.emplace_back().outline;
    for (size_t i = 0; i + 1 < numbers.size(); i += 2)
      outline.push_back({coordinate_of(numbers[i]), coordinate_of(numbers[i + 1])});
  };
  if (segmentation[0].is_number()) add(segmentation);
  for (const PlainJson& polygon : segmentation) add(polygon);
  return parts;
}

void add_annotation(BoxedImage& image, int32_t label, const PlainJson& entry, const Parts& wanted,
                    const std::string& file) {
  const bool has_box = !member(entry, "bbox").empty();
  std::vector<Region> parts;
  if (wanted.mask || !has_box) parts = segments_of(member(entry, "segmentation"), file);
  if (!parts.empty()) {
    add_drawing(image, label, std::move(parts), wanted, file);
    image.objects.back().minor = is_crowd(entry);
  } else if (has_box || wanted.boxes) {
    const auto at = [&](size_t i) { return coordinate_of(entry.at("bbox").at(i)); };
    const Box box{at(0), at(1), at(0) + at(2), at(1) + at(3)};
    add_object(image, {box, label, 1, is_crowd(entry)}, file);
    // Which of its pixels are the object's is not known.
    if (wanted.mask) image.regions.insert(image.regions.begin(), {kOtherClass, outline_of(box)});
  } else {
    add_object(image, {.label = label}, file);
  }
}

void read_categories(const PlainJson& json, BoxSet& set, const DataRequest& request) {
  std::map<int32_t, std::string> categories;
  for (const PlainJson& category : json.at("categories")) {
    if (category.is_null()) continue;
    const int32_t id = category_id(category.at("id"));
    const std::string name = text_of(category.at("name"));
    if (categories.try_emplace(id, name).first->second != name)
      throw InputError("{}: has two categories with the id {}; number them apart", request.name(),
                       id);
    if (categories.contains(0) && id != 0 && member(category, "supercategory") == categories[0])
      set.has_parent_class = true;
  }
  for (const auto& [id, name] : categories) {
    set.ids.push_back(id);
    set.names.push_back(name);
  }
}

}  // namespace

BoxSet coco_set(const PlainJson& json, const DataRequest& request, std::string& place) {
  BoxSet set;
  place = "its categories";
  read_categories(json, set, request);
  // Label Studio gives a photo's size as it is stored, but its boxes on the upright photo.
  const bool upright = member(member(json, "info"), "contributor") == "Label Studio";

  std::map<std::string, size_t> rows;
  for (const PlainJson& image : json.at("images")) {
    if (image.is_null()) continue;
    place = fmt::format("image {}", set.files.size() + 1);
    const bool by_url = member(image, "file_name").is_null() && image.contains("coco_url");
    const std::string file = image.at(by_url ? "coco_url" : "file_name");
    const auto [row, added] = rows.try_emplace(text_of(image.at("id")), set.files.size());
    if (!added && set.files[row->second] == file) continue;
    if (!added)
      throw InputError("{}: has two images with the id {}; number them apart", request.name(),
                       row->first);
    set.files.push_back(file);
    set.images.push_back(upright ? sized_image(0, 0) : sized_image(image, "width", "height"));
  }

  size_t number = 0;
  for (const PlainJson& entry : json.at("annotations")) {
    place = fmt::format("annotation {}", ++number);
    // Some tools give an image with no objects an empty annotation.
    if (member(entry, "category_id").is_null() && member(entry, "bbox").empty()) continue;
    // A subset often keeps the annotations of images that it has dropped.
    const auto row = rows.find(text_of(entry.at("image_id")));
    if (row == rows.end()) continue;
    const auto id = std::ranges::find(set.ids, category_id(entry.at("category_id")));
    if (id == set.ids.end())
      throw InputError("{}: {} has the category {}, which is not listed; add it to \"categories\"",
                       request.name(), place, text_of(entry["category_id"]));
    add_annotation(set.images[row->second], static_cast<int32_t>(id - set.ids.begin()), entry,
                   request.options.parts, request.name());
  }
  const auto has_none = [](const BoxedImage& image) { return image.objects.empty(); };
  if (number > 0 && !set.images.empty() && std::ranges::all_of(set.images, has_none))
    request.console.warn(
        fmt::format("{}: none of its {} is for one of its images; check their image_id",
                    request.name(), counted(number, "annotation")));
  return set;
}

}  // namespace nnfuzz
