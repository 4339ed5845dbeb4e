// A table of image files and their labels. The files on disk settle what the text leaves open: the
// separator and the file column are those under which a cell names a file that exists.
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/memo.h"
#include "base/text.h"
#include "base/text_blocks.h"
#include "data/class_finder.h"
#include "data/image_index.h"
#include "data/label_table.h"

namespace nnfuzz {
namespace {

constexpr size_t kRowsSearched = 64;
constexpr size_t kColumnsSearched = 64;
constexpr std::array kSeparators = {',', ';', '\t', '|', ' '};

struct Dialect {
  char separator = ',';
  size_t file_column = 0;
  fs::path root;                            // what the files' paths start from
  std::shared_ptr<const ImageIndex> index;  // null if the cells are those paths
};

std::string forward_slashes(std::string_view path) {
  std::string result(path);
  std::ranges::replace(result, '\\', '/');
  return result;
}

bool is_image_file(const fs::path& path) {
  std::error_code unusable_name;
  return fs::is_regular_file(path, unusable_name) &&
         (has_image_extension(path.string()) || starts_as_image(path));
}

std::vector<CsvRow> first_rows(std::string_view text, char separator) {
  std::vector<CsvRow> rows;
  CsvReader reader(text, separator);
  while (rows.size() < kRowsSearched) {
    auto row = reader.next();
    if (!row) break;
    row->cells.resize(std::min(row->cells.size(), kColumnsSearched));
    rows.push_back(std::move(*row));
  }
  return rows;
}

std::vector<fs::path> usual_roots(const DataRequest& request) {
  const fs::path& given = request.options.images;
  // A config file may hold a count under this name, for `assess`.
  if (!given.empty() && !fs::is_directory(given) && !label_number(given.string()))
    throw InputError("{}: is no folder; give --images the one that holds the images of {}",
                     given.string(), request.name());
  const fs::path folder = request.path.parent_path();
  // One command may read several tables, of which only some need --images.
  std::vector<fs::path> roots{folder, folder / request.path.stem(), folder / "images", fs::path()};
  if (!given.empty()) roots.insert(roots.begin(), given);
  return roots;
}

std::optional<Dialect> find_exact_dialect(std::string_view text, const DataRequest& request) {
  for (const fs::path& root : usual_roots(request)) {
    for (const char separator : kSeparators) {
      for (const CsvRow& row : first_rows(text, separator)) {
        for (size_t column = 0; column < row.cells.size(); ++column) {
          if (is_image_file(image_path(root, forward_slashes(row[column]))))
            return Dialect{separator, column, root};
        }
      }
    }
  }
  return std::nullopt;
}

// The column that names the most images. Labels and row numbers may name some too.
std::optional<Dialect> best_dialect(std::string_view text, const fs::path& root, bool deep) {
  if (std::error_code unusable; !root.empty() && !fs::is_directory(root, unusable))
    return std::nullopt;
  const auto index = std::make_shared<const ImageIndex>(root, deep);
  std::optional<Dialect> best;
  std::pair<size_t, bool> most{0, true};
  for (const char separator : kSeparators) {
    const std::vector<CsvRow> rows = first_rows(text, separator);
    for (size_t column = 0; column < kColumnsSearched && !rows.empty(); ++column) {
      std::set<std::string_view> named;
      for (const CsvRow& row : rows) {
        if (!index->find(forward_slashes(row[column])).empty()) named.insert(row[column]);
      }
      const std::string heading = plain_heading(rows[0][column]);
      const std::pair score(named.size(), heading.find("image") != heading.npos ||
                                              heading.find("file") != heading.npos ||
                                              heading == "id");
      if (score <= most || column == label_heading(rows[0]) || 3 * named.size() < rows.size())
        continue;
      most = score;
      best = {separator, column, root, index};
    }
  }
  return best;
}

[[noreturn]] void no_files(std::string_view text, const DataRequest& request) {
  if (trim(text).empty())
    throw InputError("{}: is empty; DATA in text form is a CSV of file and label", request.name());
  for (const char separator : kSeparators) {
    for (const CsvRow& row : first_rows(text, separator)) {
      const auto cell = std::ranges::find_if(row.cells, has_image_extension);
      if (cell == row.cells.end()) continue;
      throw InputError(
          "{}: its first rows name no image file that exists, such as {} of line {}; give the "
          "images' folder as --images",
          request.name(), image_path(usual_roots(request)[0], forward_slashes(*cell)).string(),
          row.line);
    }
  }
  throw InputError(
      "{}: its first rows name no image file that exists; DATA in text form is a CSV of file and "
      "label, and --images says where the files are",
      request.name());
}

// Where the images are and what the cells call them, when those are no paths from a usual place.
Dialect find_loose_dialect(std::string_view text, const DataRequest& request) {
  if (!request.options.images.empty()) {
    if (const auto dialect = best_dialect(text, request.options.images, true)) return *dialect;
  }
  const fs::path folder = request.path.parent_path();
  const fs::path above = (folder / "..").lexically_normal();
  // "val" for val.csv, val_labels.csv and valLabels.csv.
  const std::string stem = request.path.stem().string();
  const std::string part = stem.substr(0, stem.find_first_of("_-L", 1));
  if (const auto dialect = best_dialect(text, folder, false)) return *dialect;
  for (const fs::path& base : {folder, above}) {
    for (const fs::path& name :
         {fs::path(stem), fs::path(part), fs::path(part + "_images"), fs::path("images") / part,
          fs::path("images"), fs::path("JPEGImages")}) {
      const auto dialect = best_dialect(text, base / name, true);
      if (!dialect) continue;
      request.console.note(
          fmt::format("{}: images from {}", request.name(), dialect->root.string()));
      return *dialect;
    }
  }
  no_files(text, request);
}

// Empty for a row that names no image.
std::string file_in(const CsvRow& row, const Dialect& dialect, const DataRequest& request) {
  std::string cell = forward_slashes(row[dialect.file_column]);
  if (dialect.index) {
    const std::vector<std::string> found = dialect.index->find(cell);
    if (found.size() > 1) {
      throw InputError(
          "{}: line {} names {:?}, which could be {} or {}; write the whole path, or give --images",
          request.name(), row.line, cell, found[0], found[1]);
    }
    if (found.size() == 1) return found[0];
  }
  return has_image_extension(cell) || is_image_file(image_path(dialect.root, cell)) ? cell : "";
}

// Titles come before the header, and notes or units after it.
bool is_better_header(const CsvRow& row, const LabelTable& table, const DataOptions& options) {
  const CsvRow& header = table.header;
  if (row.cells.size() < header.cells.size() || label_heading(header)) return false;
  if (row.cells.size() > header.cells.size() || label_heading(row)) return true;
  const ClassFinder finder(options.class_names);
  const auto evidence = [&](const CsvRow& one) {
    const auto is_class = [&](const std::string& cell) { return !finder.find(cell).empty(); };
    return std::pair(std::ranges::count_if(one.cells, is_class), !one[table.file_column].empty());
  };
  return evidence(row) >= evidence(header);
}

LabelTable read_rows(CsvReader reader, const Dialect& dialect, const DataRequest& request,
                     std::vector<std::string>& files) {
  LabelTable table{.file_column = dialect.file_column};
  while (auto row = reader.next()) {
    row->require_whole(request.name());
    if (std::string file = file_in(*row, dialect, request); !file.empty()) {
      if (row->cells[0].starts_with("# ")) continue;
      files.push_back(std::move(file));
      table.rows.push_back(std::move(*row));
    } else if (table.rows.empty()) {
      if (is_better_header(*row, table, request.options)) table.header = std::move(*row);
    } else if (row->cells != table.header.cells && !row->cells[0].starts_with('#')) {
      request.console.warn(fmt::format("{}: passed over line {}, which names no image file",
                                       request.name(), row->line));
    }
  }
  if (table.rows.empty()) throw InputError("{}: lists no images; check the file", request.name());
  return table;
}

// A table may have a row for each label of an image.
void join_rows_of_one_image(std::vector<std::string>& files, StoredLabels& labels) {
  std::map<std::string, size_t> places;
  std::vector<std::string> distinct;
  std::vector<std::vector<int32_t>> sets;
  size_t next = 0;
  for (size_t row = 0; row < files.size(); ++row) {
    const auto [place, added] = places.try_emplace(files[row], distinct.size());
    if (added) distinct.push_back(files[row]);
    sets.resize(distinct.size());
    for (; next < labels.set_ends[row]; ++next) sets[place->second].push_back(labels.values[next]);
  }
  files = std::move(distinct);
  labels.values.clear();
  labels.set_ends.clear();
  for (const std::vector<int32_t>& set : sets) {
    labels.values.insert(labels.values.end(), set.begin(), set.end());
    labels.set_ends.push_back(labels.values.size());
  }
}

// A table's file as comma-separated text, which is read when it is first wanted.
class TableText {
 public:
  explicit TableText(const DataRequest& request) : request_(request) {}

