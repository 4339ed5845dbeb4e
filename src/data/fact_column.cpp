#include "data/fact_column.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "base/text.h"
#include "data/class_finder.h"

namespace nnfuzz {
namespace {

constexpr size_t kLongestValue = 48;  // of a number or a timestamp, in bytes

// One text, with the rows that have it.
struct DistinctCell {
  std::string text;
  std::vector<size_t> rows;
};
using Cells = std::vector<DistinctCell>;
// By cell; NaN where a cell is not of the kind.
using CellValues = std::vector<double>;

Cells distinct_cells(std::span<const std::string_view> cells) {
  constexpr std::string_view kMissing[] = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null"};
  Cells all;
  std::map<std::string_view, size_t> places;
  for (size_t row = 0; row < cells.size(); ++row) {
    if (std::ranges::count(kMissing, lower_case(cells[row])) > 0) continue;
    const auto [place, is_new] = places.try_emplace(cells[row], all.size());
    if (is_new) all.push_back({std::string(cells[row])});
    all[place->second].rows.push_back(row);
  }
  return all;
}

// In lower case, with plain spaces; empty if it is too long to be a value.
std::string plain_value(const std::string& text) {
  return text.size() > kLongestValue
             ? ""
             : replace_all(lower_case(text), {{"\u00a0", " "}, {"\u202f", " "}, {"\u2212", "-"}});
}

// Empty as soon as over a twentieth of the rows have no value.
CellValues nearly_all(const Cells& cells, const auto& value_of) {
  size_t rows = 0;
  for (const DistinctCell& cell : cells) rows += cell.rows.size();
  CellValues values;
  size_t failed = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    failed += std::isnan(values.emplace_back(value_of(i))) ? cells[i].rows.size() : 0;
    if (20 * failed > rows) return {};
  }
  return values;
}

// Whether the mark parts thousands in these numbers, and so is no decimal mark. Where every number
// has it just once, as 1.250 does, their order is the same either way.
bool parts_thousands(char mark, const std::vector<std::string>& numbers) {
  const char other = mark == '.' ? ',' : '.';
  const std::regex grouped(fmt::format(R"(-?[1-9]\d{{0,2}}([{}]\d{{3}})+([{}]\d*)?)", mark, other));
  bool is_shown = false;
  for (const std::string& number : numbers) {
    const auto marks = std::ranges::count(number, mark);
    if (marks > 0 && !std::regex_match(number, grouped)) return false;
    is_shown = is_shown || (!number.empty() && (marks != 1 || number.find(other) != number.npos));
  }
  return is_shown;
}

std::optional<FactColumn> as_numbers(const Cells& cells, size_t rows) {
  static const std::regex pattern(R"(\+?(-?[.,]?\d(?:[\d.,]|[ ']\d{3})*(?:e[-+]?\d+)?)(\D*))");
  std::vector<std::string> numbers(cells.size());
  std::map<std::string, std::vector<size_t>> by_unit;
  const auto split_off_unit = [&](size_t i) {
    const std::string text = plain_value(cells[i].text);
    std::smatch parts;
    if (!std::regex_match(text, parts, pattern)) return NAN;
    numbers[i] = replace_all(parts.str(1), {{" ", ""}, {"'", ""}});
    by_unit[std::string(trim(parts.str(2)))].push_back(i);
    return 0.0F;
  };
  if (nearly_all(cells, split_off_unit).empty()) return {};
  const std::vector<size_t>& usual = std::ranges::max_element(by_unit, {}, [](const auto& one) {
                                       return one.second.size();
                                     })->second;
  const char* point = parts_thousands('.', numbers) ? "" : ".";
  const char* comma = parts_thousands(',', numbers) ? "" : ".";
  const CellValues values = nearly_all(cells, [&](size_t i) {
    const auto value = to_number<double>(replace_all(numbers[i], {{".", point}, {",", comma}}));
    return value && std::ranges::binary_search(usual, i) ? *value : NAN;
  });
  if (values.empty()) return {};
  const std::string& example = cells[usual[0]].text;
  FactColumn column{.values = CellValues(rows, NAN),
                    .unit = example.substr(example.find_last_of("0123456789") + 1)};
  for (size_t i = 0; i < cells.size(); ++i) {
    for (const size_t row : cells[i].rows) column.values[row] = values[i];
  }
  return column;
}

// Cells with one key are one value, which goes by the first of their texts.
template <typename Key>
FactColumn ranked(FactKind kind, const Cells& cells, size_t rows,
                  const std::multimap<Key, size_t>& by_key) {
  FactColumn column{.kind = kind, .values = CellValues(rows, NAN)};
  const Key* last = nullptr;
  for (const auto& [key, i] : by_key) {
    if (last == nullptr || *last != key) column.texts.push_back(cells[i].text);
    last = &key;
    for (const size_t row : cells[i].rows)
      column.values[row] = static_cast<double>(column.texts.size() - 1);
  }
  return column;
}

FactColumn in_order(FactKind kind, const Cells& cells, size_t rows, const CellValues& values) {
  std::multimap<double, size_t> by_value;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) by_value.emplace(values[i], i);
  }
  return ranked(kind, cells, rows, by_value);
}

