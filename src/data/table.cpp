#include "data/table.h"

#include <algorithm>
#include <array>

#include "base/interrupt.h"
#include "base/syntax.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

// Spreadsheets and web pages leave no-break spaces around values.
std::string trim_cell(std::string_view cell) {
  constexpr std::string_view kNoBreak = "\xc2\xa0";
  cell = trim(cell);
  while (cell.starts_with(kNoBreak)) cell = trim(cell.substr(kNoBreak.size()));
  while (cell.ends_with(kNoBreak)) cell = trim(cell.substr(0, cell.size() - kNoBreak.size()));
  return std::string(cell);
}

// The place of the quote that closes the one at the start of `text`; a doubled quote does not.
size_t closing_quote(std::string_view text) {
  size_t at = text.find('"', 1);
  while (at != std::string_view::npos && text.substr(at).starts_with("\"\"")) {
    at = text.find('"', at + 2);
  }
  return at;
}

}  // namespace

void CsvRow::require_whole(const std::string& file) const {
  if (torn) refuse_syntax(file, line, "CSV", "a quote is not closed");
}

std::string CsvReader::next_cell(bool& torn) {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  std::string cell;
  const bool quoted = rest_.starts_with('"');
  const size_t close = quoted ? closing_quote(rest_) : std::string_view::npos;
  if (close != std::string_view::npos) {
    for (size_t i = 1; i < close; i += rest_[i] == '"' ? 2 : 1) cell += rest_[i];
    line_ += std::ranges::count(cell, '\n');
    rest_.remove_prefix(close + 1);
  }
  const std::array<char, 2> stops = {separator_, '\n'};
  const size_t end = std::min(rest_.find_first_of(stops.data(), 0, stops.size()), rest_.size());
  const bool runs_on = cell.find('\n') != cell.npos && !trim(rest_.substr(0, end)).empty();
  torn = torn || runs_on || (quoted && close == std::string_view::npos);
  cell += rest_.substr(0, end);
  rest_.remove_prefix(end);
  return trim_cell(cell);
}

std::optional<CsvRow> CsvReader::next() {
  while (!rest_.empty()) {
    throw_if_interrupted();
    CsvRow row{line_};
    for (bool more = true; more;) {
      row.cells.push_back(next_cell(row.torn));
      more = rest_.starts_with(separator_);
      if (!rest_.empty()) rest_.remove_prefix(1);
    }
    ++line_;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) return row;
  }
  return std::nullopt;
}

std::string csv_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace nnfuzz
