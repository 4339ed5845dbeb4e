// COCO's JSON; see box_set.h.
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/boxes/box_set.h"
#include "data/image_index.h"

namespace nnfuzz {
namespace {

using Plain = nlohmann::json;

// Some tools write numbers as text.
double number_of(const Plain& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  const auto parsed = value.is_string() ? decimal_in(value.get<std::string>()) : std::nullopt;
  return parsed ? *parsed : value.get<double>();
}

std::string id_of(const Plain& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void find_files(BoxSet& set, const DataRequest& request) {
  const fs::path folder = fs::absolute(request.path).parent_path();
  const std::string stem = request.path.stem().string();
  const std::string part =
      stem.substr(stem.rfind('_') + 1);  // "val2017" for instances_val2017.json
  std::vector<fs::path> roots{folder,
                              folder / "images",
                              folder / part,
                              folder / "data",
                              folder / ".." / part,
                              folder / "../images" / part,
                              folder / "../images",
                              folder / ".."};
  if (!request.options.images.empty()) roots = {request.options.images};
  const auto holds = [&](const fs::path& root) {
    std::error_code unusable;
    return std::ranges::any_of(set.files | std::views::take(64), [&](const std::string& file) {
      return fs::is_regular_file(image_path(root, file), unusable);
    });
  };
  if (const auto root = std::ranges::find_if(roots, holds); root != roots.end()) {
    set.root = root->lexically_normal();
    return;
  }
  // The paths may be another machine's.
  set.root = roots[0];
  const ImageIndex index(set.root, true);
  size_t found = 0;
  for (std::string& file : set.files) {
    const std::vector<std::string> matches = index.find(file);
    if (matches.size() != 1) continue;
    file = matches[0];
    ++found;
  }
  if (found == 0 && !set.files.empty())
    throw InputError(
        "{}: names images that are not beside it, such as {:?}; give their folder as --images",
        request.name(), set.files[0]);
}

BoxSet coco_set(const Plain& json, const DataRequest& request, std::string& place) {
  BoxSet set;
  std::map<int32_t, std::string> categories;
  place = "its categories";
  const auto category_id = [](const Plain& id) {
    return static_cast<int32_t>(std::clamp<double>(number_of(id), -1, kMaxClasses));
  };
  for (const Plain& category : json.at("categories"))
    categories[category_id(category.at("id"))] = id_of(category.at("name"));
  for (const auto& [id, name] : categories) {
    set.ids.push_back(id);
    set.names.push_back(name);
  }

  std::map<std::string, std::pair<size_t, Box>> images;  // its row, and its size as a box
  for (const Plain& image : json.at("images")) {
    place = fmt::format("image {}", set.files.size() + 1);
    std::string file = image.at("file_name");
    std::ranges::replace(file, '\\', '/');
    const auto side = [&](const char* key) {
      return image.contains(key) && !image[key].is_null()
                 ? static_cast<float>(number_of(image[key]))
                 : 0;
    };
    const Box size{0, 0, side("width"), side("height")};
    if (!images.try_emplace(id_of(image.at("id")), set.files.size(), size).second)
      throw InputError("{}: has two images with the id {}; number them apart", request.name(),
                       id_of(image["id"]));
    set.files.push_back(std::move(file));
    set.images.push_back({.in_pixels = size.area() <= 0});
  }

  size_t number = 0;
  for (const Plain& entry : json.at("annotations")) {
    place = fmt::format("annotation {}", ++number);
    // A subset often keeps the annotations of images that it has dropped.
    const auto image = images.find(id_of(entry.at("image_id")));
    if (image == images.end()) continue;
    const auto id = std::ranges::find(set.ids, category_id(entry.at("category_id")));
    if (id == set.ids.end())
      throw InputError("{}: {} has the category {}, which is not listed; add it to \"categories\"",
                       request.name(), place, id_of(entry["category_id"]));
    const auto at = [&](size_t i) {
      return static_cast<float>(std::clamp(number_of(entry.at("bbox").at(i)), -1e9, 1e9));
    };
    const auto& [row, size] = image->second;
    const Box box{at(0), at(1), at(0) + at(2), at(1) + at(3)};
    std::vector<Object>& objects = set.images[row].objects;
    if (objects.size() == kMaxObjects)
      throw InputError("{}: gives one image over {} boxes, which is the limit; split it",
                       request.name(), with_commas(kMaxObjects));
    objects.push_back({size.area() > 0 ? box.scaled(1 / size.x2, 1 / size.y2) : box,
                       static_cast<int32_t>(id - set.ids.begin()), 1,
                       number_of(entry.value("iscrowd", Plain(0))) != 0});
  }
  return set;
}

}  // namespace

std::optional<BoxSet> read_coco(const DataRequest& request) {
  // Outlines are most of a file, and are not used.
  const Plain json = Plain::parse(
      read_text(request.path),
      [](int depth, Plain::parse_event_t event, const Plain& key) {
        return depth < 8 && (event != Plain::parse_event_t::key || key != "segmentation");
      },
      false);
  if (!json.contains("images") || !json.contains("annotations")) {
    if (!request.options.parts.boxes) return std::nullopt;
    throw InputError("{}: is not {}; give a COCO file, a data.yaml or a folder", request.name(),
                     json.is_discarded() ? "valid JSON"
                                         : R"(COCO's JSON, which has "images" and "annotations")");
  }
  std::string place;
  try {
    BoxSet set = coco_set(json, request, place);
    find_files(set, request);
    return set;
  } catch (const Plain::exception& error) {
    const std::string_view cause = error.what();
    throw InputError("{}: {} cannot be read ({}); correct it", request.name(), place,
                     cause.substr(cause.find(' ') + 1));
  }
}

}  // namespace nnfuzz
