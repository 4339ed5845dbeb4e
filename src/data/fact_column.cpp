#include "data/fact_column.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "base/console.h"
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
  constexpr std::string_view kMissing[] = {"",     "-",    "?",   "na", "n/a",     "#n/a",   "nan",
                                           "null", "none", "nat", "--", "#div/0!", "#value!"};
  Cells all;
  std::map<std::string_view, size_t> places;
  for (size_t row = 0; row < cells.size(); ++row) {
    if (std::ranges::count(kMissing, lower_case(cells[row])) > 0) continue;
    const auto [place, is_new] = places.try_emplace(cells[row], all.size());
    if (is_new) all.push_back({replace_all(cells[row], {{"\u00a0", " "}, {"\u202f", " "}})});
    all[place->second].rows.push_back(row);
  }
  return all;
}

// In lower case, with plain signs; empty if it is too long to be a value.
std::string plain_value(const std::string& text) {
  return text.size() > kLongestValue
             ? ""
             : replace_all(lower_case(text), {{"\u2212", "-"}, {"\u2019", "'"}});
}

size_t count_rows_of(const Cells& cells, const auto& counts) {
  size_t rows = 0;
  for (size_t i = 0; i < cells.size(); ++i) rows += counts(i) ? cells[i].rows.size() : 0;
  return rows;
}

size_t filled_rows(const Cells& cells) {
  return count_rows_of(cells, [](size_t) { return true; });
}

// Empty as soon as over a twentieth of the rows have no value.
CellValues nearly_all(const Cells& cells, const auto& value_of) {
  const size_t rows = filled_rows(cells);
  CellValues values;
  size_t failed = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    failed += std::isnan(values.emplace_back(value_of(i))) ? cells[i].rows.size() : 0;
    if (20 * failed > rows) return {};
  }
  return values;
}

// How a column writes numbers with a point, or with a comma.
struct MarkUse {
  bool separates_thousands = false;
  std::string unclear;  // a number that could be read either way, if nothing settles it
};

// `numbers` is empty for a cell that has none.
MarkUse use_of(char mark, const Cells& cells, const std::vector<std::string>& numbers) {
  const char other = mark == '.' ? ',' : '.';
  const std::regex grouped(fmt::format(R"(-?[1-9]\d{{0,2}}([{}]\d{{3}})+([{}]\d*)?)", mark, other));
  static const std::regex hundreds(R"(-?[1-9]\d\d([.,]\d*)?)");
  const auto has_mark = [&](size_t i) { return numbers[i].find(mark) != std::string::npos; };
  const size_t marked = count_rows_of(cells, has_mark);
  const size_t decimal = count_rows_of(
      cells, [&](size_t i) { return has_mark(i) && !std::regex_match(numbers[i], grouped); });
  if (marked == 0 || 20 * decimal > marked) return {};
  MarkUse use;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const std::string& number = numbers[i];
    if (has_mark(i) ? std::ranges::count(number, mark) > 1 || number.find(other) != number.npos
                    : std::regex_match(number, hundreds))
      return {true};
    if (has_mark(i) && use.unclear.empty()) use.unclear = number;
  }
  // A point is usually a decimal one, and a comma before three digits usually is not.
  return mark == ',' && decimal == 0 ? MarkUse{true, use.unclear} : MarkUse();
}

// A column's cells as numbers with its commonest unit.
struct NumberCells {
  std::vector<std::string> numbers;  // empty for a cell that is no such number
  std::string unit;

