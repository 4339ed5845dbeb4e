#include "task/pose/point_readers.h"

#include "base/console.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

// Without a word from the user or the metadata, fewer could be any other numbers.
constexpr int kFewestUnstated = 5;

struct PointColumns {
  HeadField field;
  int numbers = 3;  // of each point: x, y and perhaps a score

  int points() const { return field.count / numbers; }
  // The lowest and highest of that number, over all points and rows.
  std::pair<float, float> range(const Leftovers& left, int number) const {
    std::pair<float, float> range{INFINITY, -INFINITY};
    for (size_t row = 0; row < left.rows; ++row) {
      for (int column = number; column < field.count; column += numbers) {
        const float value = left.table[field.place(row, column)];
        range = {std::min(range.first, value), std::max(range.second, value)};
      }
    }
    return range;
  }
};

// From Ultralytics' kpt_shape, such as "[17, 3]". Zero if that does not fit these columns.
int stated_numbers(const HeadClues& clues, int columns) {
  const std::vector<std::string> parts =
      split(replace_all(clues.graph.metadata("kpt_shape"),
                        {{"[", ""}, {"]", ""}, {"(", ""}, {")", ""}, {" ", ""}}),
            ',');
  if (parts.size() != 2) return 0;
  const int numbers = to_number<int>(parts[1]).value_or(0);
  const bool fits = (numbers == 2 || numbers == 3) && columns % numbers == 0 &&
                    to_number<int>(parts[0]) == columns / numbers;
  return fits ? numbers : 0;
}

std::optional<PointColumns> points_in_table(const Leftovers& left, const HeadClues& clues) {
  const int count = left.columns.count;
  if (const int numbers = stated_numbers(clues, count)) return PointColumns{left.columns, numbers};
  const bool stated = clues.asked || clues.stated_task == "pose";
  if (const PointColumns scored{left.columns, 3}; count % 3 == 0) {
    const auto [lowest, highest] = scored.range(left, 2);
    const bool are_scores = lowest >= 0 && highest <= 1.001F;
    if (stated ? are_scores || count % 2 == 1 : are_scores && scored.points() >= kFewestUnstated)
      return scored;
  }
  return stated && count % 2 == 0 ? std::optional(PointColumns{left.columns, 2}) : std::nullopt;
}

FigureReader point_reader(const PointColumns& columns, const Lattice& units) {
  const auto for_image = [=](std::span<const Values> values) {
    return [=](size_t row, const Box& /*box*/) {
      const HeadField& field = columns.field;
      Figure figure{.points = std::vector<KeyPoint>(columns.points())};
      if (field.place(row, field.count - 1) >= values[field.tensor].size()) return figure;
      for (int column = 0; KeyPoint& point : figure.points) {
        point = {
            units.carry(Point{field.at(values, row, column), field.at(values, row, column + 1)}),
            columns.numbers > 2 ? field.at(values, row, column + 2) : 1};
        column += columns.numbers;
      }
      return figure;
    };
  };
  return {.for_image = for_image,
          .gives = counted(columns.points(), "key point"),
          .fields = {{FieldRole::kPoints, columns.field}},
          .points = columns.points()};
}

Lattice units_of_points(bool shares, Shape input) {
  return shares ? Lattice::over(Box::whole(input), 1, 1) : Lattice();
}

std::optional<FigureReader> own_tensor_reader(const NamedTensor& output, const Leftovers& left,
                                              const HeadClues& clues) {
  const Dims& dims = output.tensor.dims;
  if (dims.size() < 3 || (dims.back() != 2 && dims.back() != 3) ||
      is_named(output.name, {"score", "conf"}) ||
      !(clues.asked || is_named(output.name, {"keyp", "key_p", "kp", "pose", "joint"})))
    return std::nullopt;
  const auto count = static_cast<int>(dims.back() * dims[dims.size() - 2]);
  if (count == 0 || std::cmp_not_equal(element_count(dims), clues.batch * left.rows * count))
    return std::nullopt;
  FigureReader reader = point_reader({left.field_of_tensor(count), static_cast<int>(dims.back())},
                                     units_of_points(left.layout.shares, clues.input));
  reader.tensor = output.name;
  return reader;
}

}  // namespace

std::optional<FigureReader> find_points(const Leftovers& left, const HeadClues& clues) {
  if (const auto columns = left.columns ? points_in_table(left, clues) : std::nullopt) {
    // Some exports give their boxes as shares of the image, and still their points in pixels.
    constexpr float kMostOfAShare = 4;
    const bool shares = left.layout.shares && columns->range(left, 0).second < kMostOfAShare;
    FigureReader reader = point_reader(*columns, units_of_points(shares, clues.input));
    if (shares != left.layout.shares) reader.gives += " in pixels";
    return reader;
  }
  for (const NamedTensor* output : left.outputs) {
    if (auto reader = own_tensor_reader(*output, left, clues)) return reader;
  }
  return std::nullopt;
}

}  // namespace nnfuzz
