// YOLO's layout: a text file of boxes for each image, and a data.yaml; see box_set.h.
#include <absl/strings/str_split.h>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/text_blocks.h"
#include "base/yaml.h"
#include "data/boxes/box_set.h"
#include "data/image_index.h"
#include "data/table.h"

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

// The images that a list may mean by a name alone, or by a path of another machine.
class ListedImages {
 public:
  ListedImages(const fs::path& folder, const DataOptions& options)
      : folder_(folder), given_(options.images) {}

  // Empty unless it is one file.
  fs::path find(const std::string& name) {
    std::error_code unusable;
    if (fs::path place = image_path(folder_, name); fs::is_regular_file(place, unusable))
      return place;
    for (const fs::path& place :
         {image_path(folder_ / "..", name), given_ / name, given_ / fs::path(name).filename(),
          folder_ / "../../JPEGImages" / (name + ".jpg")}) {
      if (fs::is_regular_file(place, unusable)) return place;
    }
    if (!index_) {
      root_ = given_.empty() ? folder_ / "../../JPEGImages" : given_;
      if (!fs::is_directory(root_, unusable)) root_ = folder_;
      index_.emplace(root_, true);
    }
    std::vector<std::string> found = index_->find(name);
    std::erase_if(found, is_among_masks);
    return found.size() == 1 ? root_ / found[0] : fs::path();
  }

 private:
  fs::path folder_;
  fs::path given_;
  fs::path root_;
  std::optional<ImageIndex> index_;
};

// A line is a path, or as in VOC's image sets a name, which a flag or a mask's path may follow.
void add_listed(BoxSet& set, const fs::path& list, const DataRequest& request) {
  ListedImages images(fs::absolute(list).parent_path(), request.options);
  const std::string text = read_label_text(list);
  const fs::path root = fs::absolute(set.root).lexically_normal();
  std::set<std::string> met;
  CsvReader lines(text, '\0');
  while (const auto row = lines.next()) {
    std::string name = row->cells[0];
    if (name.starts_with('#')) continue;
    std::ranges::replace(name, '\\', '/');
    const size_t gap = std::min(name.find_first_of(" \t"), name.size());
    const std::string_view rest = trim(std::string_view(name).substr(gap));
    const bool pair = has_image_extension(name.substr(0, gap)) && has_image_extension(rest);
    fs::path found = pair ? "" : images.find(name);
    if (found.empty() && (pair || rest == "1" || rest == "0" || rest == "-1"))
      found = images.find(name.substr(0, gap));
    if (found.empty())
      throw InputError("{}: line {} names {:?}, which is no file; correct it, or give --images",
                       list.string(), row->line, name);
    found = fs::absolute(found).lexically_normal();
    if (met.insert(found.string()).second)
      set.files.push_back(found.lexically_relative(root).string());
  }
}

bool states_key_points(const Json& config) {
  return config.contains("kpt_shape") && !config["kpt_shape"].empty();
}

