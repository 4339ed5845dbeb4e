// Delimited text, as spreadsheets write it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nnfuzz {

struct CsvRow {
  size_t line = 0;                 // counted from 1
  std::vector<std::string> cells;  // unquoted and trimmed, with no empty ones at the end
  bool torn = false;               // a quote opens a cell, and does not close it

  // Throws an InputError for a torn row, which may have swallowed those after it.
  void require_whole(const std::string& file) const;

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

// Hands out the rows that are not empty. With a space for separator, several count as one.
class CsvReader {
 public:
  CsvReader(std::string_view text, char separator, size_t first_line = 1)
      : rest_(text), separator_(separator), line_(first_line) {}
  std::optional<CsvRow> next();

 private:
  std::string next_cell(bool& torn);

  std::string_view rest_;
  char separator_;
  size_t line_;
};

// `text` as a cell of a comma-separated file, which no spreadsheet will run as a formula.
std::string csv_cell(std::string_view text);

}  // namespace nnfuzz
