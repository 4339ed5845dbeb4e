// Class lists: one name a line, a numbered table, one line of names, JSON, YAML or Python.
#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/syntax.h"
#include "base/text.h"
#include "base/yaml.h"
#include "data/class_finder.h"
#include "data/labels.h"
#include "data/options.h"
#include "data/table.h"

namespace nnfuzz {
namespace {

using Names = std::vector<std::string>;
using Numbered = std::multimap<int32_t, std::string>;

// Numbers from 1 give the order too; whether labels count that way is for --label-offset to say.
Names in_order(const Numbered& numbered, const std::string& file) {
  Names names;
  int32_t expected = numbered.contains(0) ? 0 : 1;
  for (const auto& [number, name] : numbered) {
    if (number != expected) {
      throw InputError("{}: class {} is {}; number the classes from 0, each once", file,
                       std::min(number, expected),
                       number < expected ? "repeated or negative" : "missing");
    }
    names.push_back(name);
    ++expected;
  }
  return names;
}

// A name, or a code and a name as in Keras's imagenet_class_index.json.
std::string json_name(const Json& value) {
  if (value.is_array() && value.size() == 2) {
    return value[0].get<std::string>() + " " + value[1].get<std::string>();
  }
  return value.is_number_integer() ? value.dump() : value.get<std::string>();
}

constexpr std::array kListKeys = {"id2label",    "names",   "class_names",
                                  "label_names", "classes", "labels"};

Names json_names(const Json& whole, const std::string& file) try {
  const auto* list = std::ranges::find_if(kListKeys, [&](const char* key) {
    return whole.contains(key) && whole[key].is_structured();
  });
  const bool nested = list != kListKeys.end();
  const Json& json = nested ? whole[*list] : whole;
  Numbered numbered;
  for (const auto& [key, value] : json.items()) {
    if (json.is_object() && value.is_number_integer() && !(nested && label_number(key))) {
      numbered.emplace(value.get<int32_t>(), key);
    } else if (const auto number = label_number(key)) {
      numbered.emplace(*number, trim(json_name(value)));
    } else {
      throw InputError("{}: has the key {:?}, which is no class number; remove it", file, key);
    }
  }
  return in_order(numbered, file);
} catch (const nlohmann::json::exception&) {
  throw InputError("{}: holds no list of names or map of numbers to names; check it", file);
}

std::vector<CsvRow> rows_of(std::string_view text, char separator) {
  std::vector<CsvRow> rows;
  CsvReader reader(text, separator);
  while (auto row = reader.next()) {
    const std::string& first = row->cells[0];
    const bool remark = first == "#" || first.starts_with("# ") || first.starts_with("sep=") ||
                        first.starts_with("```");
    if (!remark) rows.push_back(std::move(*row));
  }
  return rows;
}

bool is_heading(const std::string& cell) {
  static const Names kHeadings = {"class",  "classes",    "name",        "names",   "label",
                                  "labels", "class name", "class names", "category"};
  return std::ranges::count(kHeadings, plain_name(cell)) != 0;
}

// The cell under a heading for names; with no such heading, all but the number.
std::string name_in(const CsvRow& row, size_t number_column, const CsvRow& header, char separator) {
  std::string name;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (i == number_column) continue;
    if (separator != ' ' && is_heading(std::string(header[i]))) return row.cells[i];
    if (!name.empty()) name += separator == ',' ? ", " : " ";
    name += row.cells[i];
  }
  return name;
}

// Rows with a number at one end, below any title and header.
std::optional<Numbered> numbered_rows(const std::vector<CsvRow>& rows, bool number_first,
                                      char separator) {
  Numbered numbered;
  CsvRow header;
  for (const CsvRow& row : rows) {
    const size_t column = number_first ? 0 : row.cells.size() - 1;
    if (const auto number = label_number(row[column]); number && row.cells.size() > 1) {
      numbered.emplace(*number, name_in(row, column, header, separator));
    } else if (numbered.empty()) {
      header = row;
    } else {
      return std::nullopt;
    }
  }
  // Names such as "50 km/h" or "Boeing 737" hold numbers too, but do not count from 0 or 1.
  const bool counts = numbered.size() >= 2 && 2 * numbered.size() >= rows.size() &&
                      numbered.begin()->first <= 1 &&
                      std::cmp_less(numbered.rbegin()->first, 2 * numbered.size());
  return counts ? std::optional(numbered) : std::nullopt;
}

Names text_names(std::string_view text, const std::string& file) {
  for (const char separator : {'\t', ';', ',', '|', ':', ' '}) {
    const std::vector<CsvRow> rows = rows_of(text, separator);
    if (rows.size() == 1 && rows[0].cells.size() > 1 && separator != ' ') return rows[0].cells;
    for (const bool number_first : {true, false}) {
      // "type 1" and "type 2" are names.
      if (!number_first && separator == ' ') continue;
      if (const auto numbered = numbered_rows(rows, number_first, separator)) {
        return in_order(*numbered, file);
      }
    }
  }
  Names names;
  // Text holds no zero bytes, so each line is one cell.
  for (const CsvRow& row : rows_of(text, '\0')) {
    if (row.cells[0].find('\n') != std::string::npos) row.require_whole(file);
    const std::string name = row.cells[0].substr(0, row.cells[0].find_last_not_of(",;") + 1);
    if (!name.empty()) names.push_back(name);
  }
  if (!names.empty() && is_heading(names[0])) names.erase(names.begin());
  return names;
}

// The list or dict of `names = [...]`, as YAML reads it; empty if the text is no such thing.
std::string python_literal(std::string_view text) {
  while (text.starts_with('#') && text.find('\n') != text.npos)
    text = trim(text.substr(text.find('\n')));
  const size_t sign = text.find('=');
  if (sign < text.find_first_of("[({'\"\n")) text = trim(text.substr(sign + 1));
  if (text.starts_with('(') && text.ends_with(')') && text.find_first_of("'\"") != text.npos)
    return fmt::format("[{}]", text.substr(1, text.size() - 2));
  const bool whole = (text.starts_with('[') && text.ends_with(']')) || text.starts_with('{');
  return whole ? std::string(text) : "";
}

bool is_yaml(const std::string& text, const std::string& extension) {
  const std::string lines = "\n" + text;
  return extension == ".yaml" || extension == ".yml" || text.starts_with("- ") ||
         lines.find("\nnames:") != lines.npos;
}

// Empty for plain text.
std::optional<Json> structured(const std::string& text, const std::filesystem::path& path) {
  if (Json json = Json::parse(text, nullptr, false); json.is_structured()) return json;
  const std::string extension = lower_case(path.extension().string());
  const std::string literal = python_literal(trim(text));
  if (!literal.empty() || is_yaml(text, extension)) {
    if (auto json = parse_yaml(literal.empty() ? text : literal); json && json->is_structured())
      return json;
  }
  const bool yaml = extension == ".yaml" || extension == ".yml";
  if (!yaml && extension != ".json" && !literal.starts_with('{')) return std::nullopt;
  if (yaml) parse_yaml_file(text, path.string());
  if (!yaml) require_json(text, path.string());
  throw InputError("{}: holds no list of names; list one name a line", path.string());
}

}  // namespace

std::vector<std::string> DataOptions::all_class_names() const {
  std::vector<std::string> names = class_names;
  while (!added_classes.empty() && std::ssize(names) < classes)
    names.push_back(std::to_string(names.size()));
  names.insert(names.end(), added_classes.begin(), added_classes.end());
  return names;
}

std::vector<std::string> read_class_names(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  const std::optional<Json> json = structured(text, path);
  Names names = json ? json_names(*json, path.string()) : text_names(text, path.string());
  if (names.empty()) throw InputError("{}: is empty; list one class name a line", path.string());
  return names;
}

}  // namespace nnfuzz
