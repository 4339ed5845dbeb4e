#include "data/masks/legend.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "data/label_table.h"
#include "data/name_match.h"
#include "image/mask.h"

namespace nnfuzz {
namespace {

std::optional<int32_t> colour_in(std::span<const std::string> words) {
  int32_t colour = 0;
  for (const std::string& word : words) {
    const int32_t level = label_number(trim(word)).value_or(-1);
    if (level < 0 || level > 255) return std::nullopt;
    colour = colour << 8 | level;
  }
  return words.size() == 3 ? std::optional(colour) : std::nullopt;
}

[[noreturn]] void bad_legend_line(const fs::path& file, size_t line, std::string_view form) {
  throw InputError("{}: line {} is not of the form {}; correct it", file.string(), line, form);
}

// The lines that are neither empty nor remarks, by their numbers, less what a spreadsheet adds.
std::map<size_t, std::string> legend_lines(const std::string& text) {
  std::map<size_t, std::string> lines;
  size_t number = 0;
  for (std::string& line : split(text, '\n')) {
    ++number;
    std::erase(line, '"');
    const size_t start = line.find_first_not_of(" \t,;");
    if (start != line.npos && line[start] != '#' && !line.starts_with("sep="))
      lines[number] = line.substr(start, line.find_last_not_of(" \t,;") + 1 - start);
  }
  return lines;
}

// CVAT's "name:r,g,b:parts:actions". A model's list of names may have this file's name too.
Legend read_label_map(const std::string& text, const fs::path& file) {
  Legend legend;
  if (text.find("::") == text.npos && text.find("color_rgb") == text.npos &&
      (text.find(':') == text.npos || text.find(',') == text.npos))
    return legend;
  for (const auto& [number, line] : legend_lines(text)) {
    const std::vector<std::string> fields =
        split(replace_all(line, {{";", ","}, {"\t", ","}}), ':');
    const auto colour = fields.size() > 1 ? colour_in(split(fields[1], ',')) : std::nullopt;
    if (!colour && (fields.size() < 4 || !fields[1].empty()))
      bad_legend_line(file, number, "name:red,green,blue::");
    legend.add(std::string(trim(fields[0])), colour);
  }
  return legend;
}

// "r g b name", as in CamVid, and in CVAT's exports for that and for Cityscapes.
Legend read_label_colours(const std::string& text, const fs::path& file) {
  Legend legend;
  for (const auto& [number, line] : legend_lines(text)) {
    std::vector<std::string> words =
        split(replace_all(line, {{"\t", " "}, {",", " "}, {";", " "}}), ' ');
    std::erase(words, "");
    const auto colour = words.size() > 3 ? colour_in({words.data(), 3}) : std::nullopt;
    if (!colour) bad_legend_line(file, number, "red green blue name");
    std::string name = words[3];
    for (size_t i = 4; i < words.size(); ++i) name += " " + words[i];
    legend.add(name, colour);
  }
  return legend;
}

// The rows below a header that has these headings, with the cells in their order. The last cell is
// that of the class's name.
std::vector<CsvRow> legend_rows(const std::string& text, const fs::path& file,
                                std::vector<Headings> wanted) {
  wanted.push_back({"class", "name", "classname", "classnames", "label"});
  const std::optional<HeadedTable> table = HeadedTable::find(text, wanted);
  return table ? table->rows(file.string()) : std::vector<CsvRow>();
}

// Roboflow's "Pixel Value, Class". Its tables of image labels have this file's name too.
Legend read_pixel_values(const std::string& text, const fs::path& file) {
  std::map<int32_t, std::string> names;
  for (const CsvRow& row : legend_rows(text, file, {{"pixelvalue"}})) {
    const int32_t number = label_number(row[0]).value_or(-1);
    if (number < 0 || row[1].empty()) bad_legend_line(file, row.line, "number, name");
    if (names.try_emplace(number, row[1]).first->second != row[1])
      throw InputError("{}: line {} gives the value {} a second name; correct it", file.string(),
                       row.line, number);
  }
  Legend legend;
  for (const auto& [number, name] : names) legend.entries.push_back({name, number, number});
  if (legend.entries.empty() &&
      (trim(text).empty() || lower_case(text).find("pixel value") != std::string::npos))
    throw InputError(R"({}: has no rows under the headings "Pixel Value" and "Class"; correct it)",
                     file.string());
  return legend;
}

Legend read_class_dict(const std::string& text, const fs::path& file) {
  Legend legend;
  for (const CsvRow& row : legend_rows(text, file, {{"r", "red"}, {"g", "green"}, {"b", "blue"}})) {
    const auto colour = colour_in({row.cells.data(), 3});
    if (!colour || row[3].empty()) bad_legend_line(file, row.line, "name, red, green, blue");
    legend.add(row.cells[3], colour);
  }
  return legend;
}

// labelme's list starts with the background; a list for boxes does not.
Legend read_labelme_names(const std::string& /*text*/, const fs::path& file) {
  std::vector<std::string> names = read_class_names(file);
  std::erase(names, "__ignore__");
  Legend legend;
  if (names.empty() || !is_background(names[0])) return legend;
  for (std::string& name : names) legend.add(std::move(name));
  return legend;
}

}  // namespace

void Legend::add(std::string name, std::optional<int32_t> colour) {
  if (!entries.empty() && entries.back().name == name && entries.back().colour == colour) return;
  const auto number = static_cast<int32_t>(entries.size());
  entries.push_back({std::move(name), number, number, colour});
}

Legend legend_near(const fs::path& mask) {
  constexpr int kHighest = 4;
  using Reader = Legend (*)(const std::string&, const fs::path&);
  static constexpr std::array<std::pair<const char*, Reader>, 7> kFiles = {
      {{"labelmap.txt", read_label_map},
       {"label_colors.txt", read_label_colours},
       {"_classes.csv", read_pixel_values},
       {"class_dict.csv", read_class_dict},
       {"labels_class_dict.csv", read_class_dict},
       {"class_names.txt", read_labelme_names},
       {"label_names.txt", read_labelme_names}}};
  fs::path folder = fs::absolute(mask).lexically_normal().parent_path();
  for (int depth = 0; depth < kHighest; ++depth, folder = folder.parent_path()) {
    for (const auto& [name, read] : kFiles) {
      const fs::path file = folder / name;
      if (std::error_code unusable; !fs::is_regular_file(file, unusable)) continue;
      Legend legend = read(read_text(file), file);
      legend.from = name;
      if (!legend.entries.empty()) return legend;
    }
  }
  return {};
}

Legend cityscapes_legend(bool train_ids) {
  struct Scored {
    const char* name;
    int32_t id;
    int32_t colour;
  };
  static constexpr std::array<Scored, 19> kScored = {{{"road", 7, 0x804080},
                                                      {"sidewalk", 8, 0xf423e8},
                                                      {"building", 11, 0x464646},
                                                      {"wall", 12, 0x66669c},
                                                      {"fence", 13, 0xbe9999},
                                                      {"pole", 17, 0x999999},
                                                      {"traffic light", 19, 0xfaaa1e},
                                                      {"traffic sign", 20, 0xdcdc00},
                                                      {"vegetation", 21, 0x6b8e23},
                                                      {"terrain", 22, 0x98fb98},
                                                      {"sky", 23, 0x4682b4},
                                                      {"person", 24, 0xdc143c},
                                                      {"rider", 25, 0xff0000},
                                                      {"car", 26, 0x00008e},
                                                      {"truck", 27, 0x000046},
                                                      {"bus", 28, 0x003c64},
                                                      {"train", 31, 0x005064},
                                                      {"motorcycle", 32, 0x0000e6},
                                                      {"bicycle", 33, 0x770b20}}};
  static constexpr std::array kUnscoredColours = {0x000000, 0x6f4a00, 0x510051, 0xfaaaa0, 0xe6968c,
                                                  0xb4a5b4, 0x966464, 0x96785a, 0x00005a, 0x00006e};
  Legend legend{.from = "Cityscapes' table of classes", .standard = true};
  for (int32_t place = 0; const Scored& one : kScored) {
    legend.entries.push_back({one.name, train_ids ? place : one.id, place, one.colour});
    ++place;
  }
  for (int32_t id = 0; !train_ids && id < kScored.back().id; ++id) {
    if (std::ranges::count(kScored, id, &Scored::id) == 0)
      legend.entries.push_back({"void", id, kNoClass});
  }
  if (train_ids) legend.entries.push_back({"void", kScored.size(), kNoClass});
  for (const int32_t colour : kUnscoredColours)
    legend.entries.push_back({"void", kNoClass, kNoClass, colour});
  return legend;
}

// The number's bits are dealt out to red, green and blue in turn, from their highest bits down.
std::optional<int32_t> voc_number(int32_t colour) {
  int32_t number = 0;
  for (int bit = 0; bit < 8; ++bit) {
    const int32_t mark = 1 << (23 - 8 * (bit % 3) - bit / 3);
    if ((colour & mark) != 0) number |= 1 << bit;
    colour &= ~mark;
  }
  return colour == 0 ? std::optional(number) : std::nullopt;
}

}  // namespace nnfuzz
