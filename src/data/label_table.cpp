#include "data/label_table.h"

#include <fmt/ranges.h>
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "data/class_finder.h"
#include "data/name_match.h"

namespace nnfuzz {
namespace {

constexpr size_t kLabelColumnsSearched = 64;

std::optional<bool> flag_in(std::string_view cell) {
  const std::string text = lower_case(cell);
  if (text == "true" || label_number(text) == 1) return true;
  if (text == "false" || label_number(text) == 0) return false;
  return std::nullopt;
}

// Row numbers: headed as such, or counting up to the left of the files.
bool is_index(const LabelTable& table, size_t column) {
  const std::string heading = plain_heading(table.header[column]);
  if (is_index_heading(heading)) return true;
  if (column > table.file_column) return false;
  if (!table.header.cells.empty()) return heading.empty();
  const auto first = label_number(table.rows[0][column]);
  if (table.rows[0].cells.size() <= 2 || (first != 0 && first != 1)) return false;
  for (size_t i = 0; i < table.rows.size(); ++i) {
    if (label_number(table.rows[i][column]) != *first + static_cast<int64_t>(i)) return false;
  }
  return true;
}

// Every column but the files' and the rows' numbers is headed by a class, and holds 0 or 1.
// Other columns may stand beside them, if those are as many as the model's classes.
std::vector<size_t> one_hot_columns(const LabelTable& table, int classes) {
  std::vector<size_t> columns;
  bool others = false;
  for (size_t column = 0; column < table.header.cells.size(); ++column) {
    if (column == table.file_column || is_index(table, column)) continue;
    const auto is_flag = [&](const CsvRow& row) { return flag_in(row[column]).has_value(); };
    // One spoilt cell is an error of its line, and not another kind of table.
    if (2 * std::ranges::count_if(table.rows, is_flag) > std::ssize(table.rows)) {
      columns.push_back(column);
    } else {
      others = true;
    }
  }
  if (others && (label_heading(table.header) || classes < 3 || std::ssize(columns) != classes))
    return {};
  return columns.size() > 1 ? columns : std::vector<size_t>{};
}

// The columns' order is that of the classes, unless those are named.
StoredLabels one_hot_labels(const LabelTable& table, const std::vector<size_t>& columns,
                            const DataRequest& request) {
  StoredLabels labels;
  for (const size_t column : columns) labels.class_names.emplace_back(table.header[column]);
  const ClassFinder finder(request.options.class_names);
  const auto is_known = [&](const std::string& name) { return !finder.find(name).empty(); };
  const bool by_name = std::ranges::any_of(labels.class_names, is_known) ||
                       (request.options.names_are_hints &&
                        !match_names(labels.class_names, true, request.options).classes.empty());
  if (!by_name && !request.options.class_names.empty())
    request.console.warn(
        fmt::format("{}: none of its headings, such as {:?}, is a class of the model, so the "
                    "columns go by their order; if that is wrong, rename them",
                    request.name(), labels.class_names[0]));
  for (const CsvRow& row : table.rows) {
    std::vector<int32_t> set;
    for (int32_t i = 0; i < std::ssize(columns); ++i) {
      const auto flag = flag_in(row[columns[i]]);
      if (!flag)
        throw InputError("{}: line {} has {:?} under {:?}, not 0 or 1; correct it", request.name(),
                         row.line, row[columns[i]], labels.class_names[i]);
      if (*flag) set.push_back(i);
    }
    const bool sets = request.options.parts.tags;
    if (set.size() != 1 && !sets) {
      throw InputError(
          "{}: line {} marks {}, and a classifier's image has one; correct it, or remove the line",
          request.name(), row.line, counted(set.size(), "class"));
    }
    for (const int32_t i : set)
      labels.values.push_back(by_name ? labels.intern(labels.class_names[i], row.line) : i);
    if (sets) labels.set_ends.push_back(labels.values.size());
  }
  return labels;
}

// Tiny ImageNet's: a file, a class's code and a box, with no header.
bool has_boxes(const LabelTable& table) {
  return table.header.cells.empty() && table.file_column == 0 &&
         std::ranges::all_of(table.rows, [](const CsvRow& row) {
           return row.cells.size() == 6 && !label_number(row[1]) &&
                  std::all_of(row.cells.begin() + 2, row.cells.end(), [](const std::string& cell) {
                    return label_number(cell).has_value();
                  });
         });
}

std::optional<size_t> find_label_column(const LabelTable& table, bool headed,
                                        const DataRequest& request) {
  if (const auto column = label_heading(table.header); column && column != table.file_column) {
    if (std::ranges::count(table.header.cells, plain_heading(table.header[*column]),
                           plain_heading) > 1) {
      throw InputError("{}: has two columns headed \"{}\"; rename one", request.name(),
                       table.header[*column]);
    }
    return column;
  }
  if (headed) return std::nullopt;
  if (has_boxes(table)) return 1;
  std::vector<size_t> numbers;
  for (size_t column = 0; column < kLabelColumnsSearched; ++column) {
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
  if (label.starts_with('#') && (label.ends_with('!') || label.ends_with('?'))) {
    throw InputError(
        "{}: line {} has a spreadsheet's error, {}, for its label; correct it, or remove the line",
        request.name(), row.line, label);
  }
  // Sorted as a name, such a value would quietly get some other number.
  if (!label_number(label) && label.find_first_not_of("0123456789.,+-") == std::string_view::npos &&
      request.options.class_names.empty()) {
    throw InputError(
        "{}: line {} has the label {}, which is no class number; correct it, or list the class "
        "names with --classes",
        request.name(), row.line, label);
  }
  return std::string(label);
}

// A cell lists its labels, as "cat;dog", "cat dog" or "['cat', 'dog']" do, or flags each class.
void add_sets(const LabelTable& table, size_t column, const DataRequest& request,
              StoredLabels& labels) {
  const ClassFinder finder(request.options.class_names);
  const bool marked = std::ranges::any_of(table.rows, [&](const CsvRow& row) {
    return row[column].find_first_of(",;|") != std::string_view::npos;
  });
  for (const CsvRow& row : table.rows) {
    std::string cell(row[column]);
    const bool spaced = !marked && finder.find(cell).empty();
    std::erase_if(cell, [listed = cell.starts_with('[') || cell.starts_with('(')](char c) {
      return listed && std::string_view("[]()'\"").find(c) != std::string_view::npos;
    });
    std::ranges::replace_if(
        cell, [&](char c) { return c == ',' || c == '|' || (c == ' ' && spaced); }, ';');
    std::vector<std::string> names;
    for (const std::string& name : split(cell, ';')) {
      if (!trim(name).empty()) names.emplace_back(trim(name));
    }
    const bool flags = names.size() > 2 && std::cmp_equal(names.size(), request.options.classes) &&
                       std::ranges::all_of(names, [](const std::string& name) {
                         return flag_in(name).has_value();
                       });
    for (size_t i = 0; i < names.size(); ++i) {
      if (!flags || flag_in(names[i]) == true)
        labels.values.push_back(labels.intern(flags ? std::to_string(i) : names[i], row.line));
    }
    labels.set_ends.push_back(labels.values.size());
  }
}

}  // namespace

std::string plain_heading(std::string_view heading) {
  std::string plain = lower_case(heading);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '#'; });
  return plain;
}

