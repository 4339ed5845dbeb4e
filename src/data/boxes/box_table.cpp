// A table with a row for each box, as TensorFlow's tools and Roboflow write it; see box_set.h.
#include <algorithm>
#include <map>
#include "base/text.h"
#include "data/boxes/box_set.h"
#include "data/label_table.h"

namespace nnfuzz {
namespace {

enum BoxColumn : size_t { kFileCell, kClassCell, kLeft, kTop, kRight, kBottom, kWidth, kHeight };

std::optional<HeadedTable> find_box_table(std::string_view text) {
  return HeadedTable::find(
      text,
      {{"filename", "file", "image", "imagename", "imagepath", "filepath", "path", "imageid"},
       {"class", "label", "classname", "labelname", "category", "name", "classid"},
       {"xmin", "x1"},
       {"ymin", "y1"},
       {"xmax", "x2"},
       {"ymax", "y2"}},
      {{"width", "imagewidth"}, {"height", "imageheight"}});
}

float number_under(const CsvRow& row, size_t column, const std::string& file) {
  const std::string_view cell = row[column];
  if (cell.size() == 5 && cell[1] == ',' && cell[0] != '0')
    throw InputError(
        "{}: line {} has {}, where the comma may mark thousands or decimals; write "
        "it without, or with a point",
        file, row.line, cell);
  if (const auto number = decimal_in(cell)) return *number;
  throw InputError("{}: line {} has {:?} where a number of pixels should be; correct it", file,
                   row.line, cell);
}

void tell_of_class_numbers(const BoxSet& set, const DataRequest& request) {
  const DataOptions& options = request.options;
  const std::string how = fmt::format("{}: classes go by their numbers", set.table);
  if (options.label_offset != 0)
    return request.console.note(fmt::format("{}, plus {}", how, options.label_offset));
  if (std::ranges::any_of(set.names,
                          [](const std::string& text) { return label_number(text) == 0; }))
    return request.console.note(how + ", counted from 0");
  // An offset would also take the place of the step past such a model's background class.
  request.console.warn(
      fmt::format("{}, counted from 0, but no box has the class 0; if they count from 1, {}", how,
                  options.sparse_classes ? "take 1 from each" : "give --label-offset -1"));
}

}  // namespace

void use_class_numbers(BoxSet& set, const DataRequest& request) {
  const DataOptions& options = request.options;
  std::vector<int32_t> numbers;
  for (const std::string& name : set.names) {
    if (label_number(name).value_or(-1) < 0 || *label_number(name) > options.classes ||
        std::ranges::count(options.class_names, name) > 0)
      return;
    numbers.push_back(*label_number(name));
  }
  for (BoxedImage& image : set.images) {
    for (Object& one : image.objects) one.label = numbers[one.label];
  }
  if (!set.names.empty()) tell_of_class_numbers(set, request);
  set.names.clear();
  set.numbered = true;
}

bool is_box_table(std::string_view text) { return find_box_table(text).has_value(); }

std::optional<BoxSet> read_box_table(std::string_view text, const DataRequest& request) {
  const std::string file = request.name();
  const std::optional<HeadedTable> table = find_box_table(text);
  if (!table) return std::nullopt;
  BoxSet set{.numbered = false, .table = file};
  std::map<std::string, size_t> rows;
  table->for_each_row(file, [&](const CsvRow& row) {
    const auto at = [&](size_t column) { return number_under(row, column, file); };
    if (row[kFileCell].empty())
      throw InputError("{}: line {} names no image; correct it", file, row.line);
    const bool empty = std::all_of(&row.cells[kClassCell], &row.cells[kWidth],
                                   [](const std::string& cell) { return cell.empty(); });
    const Box box = empty ? Box{} : Box{at(kLeft), at(kTop), at(kRight), at(kBottom)};
    const auto [place, added] = rows.try_emplace(row.cells[kFileCell], set.files.size());
    if (added) {
      set.files.push_back(row.cells[kFileCell]);
      // In some tables the size is the box's own.
      const bool sized =
          !row[kWidth].empty() && !row[kHeight].empty() &&
          std::abs(at(kWidth) - box.width()) + std::abs(at(kHeight) - box.height()) > 2;
      set.images.push_back(sized ? sized_image(at(kWidth), at(kHeight)) : sized_image(0, 0));
    }
    if (empty) return;
    if (row[kClassCell].empty() || row[kClassCell].starts_with('#'))
      throw InputError("{}: line {} has no class; give it one, or remove the line", file, row.line);
    add_object(set.images[place->second], {box, set.label_of(row[kClassCell])}, file);
  });
  find_listed_files(set, request);
  return set;
}

}  // namespace nnfuzz
