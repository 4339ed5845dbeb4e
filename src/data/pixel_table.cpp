// Tables with a column for each pixel, as Kaggle's MNIST has; see label_table.h.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "data/label_table.h"

namespace nnfuzz {
namespace {

constexpr size_t kFewestPixels = 64;

// FER-2013 has all of an image in one cell.
bool is_packed(const std::string& cell) {
  return std::cmp_greater_equal(std::ranges::count(cell, ' ') + 1, kFewestPixels) &&
         cell.find_first_not_of("0123456789. ") == cell.npos;
}

bool is_pixel_row(const CsvRow& row) {
  if (row.cells.size() > 1 && std::ranges::any_of(row.cells, is_packed)) return true;
  size_t numbers = 0;
  size_t counting = 0;  // as headings do that are numbers
  for (size_t i = 0; i < row.cells.size(); ++i) {
    const auto value = to_number<float>(row[i]);
    numbers += value ? 1 : 0;
    counting += i > 0 && value && to_number<float>(row[i - 1]) == *value - 1 ? 1 : 0;
  }
  return numbers >= kFewestPixels && numbers + 1 >= row.cells.size() && counting + 3 < numbers &&
         !has_image_extension(row[0]);
}

bool is_image_size(size_t count, const DataOptions& options) {
  const auto side = static_cast<size_t>(std::sqrt(count));
  return side * side == count || std::cmp_equal(count, options.shape.height * options.shape.width);
}

struct PixelColumns {
  std::vector<size_t> pixels;
  std::optional<size_t> label;
};

// With no header, the labels are at the end whose values could be labels.
size_t label_end(CsvReader reader, CsvRow row, const DataRequest& request) {
  const size_t last = row.cells.size() - 1;
  std::map<size_t, std::set<std::string>> values;
  for (int i = 0; i < 1000; ++i) {
    for (const size_t end : {size_t{0}, last}) values[end].emplace(row[end]);
    auto next = reader.next();
    if (!next) break;
    row = std::move(*next);
  }
  const int classes = request.options.classes > 0 ? request.options.classes : 100;
  const auto plausible = [&](size_t end) {
    return values[end] != std::set<std::string>{"0"} &&
           std::ranges::all_of(values[end], [&](const std::string& cell) {
             return !to_number<float>(cell) || label_number(cell).value_or(INT32_MAX) <= classes;
           });
  };
  if (plausible(0) != plausible(last)) return plausible(0) ? 0 : last;
  throw InputError(
      "{}: its first or its last column could hold the labels; add a header, with \"label\" over "
      "the right one",
      request.name());
}

PixelColumns find_pixel_columns(const CsvReader& reader, const CsvRow& header, const CsvRow& first,
                                const DataRequest& request) {
  PixelColumns columns{.label = label_heading(header)};
  if (const auto packed = std::ranges::find_if(first.cells, is_packed);
      packed != first.cells.end()) {
    columns.pixels = {static_cast<size_t>(packed - first.cells.begin())};
    if (!columns.label && columns.pixels[0] == 1 && !is_index_heading(header[0])) columns.label = 0;
    return columns;
  }
  const bool headed = header.cells.size() == first.cells.size();
  for (size_t i = 0; i < first.cells.size(); ++i) {
    if (i != columns.label && !(headed && (header[i].empty() || is_index_heading(header[i]))))
      columns.pixels.push_back(i);
  }
  if (!columns.label && is_image_size(columns.pixels.size() - 1, request.options)) {
    columns.label =
        label_end(reader, first, request) == 0 ? columns.pixels.front() : columns.pixels.back();
    std::erase(columns.pixels, *columns.label);
  }
  return columns;
}

// Where a table's rows of pixels start.
struct PixelStart {
  CsvReader reader;  // after the first
  CsvRow header;
  CsvRow first;
};

std::optional<PixelStart> find_pixel_start(std::string_view text) {
  for (const char separator : {',', ';', '\t', ' '}) {
    CsvReader reader(text, separator);
    CsvRow header;
    for (int tried = 0; tried < 8; ++tried) {
      const auto row = reader.next();
      if (!row) break;
      if (is_pixel_row(*row)) return PixelStart{reader, header, *row};
      if (row->cells.size() >= header.cells.size()) header = *row;
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_pixel_table(std::string_view text) { return find_pixel_start(text).has_value(); }

PixelTable read_pixel_table(std::string_view text, const DataRequest& request) {
  auto [reader, header, first] = find_pixel_start(text).value();
  const PixelColumns columns = find_pixel_columns(reader, header, first, request);
  LabelTable labels{.header = {0, {"", "label"}}};
  std::string bytes;
  size_t width = 0;
  for (std::optional<CsvRow> row = first; row; row = reader.next()) {
    if (row->cells == header.cells || row->cells[0].starts_with('#')) continue;
    std::vector<std::string> cells;
    cells.reserve(columns.pixels.size());
    for (const size_t column : columns.pixels) cells.emplace_back((*row)[column]);
    if (cells.size() == 1) cells = split(cells[0], ' ');
    if (width == 0) width = cells.size();
    if (cells.size() != width ||
        row->cells.size() > std::max(first.cells.size(), header.cells.size()))
      throw InputError("{}: line {} does not have the {} pixels of line {}; correct it",
                       request.name(), row->line, width, first.line);
    for (const std::string& cell : cells) {
      const auto value = to_number<float>(cell);
      if (!value)
        throw InputError("{}: line {} has {:?} for a pixel; correct it, or remove the line",
                         request.name(), row->line, cell);
      bytes.append(reinterpret_cast<const char*>(&*value), sizeof(float));
    }
    labels.rows.push_back(
        {row->line, {"", columns.label ? std::string((*row)[*columns.label]) : ""}});
  }
  return {{request.name(),
           {ArrayType::kFloat, sizeof(float)},
           {labels.rows.size(), width},
           in_memory(request.name(), std::move(bytes))},
          columns.label ? labels_of(labels, true, request) : StoredLabels{}};
}

}  // namespace nnfuzz