  explicit NumberCells(const Cells& cells) : numbers(cells.size()) {
    static const std::regex pattern(
        R"(((?:\$|€|£) ?)?\+?(-?[.,]?\d(?:[\d.,]|[ ']\d{3})*(?:e[-+]?\d+)?)(\D*|\D*m[23]))");
    std::vector<std::string> units(cells.size());
    std::map<std::string, std::pair<size_t, std::string>> by_unit;  // rows, and how it is written
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string text = plain_value(cells[i].text);
      std::smatch parts;
      if (!std::regex_match(text, parts, pattern)) continue;
      numbers[i] = replace_all(parts.str(2), {{" ", ""}, {"'", ""}});
      units[i] = parts.str(1) + std::string(trim(parts.str(3)));
      if (units[i].size() > 3 && units[i].ends_with('s')) units[i].pop_back();
      auto& [rows, written] = by_unit[units[i]];
      rows += cells[i].rows.size();
      written = cells[i].text.substr(cells[i].text.size() -
                                     std::min<size_t>(parts.length(3), cells[i].text.size()));
    }
    if (by_unit.empty()) return;
    const auto& usual =
        *std::ranges::max_element(by_unit, {}, [](auto& one) { return one.second.first; });
    unit = usual.second.second;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (units[i] != usual.first) numbers[i].clear();
    }
  }
};

std::optional<FactColumn> as_numbers(const Cells& cells, size_t rows, const NumberCells& read) {
  const MarkUse point = use_of('.', cells, read.numbers);
  const MarkUse comma = use_of(',', cells, read.numbers);
  static const std::regex odd_group(R"(.*([.,])(\d\d?|\d{4,})(?:[.,].*)?)");
  const CellValues values = nearly_all(cells, [&](size_t i) -> double {
    std::smatch group;
    if (std::regex_match(read.numbers[i], group, odd_group) &&
        (group[1] == "." ? point : comma).separates_thousands)
      return NAN;
    return to_number<double>(
               replace_all(read.numbers[i], {{".", point.separates_thousands ? "" : "."},
                                             {",", comma.separates_thousands ? "" : "."}}))
        .value_or(NAN);
  });
  if (values.empty()) return {};
  FactColumn column{.values = CellValues(rows, NAN), .unit = read.unit};
  for (size_t i = 0; i < cells.size(); ++i) {
    for (const size_t row : cells[i].rows) column.values[row] = values[i];
  }
  if (!comma.unclear.empty())
    column.doubts.push_back(fmt::format(
        "has numbers such as {}, whose comma is taken to separate thousands; if it is a decimal "
        "comma, write a point",
        comma.unclear));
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
  return ranked(FactKind::kText, cells, rows, by_name);
}

// Empty if it looks meant to be text.
std::string why_text(const FactColumn& column, const Cells& cells, const NumberCells& read) {
  constexpr size_t kFewLevels = 12;
  const size_t filled = filled_rows(cells);
  const auto odd = std::ranges::find_if(read.numbers, &std::string::empty);
  if (column.texts.size() > kFewLevels && odd != read.numbers.end() &&
      2 * count_rows_of(cells, [&](size_t i) { return !read.numbers[i].empty(); }) > filled) {
    return fmt::format("too many of its cells are not numbers in its usual unit, such as {:?}",
                       cells[odd - read.numbers.begin()].text);
  }
  return 2 * column.texts.size() > filled && column.texts.size() > 2
             ? "most of its values are distinct, and are not numbers, dates or times"
             : "";
}

void tell_of_unread(FactColumn& column, const Cells& cells) {
  const auto is_unread = [&](const DistinctCell& cell) {
    return std::isnan(column.values[cell.rows[0]]);
  };
  const auto first = std::ranges::find_if(cells, is_unread);
  column.has_unread = first != cells.end();
  if (!column.has_unread) return;
  column.doubts.push_back(fmt::format(
      "holds {}, and has no value for {} unlike the rest, such as {:?}", column.kind_name(),
      counted(count_rows_of(cells, [&](size_t i) { return is_unread(cells[i]); }), "cell"),
      first->text));
}

// Cuts any time of day off the cell's end, and gives it in minutes by the local clock; or else NaN.
double take_time(DistinctCell& cell) {
  static const std::regex pattern(
      R"((?:^|,? +|t)([01]?\d|2[0-4]):([0-5]\d)(?::(\d\d)(?:[.,]\d+)?)? *(?:([ap])\.?m\.?)? *(?:z|utc)?(?:[-+]\d\d:?\d*)?$)");
  const std::string text = plain_value(cell.text);
  std::smatch parts;
  if (!std::regex_search(text, parts, pattern)) return NAN;
  const int hour = std::stoi(parts[1]);
  cell.text.resize(parts.position());
  return 60 * (parts[4].matched ? hour % 12 + (parts[4] == "p" ? 12 : 0) : hour) +
         std::stoi(parts[2]) + (parts[3].matched ? std::stoi(parts[3]) / 60.0 : 0);
}