std::optional<size_t> label_heading(const CsvRow& header) {
  for (const std::string_view word :
       {"label", "labels", "labelid", "classid", "classindex", "classidx", "class", "target", "y",
        "truelabel", "groundtruth", "labelname", "classname", "category", "categoryid",
        "categoryname", "classlabel", "choice"}) {
    const auto found = std::ranges::find(header.cells, word, plain_heading);
    if (found != header.cells.end() && header.cells.size() > 1) return found - header.cells.begin();
  }
  return std::nullopt;
}

bool is_index_heading(std::string_view heading) {
  const std::string plain = plain_heading(heading);
  return plain == "index" || plain == "id" || plain == "row" || plain.starts_with("unnamed");
}

StoredLabels labels_of(const LabelTable& table, bool headed, const DataRequest& request) {
  const auto named = label_heading(table.header);
  // A class may be called "y" or "target".
  if (const auto columns = one_hot_columns(table, request.options.classes);
      !columns.empty() && (!named || !plain_heading(table.header[*named]).starts_with("label")) &&
      (!named || columns.size() > 3))
    return one_hot_labels(table, columns, request);
  StoredLabels labels;
  const auto column = find_label_column(table, headed, request);
  if (!column) return labels;
  const std::string heading = plain_heading(table.header[*column]);
  labels.numbers_are_indices = request.path.filename() == kExportIndex ||
                               heading.ends_with("index") || heading.ends_with("idx");
  if (request.options.parts.tags) {
    add_sets(table, *column, request, labels);
    if (labels.values.empty())
      request.console.warn(fmt::format("{}: gives no image any label; check its column {}",
                                       request.name(), *column + 1));
    return labels;
  }
  for (const CsvRow& row : table.rows)
    labels.values.push_back(labels.intern(label_in(row, *column, request), row.line));
  return labels;
}

}  // namespace nnfuzz
