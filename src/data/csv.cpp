// A table of image files and their labels. The files on disk settle what the text leaves open: the
// separator and the file column are those under which a cell names a file that exists.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "data/form.h"
#include "data/table.h"

namespace nnfuzz {
namespace {

constexpr size_t kRowsSearched = 64;
constexpr size_t kColumnsSearched = 64;

struct Dialect {
  char separator;
  size_t file_column;
  fs::path root;  // what the files' paths start from
};

struct Table {
  CsvRow header;
  std::vector<CsvRow> rows;
  size_t file_column;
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

std::optional<Dialect> try_dialect(std::string_view text, char separator, const fs::path& root) {
  CsvReader reader(text, separator);
  for (size_t i = 0; i < kRowsSearched; ++i) {
    const auto row = reader.next();
    if (!row) break;
    for (size_t column = 0; column < std::min(row->cells.size(), kColumnsSearched); ++column) {
      if (is_image_file(image_path(root, forward_slashes((*row)[column])))) {
        return Dialect{separator, column, root};
      }
    }
  }
  return std::nullopt;
}

Dialect find_dialect(std::string_view text, const DataRequest& request) {
  const fs::path folder = request.path.parent_path();
  for (const fs::path& root :
       {folder, folder / request.path.stem(), folder / "images", fs::path()}) {
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      if (const auto dialect = try_dialect(text, separator, root)) return *dialect;
    }
  }
  throw InputError(
      "{}: {}; DATA in text form is a CSV of file and label, with each path starting from the "
      "CSV's "
      "folder",
      request.name(),
      trim(text).empty() ? "is empty" : "its first rows name no image file that exists");
}

// "Class ID" and "class_id" are one heading.
std::string plain_heading(std::string_view heading) {
  std::string plain = lower_case(heading);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '#'; });
  return plain;
}

// The column whose heading says most clearly that it holds the labels.
std::optional<size_t> label_heading(const CsvRow& header) {
  for (const std::string_view word :
       {"label", "labels", "labelid", "classid", "classindex", "classidx", "class", "target", "y",
        "truelabel", "groundtruth", "labelname", "classname", "category"}) {
    const auto found = std::ranges::find(header.cells, word, plain_heading);
    if (found != header.cells.end() && header.cells.size() > 1) return found - header.cells.begin();
  }
  return std::nullopt;
}

Table read_table(std::string_view text, const Dialect& dialect, const DataRequest& request) {
  Table table{.file_column = dialect.file_column};
  CsvReader reader(text, dialect.separator);
  while (auto row = reader.next()) {
    const std::string_view file = (*row)[dialect.file_column];
    if (has_image_extension(file) ||
        is_image_file(image_path(dialect.root, forward_slashes(file)))) {
      if (!row->cells[0].starts_with("# ")) table.rows.push_back(std::move(*row));
    } else if (table.rows.empty()) {
      // Titles come before the header, and notes or units after it.
      if (row->cells.size() >= table.header.cells.size() && !label_heading(table.header)) {
        table.header = std::move(*row);
      }
    } else if (row->cells != table.header.cells && !row->cells[0].starts_with('#')) {
      request.console.warn(fmt::format("{}: passed over line {}, which names no image file",
                                       request.name(), row->line));
    }
  }
  if (table.rows.empty()) throw InputError("{}: lists no images; check the file", request.name());
  return table;
}

// Row numbers: headed as such, or counting up to the left of the files.
bool is_index(const Table& table, size_t column) {
  const std::string heading = plain_heading(table.header[column]);
  if (heading == "index" || heading == "id" || heading == "row" || heading.starts_with("unnamed")) {
    return true;
  }
  if (column > table.file_column) return false;
  if (!table.header.cells.empty()) return heading.empty();
  const auto first = label_number(table.rows[0][column]);
  if (table.rows[0].cells.size() <= 2 || (first != 0 && first != 1)) return false;
  for (size_t i = 0; i < table.rows.size(); ++i) {
    if (label_number(table.rows[i][column]) != *first + static_cast<int64_t>(i)) return false;
  }
  return true;
}

std::optional<size_t> find_label_column(const Table& table, const DataRequest& request) {
  if (const auto column = label_heading(table.header); column && column != table.file_column) {
    if (std::ranges::count(table.header.cells, plain_heading(table.header[*column]),
                           plain_heading) > 1) {
      throw InputError("{}: has two columns headed \"{}\"; rename one", request.name(),
                       table.header[*column]);
    }
    return column;
  }
  std::vector<size_t> numbers;
  for (size_t column = 0; column < kColumnsSearched; ++column) {
    const bool used =
        std::ranges::any_of(table.rows, [&](const CsvRow& row) { return !row[column].empty(); });
    if (used && column != table.file_column && !is_index(table, column))
      numbers.push_back(column + 1);
  }
  if (numbers.size() > 1) {
    throw InputError(
        "{}: any of the columns {} could hold the labels; head the right one \"label\"",
        request.name(), fmt::join(numbers, ", "));
  }
  return numbers.empty() ? std::nullopt : std::optional(numbers[0] - 1);
}

std::string label_in(const CsvRow& row, size_t column, const DataRequest& request) {
  const std::string_view label = row[column];
  const std::string lower = lower_case(label);
  for (const std::string_view missing : {"", "-", "?", "na", "n/a", "#n/a", "nan", "null"}) {
    if (lower != missing) continue;
    throw InputError("{}: line {} has no label; give it one, or remove the line", request.name(),
                     row.line);
  }
  // Sorted as a name, such a value would quietly get some other number.
  if (!label_number(label) && label.find_first_not_of("0123456789.,+-") == std::string_view::npos &&
      request.options.class_names.empty()) {
    throw InputError(
        "{}: line {} has the label {}, which is no class number; correct it, or list "
        "the class names with --classes",
        request.name(), row.line, label);
  }
  return std::string(label);
}

}  // namespace

DataForm read_csv(const DataRequest& request) {
  const std::string text = read_text(request.path);
  const Dialect dialect = find_dialect(text, request);
  const Table table = read_table(text, dialect, request);
  const auto label_column = find_label_column(table, request);
  DataForm form;
  std::vector<std::string> files;
  for (const CsvRow& row : table.rows) {
    files.push_back(forward_slashes(row[table.file_column]));
    if (label_column) {
      form.labels.values.push_back(form.labels.intern(label_in(row, *label_column, request)));
    }
  }
  form.images = file_rows(dialect.root, std::move(files), request);
  return form;
}

}  // namespace nnfuzz