FactColumn as_texts(const Cells& cells, size_t rows) {
  std::multimap<std::string, size_t> by_name;
  for (size_t i = 0; i < cells.size(); ++i) by_name.emplace(folded(cells[i].text), i);
  FactColumn column = ranked(FactKind::kText, cells, rows, by_name);
  if (2 * column.texts.size() > rows)
    column.doubt = "most images have a text of their own in it, which is no number, date or time";
  return column;
}

// Cuts any time of day off the cell's end, and gives its minute by the local clock; or else NaN.
double take_time(DistinctCell& cell) {
  static const std::regex pattern(
      R"((?:^|,? +|t)(\d\d?):(\d\d)(?::\d\d(?:[.,]\d+)?)? *(?:([ap])\.?m\.?)? *(?:z|utc)?(?:[-+]\d\d:?\d*)?$)");
  const std::string text = plain_value(cell.text);
  std::smatch parts;
  if (!std::regex_search(text, parts, pattern)) return NAN;
  const int hour = std::stoi(parts[1]);
  cell.text.resize(parts.position());
  return 60 * (parts[3].matched ? hour % 12 + (parts[3] == "p" ? 12 : 0) : hour) +
         std::stoi(parts[2]);
}

// The orders in which the most cells are dates. There are two if no day is above 12.
std::vector<FactColumn> date_readings(const Cells& cells, size_t rows) {
  constexpr const char* kFormats[] = {"%E4Y %m %d", "%E4Y %m",  "%d %m %E4Y", "%m %d %E4Y",
                                      "%d %m %y",   "%m %d %y", "%d %b %E4Y", "%d %b %y",
                                      "%b %d %E4Y", "%b %E4Y"};
  std::vector<FactColumn> best;
  size_t fewest_unread = rows;
  for (const char* format : kFormats) {
    const CellValues days = nearly_all(cells, [&](size_t i) {
      const std::string text = replace_all(
          plain_value(cells[i].text), {{"-", " "}, {"/", " "}, {".", " "}, {":", " "}, {",", " "}});
      absl::Time day;
      return text.find(' ') != text.npos && absl::ParseTime(format, text, &day, nullptr)
                 ? absl::ToUDate(day)
                 : NAN;
    });
    FactColumn column = in_order(FactKind::kDate, cells, rows, days);
    const size_t unread =
        std::ranges::count_if(column.values, [](double day) { return std::isnan(day); });
    if (unread < fewest_unread) best.clear();
    fewest_unread = std::min(fewest_unread, unread);
    if (!days.empty() && unread == fewest_unread && (best.empty() || best[0].texts != column.texts))
      best.push_back(std::move(column));
  }
  return best;
}

// Empty unless the cells have dates, times of day, or both.
std::vector<FactColumn> as_moments(const Cells& cells, size_t rows) {
  Cells dates = cells;
  CellValues minutes;
  Cells times;
  for (DistinctCell& cell : dates) {
    const double minute = minutes.emplace_back(take_time(cell));
    times.push_back(
        {fmt::format("{:02}:{:02}", std::floor(minute / 60), std::fmod(minute, 60)), cell.rows});
  }
  std::vector<FactColumn> all = date_readings(dates, rows);
  if (all.size() > 1) {
    all = {as_texts(dates, rows)};
    all[0].doubt = "its days cannot be told from its months; write its dates as 2026-03-01";
  }
  const CellValues timed = nearly_all(
      dates, [&](size_t i) { return all.empty() && !dates[i].text.empty() ? NAN : minutes[i]; });
  if (!timed.empty()) all.push_back(in_order(FactKind::kTime, times, rows, timed));
  return all;
}

}  // namespace

const char* FactColumn::kind_name() const {
  constexpr const char* kNames[] = {"numbers", "dates", "times", "text"};
  return kNames[static_cast<size_t>(kind)];
}

std::vector<FactColumn> read_fact_column(const std::string& name,
                                         std::span<const std::string_view> cells) {
  const Cells distinct = distinct_cells(cells);
  std::vector<FactColumn> all;
  if (std::optional<FactColumn> numbers = as_numbers(distinct, cells.size()))
    all.push_back(std::move(*numbers));
  if (all.empty()) all = as_moments(distinct, cells.size());
  if (all.empty()) all.push_back(as_texts(distinct, cells.size()));
  all[0].name = name;
  if (all.size() > 1) all[1].name = "time of day in " + name;
  return all;
}

}  // namespace nnfuzz
