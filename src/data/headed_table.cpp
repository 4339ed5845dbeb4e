// See label_table.h.
#include <algorithm>

#include "base/error.h"
#include "data/label_table.h"

namespace nnfuzz {
namespace {

// Past the last column if there is none.
size_t column_under(const CsvRow& header, const Headings& headings) {
  for (const std::string_view heading : headings) {
    const auto found = std::ranges::find(header.cells, heading, plain_heading);
    if (found != header.cells.end()) return found - header.cells.begin();
  }
  return SIZE_MAX;
}

}  // namespace

std::optional<HeadedTable> HeadedTable::find(std::string_view text,
                                             const std::vector<Headings>& wanted,
                                             const std::vector<Headings>& optional) {
  constexpr int kMostTitles = 16;
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvReader reader(text, separator);
    for (int title = 0; title < kMostTitles; ++title) {
      const std::optional<CsvRow> row = reader.next();
      if (!row) break;
      HeadedTable table(reader, *row);
      for (const Headings& one : wanted) table.columns_.push_back(column_under(*row, one));
      if (std::ranges::count(table.columns_, SIZE_MAX) > 0) continue;
      for (const Headings& one : optional) table.columns_.push_back(column_under(*row, one));
      return table;
    }
  }
  return std::nullopt;
}

void HeadedTable::for_each_row(const std::string& file,
                               const std::function<void(const CsvRow&)>& take) const {
  for (const size_t column : columns_) {
    if (std::ranges::count(header_.cells, header_[column]) > 1 && column != SIZE_MAX)
      throw InputError("{}: has two columns headed {:?}; rename one", file, header_[column]);
  }
  CsvReader reader = reader_;
  while (const std::optional<CsvRow> row = reader.next()) {
    row->require_whole(file);
    if (row->cells == header_.cells || row->cells[0].starts_with("# ")) continue;
    if (row->cells.size() > header_.cells.size())
      throw InputError(
          "{}: line {} has {} cells under {} headings; put quotes around a cell that "
          "holds the separator",
          file, row->line, row->cells.size(), header_.cells.size());
    CsvRow chosen{row->line};
    for (const size_t column : columns_) chosen.cells.emplace_back((*row)[column]);
    take(chosen);
  }
}

std::vector<CsvRow> HeadedTable::rows(const std::string& file) const {
  std::vector<CsvRow> rows;
  for_each_row(file, [&](const CsvRow& row) { rows.push_back(row); });
  return rows;
}

}  // namespace nnfuzz