double span_of(CellValues values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values.empty() ? 0 : std::ranges::max(values) - std::ranges::min(values);
}

// The orders in which the most cells are dates. There are two if no day is above 12.
std::vector<FactColumn> date_readings(const Cells& cells, size_t rows) {
  constexpr const char* kFormats[] = {"%E4Y %m %d", "%E4Y %m",    "%d %m %E4Y", "%m %d %E4Y",
                                      "%d %m %y",   "%m %d %y",   "%y %m %d",   "%d %b %E4Y",
                                      "%d %b %y",   "%b %d %E4Y", "%b %E4Y",    "%b %y"};
  std::vector<std::pair<FactColumn, double>> best;  // each with the days that it spans
  size_t fewest_unread = rows;
  for (const char* format : kFormats) {
    const CellValues days = nearly_all(cells, [&](size_t i) {
      const std::string text = replace_all(
          plain_value(cells[i].text), {{"-", " "}, {"/", " "}, {".", " "}, {":", " "}, {",", " "}});
      absl::Time day;
      return text.find(' ') != text.npos && absl::ParseTime(format, text, &day, nullptr)
                 ? absl::ToUDate(day) / 86'400'000
                 : NAN;
    });
    FactColumn column = in_order(FactKind::kDate, cells, rows, days);
    const size_t unread =
        std::ranges::count_if(column.values, [](double day) { return std::isnan(day); });
    if (unread < fewest_unread) best.clear();
    fewest_unread = std::min(fewest_unread, unread);
    if (!days.empty() && unread == fewest_unread)
      best.emplace_back(std::move(column), span_of(days));
  }
  // To take days for years spreads the dates over decades.
  constexpr double kFewYears = 5 * 365;
  double shortest = INFINITY;
  for (const auto& [column, span] : best) shortest = std::min(shortest, span);
  std::vector<FactColumn> distinct;
  for (auto& [column, span] : best) {
    if (span <= std::max(kFewYears, 3 * shortest) &&
        (distinct.empty() || distinct[0].texts != column.texts))
      distinct.push_back(std::move(column));
  }
  return distinct;
}

// Empty unless the cells have dates, times of day, or both.
std::vector<FactColumn> as_moments(const Cells& cells, size_t rows) {
  Cells dates = cells;
  CellValues minutes;
  for (DistinctCell& cell : dates) minutes.push_back(take_time(cell));
  // Seconds matter only within a short recording.
  const bool by_seconds = span_of(minutes) < 120;
  Cells times = cells;
  for (size_t i = 0; i < times.size(); ++i) {
    const double minute = std::floor(minutes[i]);
    times[i].text = fmt::format("{:02}:{:02}", std::floor(minute / 60), std::fmod(minute, 60));
    if (by_seconds) times[i].text += fmt::format(":{:02}", std::round(60 * (minutes[i] - minute)));
    minutes[i] = by_seconds ? minutes[i] : minute;
  }
  std::vector<FactColumn> all = date_readings(dates, rows);
  if (all.size() > 1) {
    all = {as_texts(dates, rows)};
    all[0].doubts = {
        "is read as text, since its days cannot be told from its months or years; write its dates "
        "as 2026-03-01"};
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
  const NumberCells read(distinct);
  if (std::optional<FactColumn> numbers = as_numbers(distinct, cells.size(), read))
    all.push_back(std::move(*numbers));
  if (all.empty()) all = as_moments(distinct, cells.size());
  if (all.empty()) {
    all.push_back(as_texts(distinct, cells.size()));
    if (const std::string why = why_text(all[0], distinct, read); !why.empty())
      all[0].doubts = {"is read as text, since " + why};
  }
  tell_of_unread(all[0], distinct);
  all[0].name = name;
  if (all.size() > 1) all[1].name = "time of day in " + name;
  return all;
}

}  // namespace nnfuzz
