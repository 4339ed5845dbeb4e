// Tables in JSON; see label_table.h.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/json_stream.h"
#include "base/syntax.h"
#include "base/text.h"
#include "data/label_table.h"

namespace nnfuzz {
namespace {

constexpr size_t kMostJsonKeys = 64;

std::string quoted_cell(std::string_view text) {
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c == '\n' ? ' ' : c);
  return cell + "\",";
}

std::string json_cell(const nlohmann::json& whole, size_t line, bool is_label,
                      const DataRequest& request) {
  // Label Studio lists several labels under "choices".
  const nlohmann::json& list = whole.contains("choices") ? whole["choices"] : whole;
  const nlohmann::json& value = list.is_array() && list.size() == 1 ? list[0] : list;
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "1" : "0";
  if (value.is_number()) return value.dump();
  if (value.is_array() && request.options.parts.tags) {
    std::string all;
    for (const nlohmann::json& one : value)
      all += (one.is_structured() ? "" : json_cell(one, line, false, request)) + ";";
    return all;
  }
  if (is_label && value.size() > 1) {
    throw InputError("{}: line {} has {} labels, and a classifier's image has one; correct it",
                     request.name(), line, value.size());
  }
  return {};
}

std::vector<nlohmann::json> json_lines(const std::string& text, const DataRequest& request) {
  std::vector<nlohmann::json> rows;
  for (const std::string& line : split(text, '\n')) {
    throw_if_interrupted();
    rows.push_back(trim(line).empty() ? nlohmann::json()
                                      : nlohmann::json::parse(line, nullptr, false));
    // What fails on its first line may be one value that is spread over several.
    if (rows.back().is_discarded() && rows.size() == line_at(text, text.find('{')) &&
        request.path.extension() != ".jsonl")
      require_json(text, request.name());
    if (rows.back().is_discarded()) require_json(line, request.name(), rows.size());
  }
  return rows;
}

}  // namespace

std::optional<std::string> json_as_csv(const std::string& text, const DataRequest& request) {
  if (!trim(text).starts_with('{') && !trim(text).starts_with('[')) {
    // This names the line that is in the way.
    if (request.path.extension() == ".jsonl" && text.find("\n{") != text.npos)
      json_lines(text, request);
    return std::nullopt;
  }
  std::vector<nlohmann::json> rows;  // null for an empty line
  nlohmann::json whole = parse_json(text).value_or(nlohmann::json());
  if (whole.is_array()) {
    for (nlohmann::json& row : whole) rows.push_back(std::move(row));
  } else if (whole.is_object() && !whole.empty() && has_image_extension(whole.begin().key())) {
    for (const auto& [file, label] : whole.items())
      rows.push_back({{"file", file}, {"label", json_cell(label, rows.size() + 1, true, request)}});
  } else if (whole.is_object() && trim(text).find('\n') != std::string_view::npos) {
    throw InputError(
        "{}: is JSON, but no list of images and labels; give one object for each image",
        request.name());
  } else if (trim(text).starts_with('{')) {
    rows = json_lines(text, request);
  } else {
    if (lower_case(request.path.extension().string()) == ".json")
      require_json(text, request.name());
    return std::nullopt;
  }

  CsvRow header;
  for (const nlohmann::json& row : rows) {
    if (!row.is_object()) continue;
    for (const auto& [key, value] : row.items()) {
      if (header.cells.size() < kMostJsonKeys && std::ranges::count(header.cells, key) == 0)
        header.cells.push_back(key);
    }
  }
  const auto labels = label_heading(header);
  std::string table;
  for (const std::string& key : header.cells) table += quoted_cell(key);
  for (size_t line = 1; line <= rows.size(); ++line) {
    const nlohmann::json& row = rows[line - 1];
    throw_if_interrupted();
    table += '\n';
    if (row.is_string()) table += quoted_cell(row.get<std::string>());
    for (size_t i = 0; row.is_object() && i < header.cells.size(); ++i) {
      const auto value = row.find(header.cells[i]);
      table +=
          value == row.end() ? "," : quoted_cell(json_cell(*value, line, i == labels, request));
    }
  }
  return table;
}

}  // namespace nnfuzz