  const std::string& get() {
    if (text_) return *text_;
    std::string stored = read_label_text(request_.path);
    text_ = json_as_csv(stored, request_);
    converted_ = text_.has_value();
    return converted_ ? *text_ : text_.emplace(std::move(stored));
  }
  // The header that JSON gets is no line of its file.
  size_t first_line() const { return converted_ ? 0 : 1; }

 private:
  const DataRequest& request_;
  std::optional<std::string> text_;
  bool converted_ = false;
};

struct FileTable {
  fs::path root;
  std::vector<std::string> files;
  StoredLabels labels;
};

// Empty for a table of pixels.
std::optional<FileTable> read_file_table(TableText& source, bool headed,
                                         const DataRequest& request) {
  const std::string& text = source.get();
  std::optional<Dialect> dialect = find_exact_dialect(text, request);
  if (!dialect && is_pixel_table(text)) return std::nullopt;
  if (!dialect) dialect = find_loose_dialect(text, request);
  std::vector<std::string> files;
  const LabelTable table =
      read_rows({text, dialect->separator, source.first_line()}, *dialect, request, files);
  StoredLabels labels = labels_of(table, headed, request);
  if (!labels.set_ends.empty() && labels.class_names.empty()) join_rows_of_one_image(files, labels);
  return FileTable{dialect->root, std::move(files), std::move(labels)};
}

}  // namespace

DataForm read_table(const DataRequest& request, bool headed) {
  DataOptions options = request.options;
  // The model's classes help to tell a header, and columns of flags.
  const std::string key =
      fmt::format("{:?} {:?} {:?} {} {} {} {} {} {}", request.path.string(), request.shown,
                  options.images.string(), headed, options.parts.tags, options.classes,
                  options.class_names, options.added_classes, options.names_are_hints);
  TableText text(request);
  const auto listed =
      remembered(key, request.console, [&] { return read_file_table(text, headed, request); });
  if (const std::optional<FileTable>& table = *listed)
    return {.images = file_rows(table->root, table->files, request),
            .labels = table->labels,
            .table = request.path};
  const auto table =
      remembered(fmt::format("{} {}", key, options.shape.height * options.shape.width),
                 request.console, [&] { return read_pixel_table(text.get(), request); });
  // Square rows are read as they are, and then brought to the model's size.
  options.for_model = false;
  return {array_rows(table->pixels, {request.path, "", options, request.console}), table->labels};
}

}  // namespace nnfuzz