// The file of names that tools leave with the labels, or a data.yaml above them. Empty if none.
fs::path names_near(const fs::path& label_file) {
  fs::path folder = label_file.parent_path();
  for (int depth = 0; depth < 4; ++depth, folder = folder.parent_path()) {
    for (const char* name :
         {"data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names", "_darknet.labels"}) {
      if (fs::is_regular_file(folder / name)) return folder / name;
    }
    // The set's own folder may have that file under any name.
    if (!fs::is_directory(folder / "labels")) continue;
    if (fs::path config = yolo_config_in(folder); !config.empty()) return config;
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
  for (const std::string_view word : absl::StrSplit(spaced, ' ', absl::SkipEmpty())) {
    const auto number = decimal_in(word);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

// Whether each point has a third number, which says if it is seen.
bool has_visibilities(const std::vector<float>& row) {
  for (size_t i = 7; i < row.size(); i += 3) {
    if (row[i] != 0 && row[i] != 1 && row[i] != 2) return false;
  }
  return (row.size() - 5) % 3 == 0;
}

// Whether the row starts with a box that lies in the image, and that its points lie in and span.
bool has_points_in_box(const std::vector<float>& row) {
  const Box box = Box::around(row[1], row[2], row[3], row[4]);
  const Box near = Box::around(row[1], row[2], 1.2F * row[3], 1.2F * row[4]);
  Region points;
  for (size_t i = 5; i + 1 < row.size(); i += 2) {
    if (row[i] > 0 || row[i + 1] > 0) points.outline.push_back({row[i], row[i + 1]});
  }
  const Box span = points.bounds();
  return row.size() % 2 == 1 && box.share_in({0, 0, 1, 1}) > 0.97F && span.within(near) == span &&
         span.width() / box.width() + span.height() / box.height() > 0.6F;
}

// For a set with no data.yaml that says so. Every row of key points has the same length. Gives
// `texts` those of the first files, which it has read.
bool look_like_key_points(const std::vector<std::string>& files, std::vector<std::string>& texts) {
  constexpr size_t kEnoughRows = 200;
  std::vector<std::vector<float>> rows;
  for (size_t i = 0; i < files.size() && rows.size() < kEnoughRows; ++i) {
    throw_if_interrupted();
    texts.push_back(files[i].empty() ? "" : read_text(files[i]));
    for (const std::string& line : split(texts.back(), '\n')) {
      std::vector<float> row = numbers_on(line);
      if (row.empty()) continue;
      if (row.size() < 7 || (!rows.empty() && row.size() != rows[0].size())) return false;
      rows.push_back(std::move(row));
    }
  }
  return !rows.empty() &&
         (std::ranges::all_of(rows, has_visibilities) ||
          10 * std::ranges::count_if(rows, has_points_in_box) >= 8 * std::ssize(rows));
}

}  // namespace

fs::path yolo_config_in(const fs::path& folder) {
  for (const fs::path& file : visible_entries(folder)) {
    if (is_yaml_file(file) && read_text(file).find("names") != std::string::npos) return file;
  }
  return {};
}

BoxedImage parse_yolo_labels(std::string_view text, const std::string& name, bool key_points,
                             const Parts& wanted) {
  BoxedImage image{.width = 1, .height = 1, .upright = true};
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
    Region region{static_cast<int32_t>(row[0])};
    for (size_t i = 1; polygon && i < row.size(); i += 2)
      region.outline.push_back({row[i], row[i + 1]});
    const Box box = polygon ? region.bounds() : Box::around(row[1], row[2], row[3], row[4]);
    if (std::max(box.x2, box.y2) > 1.5F || box.x2 < box.x1 || box.y2 < box.y1)
      throw InputError(
          "{}: line {} has a box outside the image; give its centre and size as shares of the "
          "image, from 0 to 1",
          name, number);
    add_object(image, {box, region.label}, name);
    if (wanted.outlines && polygon) add_figure(image, {{region}});
    if (wanted.points && key_points) add_figure(image, {.numbers = {row.begin() + 5, row.end()}});
    if (wanted.mask)
      image.regions.push_back(polygon ? region : Region{kOtherClass, outline_of(box)});
  }
  return image;
}

void add_yolo_labels(BoxSet& set, const DataRequest& request, bool key_points) {
  const std::vector<std::string> files =
      companion_files(set, {"labels", "Labels", "annotations"}, "txt");
  const size_t found = files.size() - std::ranges::count_if(files, &std::string::empty);
  if (found == 0) return;
  const fs::path first = *std::ranges::find_if_not(files, &std::string::empty);
  if (const fs::path names = set.names.empty() ? names_near(first) : ""; !names.empty()) {
    set.names = read_class_names(names);
    key_points = key_points || (is_yaml_file(names) && states_key_points(parse_yaml_file(
                                                           read_text(names), names.string())));
  }
  std::vector<std::string> texts;
  if (!key_points && look_like_key_points(files, texts)) {
    key_points = true;
    request.console.note(
        fmt::format("{}: each row is taken for a box and key points{}", request.name(),
                    request.options.parts.points ? "" : ", which are passed over"));
  }
  for (size_t row = 0; row < files.size(); ++row) {
    throw_if_interrupted();
    const std::string& labels = files[row];
    const std::string text = row < texts.size() ? texts[row]
                             : labels.empty()   ? ""
                                                : read_text(labels);
    set.images.push_back(parse_yolo_labels(text, labels, key_points, request.options.parts));
    for (const Object& object : set.images.back().objects) {
      if (set.names.empty() || std::cmp_less(object.label, set.names.size())) continue;
      throw InputError("{}: has the class {}, and the set names {}; correct it, or add the name",
                       labels, object.label, counted(set.names.size(), "class"));
    }
  }
  if (found < set.files.size())
    request.console.note(fmt::format("{}: {} with no label file count as having no objects",
                                     request.name(), counted(set.files.size() - found, "image")));
}

BoxSet read_yolo_list(const DataRequest& request) {
  BoxSet set{fs::absolute(request.path).parent_path()};
  add_listed(set, request.path, request);
  if (set.files.empty()) throw InputError("{}: lists no images; check the file", request.name());
  add_labels(set, request);
  return set;
}

BoxSet read_yolo_config(const DataRequest& request) {
  const Json config = parse_yaml_file(read_text(request.path), request.name());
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
  add_labels(set, request, states_key_points(config));
  return set;
}

}  // namespace nnfuzz
