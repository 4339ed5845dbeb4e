// YOLO's layout: a text file of boxes for each image, and a data.yaml; see box_set.h.
#include <cmath>
#include <nlohmann/json.hpp>
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/yaml.h"
#include "data/boxes/box_set.h"

namespace nnfuzz {
namespace {

// Roboflow writes "../valid/images" for a folder beside its data.yaml, and `path` is often that of
// another machine.
fs::path locate_split(const std::string& entry, const Json& config, const fs::path& folder) {
  std::string text = entry;
  std::ranges::replace(text, '\\', '/');
  const Json base = config.value("path", Json());
  const fs::path root = base.is_string() ? image_path(folder, base.get<std::string>()) : folder;
  std::vector<fs::path> places{image_path(root, text), image_path(folder, text)};
  for (size_t slash = text.find('/'); slash != text.npos; slash = text.find('/', slash + 1))
    places.push_back(folder / text.substr(slash + 1));
  std::error_code unusable;
  const auto found = std::ranges::find_if(
      places, [&](const fs::path& place) { return fs::exists(place, unusable); });
  return found == places.end() ? fs::path() : found->lexically_normal();
}

// A line is a path, or as in VOC's image sets a name alone.
void add_listed(BoxSet& set, const fs::path& list, const DataRequest& request) {
  const fs::path folder = fs::absolute(list).parent_path();
  const std::string text = read_text(list);
  size_t number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    std::string name(trim(line));
    if (name.empty() || name.starts_with('#')) continue;
    std::ranges::replace(name, '\\', '/');
    const fs::path last = fs::path(name).filename();
    const std::array places{image_path(folder, name), image_path(folder / "..", name),
                            request.options.images / name, request.options.images / last,
                            folder / "../../JPEGImages" / (name + ".jpg")};
    std::error_code unusable;
    const auto* found = std::ranges::find_if(
        places, [&](const fs::path& place) { return fs::is_regular_file(place, unusable); });
    if (found == places.end())
      throw InputError("{}: line {} names {:?}, which is no file; correct it, or give --images",
                       list.string(), number, name);
    set.files.push_back(fs::absolute(*found)
                            .lexically_normal()
                            .lexically_relative(fs::absolute(set.root).lexically_normal())
                            .string());
  }
}

// Those that tools leave with the labels, or a data.yaml above them.
std::vector<std::string> names_near(const fs::path& label_file) {
  fs::path folder = label_file.parent_path();
  for (int depth = 0; depth < 4; ++depth, folder = folder.parent_path()) {
    for (const char* name :
         {"data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names", "_darknet.labels"}) {
      if (fs::is_regular_file(folder / name)) return read_class_names(folder / name);
    }
  }
  return {};
}

std::vector<float> numbers_on(const std::string& line) {
  // A comma between spaces or semicolons is a decimal one.
  const bool decimal_commas = line.find('.') == line.npos &&
                              line.find_first_of(" \t;") != line.npos &&
                              line.find(", ") == line.npos;
  std::string spaced = line;
  std::ranges::replace_if(
      spaced,
      [&](char c) { return c == '\t' || c == ';' || c == '|' || (c == ',' && !decimal_commas); },
      ' ');
  std::vector<float> numbers;
  for (const std::string& word : split(spaced, ' ')) {
    if (word.empty()) continue;
    const auto number = decimal_in(word);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

BoxedImage parse_yolo_labels(std::string_view text, const std::string& name, bool key_points) {
  BoxedImage image;
  size_t number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    if (line.find_first_not_of(" \t,;|") == line.npos || trim(line).starts_with('#')) continue;
    const std::vector<float> row = numbers_on(line);
    const bool heading = row.empty() && image.objects.empty() && line.find("0.") == line.npos &&
                         line.find("0,") == line.npos;
    if (heading) continue;
    // A sixth number is a score, and more are a polygon's corners.
    const bool polygon = row.size() > 6 && !key_points;
    if (row.size() < 5 || (polygon && row.size() % 2 == 0) || row[0] < 0 || row[0] >= kMaxClasses ||
        row[0] != std::floor(row[0]))
      throw InputError("{}: line {} is not a class number, a centre and a size; correct it", name,
                       number);
    Box box =
        polygon ? Box{row[1], row[2], row[1], row[2]} : Box::around(row[1], row[2], row[3], row[4]);
    for (size_t i = 3; polygon && i < row.size(); i += 2)
      box = {std::min(box.x1, row[i]), std::min(box.y1, row[i + 1]), std::max(box.x2, row[i]),
             std::max(box.y2, row[i + 1])};
    if (std::max(box.x2, box.y2) > 1.5F || box.x2 < box.x1 || box.y2 < box.y1)
      throw InputError(
          "{}: line {} has a box outside the image; give its centre and size as shares of the "
          "image, from 0 to 1",
          name, number);
    if (image.objects.size() == kMaxObjects)
      throw InputError("{}: has over {} boxes, which is the limit; split the image", name,
                       with_commas(kMaxObjects));
    image.objects.push_back({box, static_cast<int32_t>(row[0])});
  }
  return image;
}

void add_yolo_labels(BoxSet& set, const DataRequest& request, bool key_points) {
  size_t found = 0;
  for (const std::string& file : set.files) {
    throw_if_interrupted();
    const fs::path labels =
        companion_file(image_path(set.root, file), {"labels", "Labels", "annotations"}, "txt");
    set.images.push_back(labels.empty()
                             ? BoxedImage{}
                             : parse_yolo_labels(read_text(labels), labels.string(), key_points));
    if (labels.empty()) continue;
    if (found++ == 0 && set.names.empty()) set.names = names_near(labels);
    for (const Object& object : set.images.back().objects) {
      if (set.names.empty() || std::cmp_less(object.label, set.names.size())) continue;
      throw InputError("{}: has the class {}, and the set names {}; correct it, or add the name",
                       labels.string(), object.label, counted(set.names.size(), "class"));
    }
  }
  if (found == 0) set.images.clear();
  if (found > 0 && found < set.files.size())
    request.console.note(fmt::format("{}: {} with no label file count as having no objects",
                                     request.name(), counted(set.files.size() - found, "image")));
}

BoxSet read_yolo_list(const DataRequest& request) {
  BoxSet set{fs::absolute(request.path).parent_path()};
  add_listed(set, request.path, request);
  add_yolo_labels(set, request);
  if (set.images.empty()) add_voc_labels(set, request);
  return set;
}

BoxSet read_yolo_config(const DataRequest& request) {
  const Json config = parse_yaml(read_text(request.path)).value_or(Json());
  if (!config.is_object())
    throw InputError("{}: is not valid YAML with `val` and `names`; correct it", request.name());
  const fs::path folder = fs::absolute(request.path).parent_path();
  BoxSet set{folder};
  if (config.contains("names")) set.names = read_class_names(request.path);

  std::string stated;
  for (const std::string part : {"val", "valid", "validation", "test", "train"}) {
    const bool wanted = request.part.empty() || request.part == part ||
                        (request.part.starts_with("val") && part.starts_with("val"));
    const Json entries = config.value(part, Json());
    if (!wanted || entries.empty() || !set.files.empty()) continue;
    for (const Json& entry : entries) {
      if (!entry.is_string() || entry.get<std::string>().empty()) continue;
      const fs::path place = locate_split(entry, config, folder);
      if (stated.empty()) stated = entry;
      if (fs::is_regular_file(place)) add_listed(set, place, request);
      if (fs::is_directory(place))
        std::ranges::move(photos_in(folder, place.lexically_relative(folder)),
                          std::back_inserter(set.files));
    }
    if (!set.files.empty())
      request.console.note(fmt::format("{}: reading `{}`", request.name(), part));
  }
  if (stated.empty() && request.part.empty()) set.files = photos_in(folder, "");
  if (set.files.empty()) {
    throw InputError(
        "{}: {}; correct it, or name the folder of images in its place", request.name(),
        stated.empty() ? fmt::format("has no `{}`", request.part.empty() ? "val" : request.part)
                       : fmt::format("names {:?}, where there are no images", stated));
  }
  if (!request.options.parts.mask) add_yolo_labels(set, request, config.contains("kpt_shape"));
  return set;
}

}  // namespace nnfuzz
