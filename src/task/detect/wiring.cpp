#include "task/detect/wiring.h"

#include <map>

#include "base/text.h"
#include "task/detect/anchors.h"

namespace nnfuzz {
namespace {

// An output, seen as a table.
struct Table {
  int output = 0;
  int64_t rows = 0;
  int columns = 0;
  bool planar = false;
  bool map = false;  // its rows are the cells of a feature map
};

// Whether it is the size of a feature map of the image.
bool is_feature_map(int64_t height, int64_t width, Shape input) {
  return std::ranges::any_of(std::array{4, 8, 16, 32, 64, 128}, [&](int stride) {
    return height == (input.height + stride - 1) / stride &&
           width == (input.width + stride - 1) / stride;
  });
}

// Each way in which one image's part of an output is a table.
std::vector<Table> tables_in(int output, const HeadClues& clues) {
  Dims dims = clues.outputs()[output].tensor.dims;
  if (clues.batch > 1) {
    if (dims.empty() || std::cmp_not_equal(dims[0], clues.batch)) return {};
    dims[0] = 1;
  }
  const auto table = [&](int64_t rows, int64_t columns, bool planar, bool map = false) {
    return Table{output, rows, static_cast<int>(columns), planar && columns > 1, map};
  };
  std::vector<Table> tables;
  if (dims.size() == 4 && is_feature_map(dims[2], dims[3], clues.input))
    return {table(dims[2] * dims[3], dims[1], true, true)};
  if (dims.size() == 4 && is_feature_map(dims[1], dims[2], clues.input) && dims[1] > 1)
    return {table(dims[1] * dims[2], dims[3], false, true)};
  const bool has_columns = dims.size() > 1 && dims.back() > 1;
  std::erase(dims, 1);
  if (dims.size() == 2 && dims[0] == dims[1]) return {table(dims[0], dims[1], false)};
  if (dims.size() == 2) return {table(dims[0], dims[1], false), table(dims[1], dims[0], true)};
  if (dims.size() < 2) tables.push_back(table(dims.empty() ? 1 : dims[0], 1, false));
  if (dims.size() == 1 && has_columns) tables.push_back(table(1, dims[0], false));
  return tables;
}

// A lone tensor with a score for each class could be read either way round. Few detections may have
// been left, of a list; and few anchors, of a small image.
bool is_right_way_round(const Table& table, Shape input) {
  const int64_t first = table.planar ? table.columns : table.rows;
  const int64_t second = table.planar ? table.rows : table.columns;
  const bool first_is_cells = fills_a_pyramid(first, 1, input) || fills_a_pyramid(first, 3, input);
  return table.planar ==
         (first >= 5 && second != 6 && second != 7 &&
          (fills_a_pyramid(second, 1, input) || (first < second && !first_is_cells)));
}

// Its two axes are the image's.
bool is_a_mask(const Table& table, const HeadClues& clues) {
  const auto [height, width] = table.planar
                                   ? std::pair<int64_t, int64_t>(table.columns, table.rows)
                                   : std::pair<int64_t, int64_t>(table.rows, table.columns);
  const bool whole = height == clues.input.height && width == clues.input.width;
  return !clues.asked && (whole || (clues.is_spanned_by(height, width) &&
                                    !fills_a_pyramid(table.rows, 1, clues.input)));
}

// Whether an output of that name and type may be that word of a pattern.
bool may_be(std::string_view word, const NamedTensor& output) {
  const std::string& name = output.name;
  const bool floating = is_floating(output.tensor.type);
  if (word == "n") return true;
  if (word == "c") return !is_named(name, {"score", "conf", "prob", "num", "indices"});
  if (word == "o") return floating && !is_named(name, {"cls", "class", "score"});
  if (word == "s")
    return floating &&
           (is_named(name, {"score", "classifi"}) || !is_named(name, {"label", "class", "num"}));
  if (word == "S") return floating && !is_named(name, {"kps", "landm", "mask", "anchor", "prior"});
  return word == "bbbb" ? !is_named(name, {"score", "logit", "anchor", "prior"}) : floating;
}

int least_width(char letter) {
  return letter == 'B' ? 4 * 8 : letter == 'D' ? 4 * 16 : letter == '+' ? 0 : 1;
}

// Adds the fields of that word. False if the table's columns do not fit it.
bool wire(std::string_view word, const Table& table, int tensor, BoxRows& rows) {
  static const std::map<char, HeadField BoxRows::*> kFields = {
      {'b', &BoxRows::box},    {'B', &BoxRows::box},    {'D', &BoxRows::box},
      {'s', &BoxRows::scores}, {'S', &BoxRows::scores}, {'o', &BoxRows::objectness},
      {'c', &BoxRows::label},  {'i', &BoxRows::image},  {'n', &BoxRows::count}};
  int spare = table.columns;
  for (const char letter : word) spare -= least_width(letter);
  if (spare < 0 || (spare > 0 && word.find_first_of("S+") == word.npos)) return false;
  int column = 0;
  for (const char letter : word) {
    const int width = least_width(letter) + (letter == 'S' ? spare : 0);
    if (kFields.contains(letter) && !(rows.*kFields.at(letter))) {
      rows.*kFields.at(letter) = {tensor, column, letter == 'b' ? 4 : width, table.columns,
                                  table.planar ? static_cast<size_t>(table.rows) : 0};
    }
    column += width;
  }
  return true;
}

class Fitter {
 public:
  Fitter(std::string_view pattern, const HeadClues& clues)
      : words_(split(pattern, ' ')), clues_(&clues) {
    for (int output = 0; output < std::ssize(clues.outputs()); ++output)
      std::ranges::copy(tables_in(output, clues), std::back_inserter(tables_));
    extend({.layout = {.levels = {{}}}});
  }

