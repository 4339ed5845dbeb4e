#include "data/image_list.h"

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "data/label_table.h"

namespace nnfuzz {
namespace {

std::string without_first_zeros(std::string name) {
  if (name.size() > 1 && name.find_first_not_of("0123456789") == std::string::npos)
    name.erase(0, std::min(name.find_first_not_of('0'), name.size() - 1));
  return name;
}

// The path, and what is left after each of its folders in turn.
std::vector<std::string> path_endings(const std::string& path) {
  std::vector<std::string> all{path};
  for (size_t at = path.find('/'); at != std::string::npos; at = path.find('/', at + 1))
    all.push_back(path.substr(at + 1));
  return all;
}

// A spreadsheet may write 1234 as 1234.0, as 1234,00, or with a mark between the thousands.
std::optional<int32_t> row_number(std::string text) {
  const size_t mark = text.find_last_of(".,");
  if (mark != std::string::npos && text.size() - mark != 4) {
    if (text.find_first_not_of('0', mark + 1) != std::string::npos) return std::nullopt;
    text.resize(mark);
  }
  return label_number(replace_all(
      text, {{",", ""}, {".", ""}, {" ", ""}, {"'", ""}, {"\xc2\xa0", ""}, {"\xe2\x80\xaf", ""}}));
}

std::vector<std::string> files_of(const DataReader& reader) {
  std::vector<std::string> files;
  for (uint32_t row = 0; row < reader.info().rows && reader.file(row) != nullptr; ++row)
    files.push_back(*reader.file(row));
  return files;
}

}  // namespace

ImageFinder::ImageFinder(const DataReader& reader) : ImageFinder(files_of(reader)) {}

ImageFinder::ImageFinder(const std::vector<std::string>& files) : rows_(files.size()) {
  for (uint32_t row = 0; row < rows_; ++row) {
    const auto add = [row](auto& known, const std::string& key) {
      if (const auto [entry, added] = known.try_emplace(key, row); !added) entry->second = kSeveral;
    };
    for (const std::string& ending : path_endings(files[row])) add(by_path_, ending);
    add(by_stem_, without_first_zeros(fs::path(files[row]).stem().string()));
    for (const std::string& ending : path_endings(lower_case(files[row])))
      add(in_any_case_, ending);
  }
  // A whole path is never in doubt, though it may be the end of another.
  for (uint32_t row = 0; row < rows_; ++row) by_path_[files[row]] = row;
}

std::optional<std::pair<uint32_t, size_t>> ImageFinder::match(std::string name) const {
  if (!by_path_.contains(name)) std::ranges::replace(name, '\\', '/');
  const auto only = [](uint32_t row, size_t length) {
    return row == kSeveral ? std::nullopt : std::optional(std::pair(row, length));
  };
  for (const std::string& ending : path_endings(name)) {
    if (const auto found = by_path_.find(ending); found != by_path_.end())
      return only(found->second, ending.size());
  }
  for (const fs::path& stem : {fs::path(name).filename(), fs::path(name).stem()}) {
    if (const auto found = by_stem_.find(without_first_zeros(stem.string()));
        found != by_stem_.end())
      return only(found->second, 0);
  }
  for (const std::string& ending : path_endings(lower_case(name))) {
    if (const auto found = in_any_case_.find(ending); found != in_any_case_.end())
      return only(found->second, 0);
  }
  return std::nullopt;
}

std::optional<uint32_t> ImageFinder::find(const std::string& name) const {
  const auto found = match(name);
  return found ? std::optional(found->first) : std::nullopt;
}

std::vector<int32_t> ImageFinder::places_of(const std::vector<std::string>& names,
                                            const std::string& file) const {
  std::multimap<size_t, std::pair<uint32_t, int32_t>, std::greater<>> by_length;
  for (int32_t place = 0; std::cmp_less(place, names.size()); ++place) {
    if (const auto found = match(names[place]))
      by_length.insert({found->second, {found->first, place}});
  }
  std::vector<int32_t> places(rows_, -1);
  std::vector<size_t> lengths(rows_);
  for (const auto& [length, claim] : by_length) {
    const auto [row, place] = claim;
    if (places[row] < 0) {
      places[row] = place;
      lengths[row] = length;
    } else if (lengths[row] == length) {
      throw InputError("{}: has both {:?} and {:?} for one image of the data; keep one of them",
                       file, names[places[row]], names[place]);
    }
  }
  return places;
}

void require_text_table(const fs::path& file) {
  require_file(file);
  if (file_start(file).starts_with("PK\3\4"))
    throw InputError("{}: is a spreadsheet's own file; save it as CSV", file.string());
}

std::vector<ListedImage> read_image_list(const fs::path& file, const DataReader& reader,
                                         bool needs_labels) {
  const std::string name = file.string();
  require_text_table(file);
  const std::string text = read_text(file);
  const Headings rows{"row"};
  const Headings images{"image", "file", "filename"};
  const Headings labels{"label", "labels", "class"};
  std::optional<HeadedTable> table = HeadedTable::find(text, {rows}, {images, labels});
  const bool has_rows = table.has_value();
  if (!has_rows) table = HeadedTable::find(text, {images}, {rows, labels});
  if (!table || (needs_labels && !HeadedTable::find(text, {labels}))) {
    throw InputError(
        "{}: has no heading {}; keep the headings row, image and label above the columns", name,
        table ? "`label`" : "`row` or `image`");
  }
  const ImageFinder finder(reader);
  const bool has_files = reader.file(0) != nullptr;
  std::vector<ListedImage> all;
  table->for_each_row(name, [&](const CsvRow& line) {
    std::string number(line[has_rows ? 0 : 1]);
    const std::string image(line[has_rows ? 1 : 0]);
    if (line[2].empty() && (needs_labels || (number.empty() && image.empty()))) return;
    if (number.empty() && image.starts_with("row ")) number = image.substr(4);
    std::optional<uint32_t> row;
    if (has_files && !image.empty()) {
      row = finder.find(image);
      // csv_cell puts a quote before what a spreadsheet would run.
      if (!row && image.starts_with('\'')) row = finder.find(image.substr(1));
    } else if (const auto given = row_number(number);
               given && *given >= 0 && std::cmp_less(*given, reader.info().rows)) {
      row = *given;
    }
    if (!row) {
      throw InputError(
          "{}: line {} names {:?}, which is not one of the {} of the data; give the data that the "
          "list was made from",
          name, line.line, has_files && !image.empty() ? image : "row " + number,
          counted(reader.info().rows, "image"));
    }
    all.push_back({*row, std::string(line[2]), line.line});
  });
  return all;
}

std::string image_name(const std::string& file, uint32_t row) {
  return file.empty() ? fmt::format("row {}", row) : file;
}

}  // namespace nnfuzz
