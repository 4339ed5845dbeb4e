#include "task/detect/objections.h"

namespace nnfuzz {
namespace {

// Of the values in one field, over all levels and images.
struct Spread {
  float least = INFINITY;
  float most = -INFINITY;
  bool whole = true;

  bool is_empty() const { return least > most; }
  // Rounding to int8 may take a score a little past its bounds.
  bool is_within_one() const { return least >= -0.05F && most <= 1.05F; }
};

Spread spread_of(HeadField BoxRows::* member, const BoxLayout& layout,
                 std::span<const ImageValues> images) {
  // Key points may follow the scores.
  const int used = std::min(layout.classes, layout.levels[0].scores.count);
  Spread spread;
  for (const ImageValues& values : images) {
    for (const BoxRows& rows : layout.levels) {
      const HeadField& field = rows.*member;
      const size_t count = field ? count_rows(rows, values) : 0;
      // A few hundred rows of a large table show its range.
      const size_t step = field.count > 1 ? (count / 512) | 1U : 1;
      for (size_t row = 0; row < count; row += step) {
        for (int i = 0; i < (member == &BoxRows::scores ? used : field.count); ++i) {
          const float value = field.at(values, row, i);
          spread = {std::min(spread.least, value), std::max(spread.most, value),
                    spread.whole && std::fabs(value - std::round(value)) < 1e-3F};
        }
      }
    }
  }
  return spread;
}

// A share of rows says little unless there are so many.
constexpr size_t kManyRows = 50;

// Of the first level's rows, in all images. `test` takes an image's values and a row.
template <typename Test>
double share_of_rows(const BoxLayout& layout, std::span<const ImageValues> images, Test test) {
  size_t all = 0;
  size_t passed = 0;
  for (const ImageValues& values : images) {
    const size_t count = count_rows(layout.levels[0], values);
    for (size_t row = 0; row < count; row += (count / 512) | 1U, ++all)
      passed += test(values, row) ? 1 : 0;
  }
  return static_cast<double>(passed) / static_cast<double>(std::max<size_t>(all, 1));
}

std::string objection_to_scores(const BoxLayout& layout, std::span<const ImageValues> images) {
  const bool logits =
      layout.activation == BoxLayout::kSigmoid || layout.activation == BoxLayout::kSoftmax;
  const Spread scores = spread_of(&BoxRows::scores, layout, images);
  const Spread objectness = spread_of(&BoxRows::objectness, layout, images);
  if (scores.is_empty()) return {};
  if (logits && scores.is_within_one())
    return "its scores are between 0 and 1, so they are not logits";
  // Lists are padded with a score of -1.
  const bool padded = layout.levels[0].label && scores.least == -1 && scores.most <= 1;
  // A predicted IoU is clipped by its pipeline.
  const bool bounded = objectness.is_within_one() || layout.activation == BoxLayout::kRooted;
  if (!logits && !padded && !(scores.is_within_one() && bounded))
    return "its scores would not be between 0 and 1";
  if (layout.activation == BoxLayout::kSigmoid && std::min(scores.least, objectness.least) >= 0)
    return "none of its scores would be under 0.5";
  if (!logits && !layout.levels[0].objectness && layout.first_class == 0 &&
      layout.classes == layout.levels[0].scores.count && scores_add_up_to_one(layout, images))
    return "its scores add up to 1, so one of them is the background's";
  return {};
}

std::string objection_to_numbers(const BoxLayout& layout, std::span<const ImageValues> images) {
  if (!spread_of(&BoxRows::label, layout, images).whole)
    return "its classes would not be whole numbers";
  if (const Spread image = spread_of(&BoxRows::image, layout, images); image.most > 0)
    return "its first column is not the image's number";
  return {};
}

// What only a table with many rows can show.
std::string objection_to_rows(const BoxLayout& layout, std::span<const ImageValues> images,
                              Shape input) {
  const BoxRows& rows = layout.levels[0];
  if (rows.label || count_rows(rows, images[0]) < kManyRows) return {};
  if (layout.activation == BoxLayout::kSoftmax && share_of_background(layout, images) < 0.25)
    return "none of its scores is a background's, as a softmax needs";
  const auto reports_first = [&](const ImageValues& values, size_t row) {
    return rows.scores.at(values, row) > 0.5F;
  };
  if (layout.activation == BoxLayout::kScores && layout.first_class > 0) {
    const double share = share_of_rows(layout, images, reports_first);
    if (share > 0 && share < 0.25) return "its first score is a class's, and not the background's";
  }
  const auto has_corners = [&](const ImageValues& values, size_t row) {
    return rows.box.at(values, row, 2) > rows.box.at(values, row, 0) &&
           rows.box.at(values, row, 3) > rows.box.at(values, row, 1);
  };
  if (!rows.anchors.empty() && rows.box.count == 4 && layout.places != BoxLayout::kOffsets) {
    const Spread numbers = spread_of(&BoxRows::box, layout, images);
    if ((numbers.is_within_one() && numbers.least > 0) ||
        (layout.places != BoxLayout::kCells && share_of_rows(layout, images, has_corners) > 0.98))
      return "its numbers are no offsets from anchors";
  }
  std::vector<Object> sure;
  size_t all = 0;
  for (const ImageValues& values : images) {
    read_boxes(layout, values, input, 0.5F, false, sure);
    for (const BoxRows& level : layout.levels) all += count_rows(level, values);
  }
  return 2 * sure.size() > all ? "most of its rows would be detections" : "";
}

// Those that the model would report; or if they are few, those that come nearest to it.
std::vector<Object> best_boxes(const BoxLayout& layout, std::span<const ImageValues> images,
                               Shape input, float threshold) {
  constexpr size_t kFew = 3;
  constexpr size_t kEnough = 20;
  std::vector<Object> boxes;
  for (const float least : {threshold, threshold / 25, 1e-30F}) {
    boxes.clear();
    for (const ImageValues& values : images) read_boxes(layout, values, input, least, false, boxes);
    if (boxes.size() >= (least == threshold ? 1 : kFew)) break;
  }
  const auto end = boxes.begin() + std::min(boxes.size(), kEnough * images.size());
  std::ranges::partial_sort(boxes, end, std::greater{}, &Object::score);
  boxes.erase(end, boxes.end());
  return boxes;
}

std::string objection_to_places(const std::vector<Object>& boxes, Shape input) {
  // No box in pixels stays this near the origin.
  constexpr float kCorner = 4;
  const auto are_many = [&](const auto& test) {
    return 5 * std::ranges::count_if(boxes, test, &Object::box) > 2 * std::ssize(boxes);
  };
  if (are_many([](const Box& box) { return box.x2 < box.x1 || box.y2 < box.y1; }))
    return "its boxes would be inside out";
  if (are_many(
          [&](const Box& box) { return box.area() > 0 && box.share_in(Box::whole(input)) < 0.4F; }))
    return "its boxes would lie outside the image";
  if (are_many([](const Box& box) { return box.area() > 0 && std::max(box.x2, box.y2) < kCorner; }))
    return "its boxes would be specks in a corner";
  return {};
}

}  // namespace

bool scores_add_up_to_one(const BoxLayout& layout, std::span<const ImageValues> images) {
  const HeadField& scores = layout.levels[0].scores;
  const auto adds_up = [&](const ImageValues& values, size_t row) {
    float sum = 0;
    for (int i = 0; i < scores.count; ++i) sum += scores.at(values, row, i);
    return std::fabs(sum - 1) < 0.02F;
  };
  return scores.count > 1 && share_of_rows(layout, images, adds_up) == 1;
}

double share_of_background(const BoxLayout& layout, std::span<const ImageValues> images) {
  const HeadField& scores = layout.levels[0].scores;
  const int column = layout.first_class > 0 ? 0 : scores.count - 1;
  return share_of_rows(layout, images, [&](const ImageValues& values, size_t row) {
    for (int i = 0; i < scores.count; ++i) {
      if (scores.at(values, row, i) > scores.at(values, row, column)) return false;
    }
    return true;
  });
}

std::string objection_to(const BoxLayout& layout, std::span<const ImageValues> images, Shape input,
                         float threshold) {
  for (const auto& test : {objection_to_numbers, objection_to_scores}) {
    if (std::string objection = test(layout, images); !objection.empty()) return objection;
  }
  if (std::string objection = objection_to_rows(layout, images, input); !objection.empty())
    return objection;
  BoxLayout as_given = layout;
  as_given.shift = 0;
  if (layout.levels[0].label) as_given.classes = INT32_MAX;
  const std::vector<Object> boxes = best_boxes(as_given, images, input, threshold);
  const int first = (layout.sparse && layout.levels[0].label ? 1 : 0) - layout.shift;
  if (std::ranges::any_of(
          boxes, [&](const Object& one) { return one.score >= threshold && one.label < first; }))
    return "it reports class 0, but this reading counts classes from 1";
  return objection_to_places(boxes, input);
}

}  // namespace nnfuzz