  const std::vector<Wiring>& found() const { return found_; }

 private:
  bool may_follow(const Wiring& start, const std::string& word, const Table& table) const {
    if (std::ranges::count(start.outputs, table.output) > 0 ||
        !may_be(word, clues_->outputs()[table.output]))
      return false;
    if (word == "n") return table.rows == 1;
    if (table.planar && word.find('c') != word.npos) return false;
    if (words_.size() > 1) return start.rows.empty() || table.rows == start.rows[0];
    const Dims& dims = clues_->outputs()[table.output].tensor.dims;
    const bool open = word.find_first_of("S+") != word.npos;
    // Two axes would be a classifier's.
    if (word.find('S') != word.npos && dims.size() < 3) return false;
    if (open && !table.map && is_a_mask(table, *clues_)) return false;
    return !open || table.map || is_right_way_round(table, clues_->input);
  }

  void extend(const Wiring& start) {
    const auto place = static_cast<int>(start.outputs.size());
    if (std::cmp_equal(place, words_.size())) return found_.push_back(start);
    for (const Table& table : tables_) {
      Wiring next = start;
      if (!may_follow(start, words_[place], table) ||
          !wire(words_[place], table, place, next.layout.levels[0]))
        continue;
      next.outputs.push_back(table.output);
      next.maps = next.maps || table.map;
      next.layout.tensors.push_back(clues_->outputs()[table.output].name);
      if (next.rows.empty()) next.rows = {table.rows};
      extend(next);
    }
  }

  std::vector<std::string> words_;
  const HeadClues* clues_;
  std::vector<Table> tables_;
  std::vector<Wiring> found_;
};

void append_level(Wiring& whole, const Wiring& level) {
  BoxRows rows = level.layout.levels[0];
  for (HeadField* field : {&rows.box, &rows.scores, &rows.objectness, &rows.label})
    field->tensor += *field ? static_cast<int>(whole.outputs.size()) : 0;
  whole.layout.levels.push_back(rows);
  whole.rows.push_back(level.rows[0]);
  whole.maps = level.maps;
  std::ranges::copy(level.outputs, std::back_inserter(whole.outputs));
  std::ranges::copy(level.layout.tensors, std::back_inserter(whole.layout.tensors));
}

// Where the pattern fits at several sizes, and in the same ways at each, those are a pyramid's.
std::vector<Wiring> joined_levels(const std::vector<Wiring>& wirings) {
  std::map<int64_t, std::vector<Wiring>, std::greater<>> by_rows;
  for (const Wiring& one : wirings) by_rows[one.rows[0]].push_back(one);
  if (by_rows.size() < 2) return wirings;
  const auto width = [](const Wiring& one) { return one.layout.levels[0].scores.count; };
  std::vector<Wiring> whole(by_rows.begin()->second.size());
  for (auto& [rows, level] : by_rows) {
    std::ranges::stable_sort(level, {}, width);
    if (!std::ranges::equal(level, by_rows.begin()->second, {}, width, width)) return wirings;
    // A list of detections has no levels.
    if (level[0].layout.levels[0].label)
      return by_rows.size() > 2 ? std::vector<Wiring>() : wirings;
    for (size_t i = 0; i < whole.size(); ++i) append_level(whole[i], level[i]);
  }
  return whole;
}

// Unless the pattern has a place for it, only its name shows that an output counts the rows.
void add_count(Wiring& wiring, const HeadClues& clues) {
  BoxRows& rows = wiring.layout.levels[0];
  for (const auto& [name, tensor] : clues.outputs()) {
    if (!rows.label || rows.count || element_count(tensor.dims) != clues.batch ||
        !is_named(name, {"num_det", "num_pred", "valid", "count"}))
      continue;
    rows.count = {static_cast<int>(wiring.layout.tensors.size())};
    wiring.layout.tensors.push_back(name);
  }
}

}  // namespace

std::vector<Wiring> find_wirings(std::string_view pattern, const HeadClues& clues) {
  std::vector<Wiring> all = joined_levels(Fitter(pattern, clues).found());
  for (Wiring& wiring : all) add_count(wiring, clues);
  return all;
}

}  // namespace nnfuzz
