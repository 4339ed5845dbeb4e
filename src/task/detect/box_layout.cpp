#include "task/detect/box_layout.h"

namespace nnfuzz {
namespace {

float grown(float logarithm) { return std::exp(std::min(logarithm, 20.0F)); }

void softmax(std::span<float> scores) {
  const float most = std::ranges::max(scores);
  float sum = 0;
  for (float& score : scores) sum += score = std::exp(score - most);
  for (float& score : scores) score /= sum;
}

// In four chains, since each comparison waits for the one before it.
float highest_of(Values values) {
  std::array most{-INFINITY, -INFINITY, -INFINITY, -INFINITY};
  for (; values.size() >= most.size(); values = values.subspan(most.size())) {
    for (size_t i = 0; i < most.size(); ++i) most[i] = std::max(most[i], values[i]);
  }
  for (const float value : values) most[0] = std::max(most[0], value);
  return std::ranges::max(most);
}

class RowReader {
 public:
  RowReader(const BoxLayout& layout, const BoxRows& rows, std::span<const Values> values)
      : layout_(&layout), rows_(&rows), values_(values), scores_(rows.scores.count) {}

  void read(Shape input, float least, bool minor, std::vector<Object>& found,
            std::vector<size_t>* from_rows) {
    const size_t count = count_rows(*rows_, values_);
    const std::vector<float> highest = highest_scores(count);
    for (size_t row = 0; row < count; ++row) {
      const float objectness =
          rows_->objectness ? activated(rows_->objectness.at(values_, row)) : 1;
      if (objectness < least) continue;
      const float* scores = &rows_->scores.at(values_, row);
      const size_t step = std::max<size_t>(rows_->scores.plane, 1);
      if (layout_->activation != BoxLayout::kSoftmax && (step == 1 || !highest.empty())) {
        const float best = step == 1 ? highest_of({scores, scores_.size()}) : highest[row];
        if (objectness * activated(best) < least) continue;
      }
      for (size_t i = 0; i < scores_.size(); ++i)
        scores_[i] = objectness * activated(scores[i * step]);
      if (layout_->activation == BoxLayout::kSoftmax) softmax(scores_);
      add(row, input, least, minor, found);
      if (from_rows != nullptr) from_rows->resize(found.size(), row);
    }
  }

 private:
  float activated(float value) const {
    if (layout_->activation == BoxLayout::kRooted) return std::sqrt(std::clamp(value, 0.0F, 1.0F));
    return layout_->activation == BoxLayout::kSigmoid ? logistic(value) : value;
  }

  // Of every row at once, which is quick where they run class by class. Else empty.
  std::vector<float> highest_scores(size_t count) const {
    const HeadField& field = rows_->scores;
    if (field.plane == 0 || field.plane != count || layout_->activation == BoxLayout::kSoftmax)
      return {};
    std::vector<float> highest(count, -INFINITY);
    for (int label = 0; label < field.count; ++label) {
      const float* scores = values_[field.tensor].data() + (field.first + label) * count;
      for (size_t row = 0; row < count; ++row) highest[row] = std::max(highest[row], scores[row]);
    }
    return highest;
  }

  void add(size_t row, Shape input, float least, bool minor, std::vector<Object>& found) const {
    const int first = layout_->first_class;
    const int end = rows_->label ? 1 : layout_->classes;
    const Values own = Values(scores_).subspan(first, end - first);
    const float most = highest_of(own);
    if (!(most >= least)) return;
    const int64_t best = first + (std::ranges::find(own, most) - own.begin());
    const Box box = layout_->shares ? place(row).scaled(input.width, input.height) : place(row);
    if (rows_->label) {
      const float label = std::round(rows_->label.at(values_, row)) + layout_->shift;
      if (label >= 0 && label < layout_->classes)
        found.push_back({box, static_cast<int32_t>(label), most});
      return;
    }
    for (int label = first; label < end; ++label) {
      const bool is_best = label == best;
      if (is_best || (minor && scores_[label] >= least))
        found.push_back({box, label, scores_[label], !is_best});
    }
  }

  // A number with several columns is the mean of a distribution over 0, 1, 2...
  float number(size_t row, int which) const {
    const int bins = rows_->box.count / 4;
    if (bins == 1) return rows_->box.at(values_, row, which);
    std::vector<float> weights(bins);
    for (int bin = 0; bin < bins; ++bin)
      weights[bin] = rows_->box.at(values_, row, which * bins + bin);
    softmax(weights);
    float mean = 0;
    for (int bin = 0; bin < bins; ++bin) mean += weights[bin] * static_cast<float>(bin);
    return mean;
  }

  Box place(size_t row) const {
    const auto [a, b, c, d] =
        std::array{number(row, 0), number(row, 1), number(row, 2), number(row, 3)};
    const auto [x, y, width, height] = rows_->anchors.empty() ? Anchor() : rows_->anchors[row];
    switch (layout_->places) {
      case BoxLayout::kCorners:
        return {a, b, c, d};
      case BoxLayout::kYFirst:
        return {b, a, d, c};
      case BoxLayout::kCentres:
        return Box::around(a, b, c, d);
      case BoxLayout::kSizes:
        return {a, b, a + c, b + d};
      case BoxLayout::kCells:
        return Box::around(x + a * width, y + b * height, grown(c) * width, grown(d) * height);
      case BoxLayout::kDistances:
        return {x - a * width, y - b * height, x + c * width, y + d * height};
      case BoxLayout::kOffsets:
        return Box::around(x + a, y + b, c, d);
      case BoxLayout::kPriors:
        return Box::around(x + 0.1F * a * width, y + 0.1F * b * height, grown(0.2F * c) * width,
                           grown(0.2F * d) * height);
    }
    return {};
  }

  const BoxLayout* layout_;
  const BoxRows* rows_;
  std::span<const Values> values_;
  std::vector<float> scores_;
};

}  // namespace

size_t count_rows(const BoxRows& rows, std::span<const Values> values) {
  size_t count = rows.anchors.empty() ? SIZE_MAX : rows.anchors.size();
  for (const HeadField& field : {rows.box, rows.scores, rows.objectness, rows.label}) {
    if (!field) continue;
    const size_t held = values[field.tensor].size() / field.columns;
    count = std::min(count, field.plane == 0 || field.plane == held ? held : 0);
  }
  for (size_t row = 0; (rows.image || rows.count) && row < count; ++row) {
    if ((rows.image && rows.image.at(values, row) < 0) ||
        (rows.count && static_cast<float>(row) >= rows.count.at(values, 0)))
      return row;
  }
  return count;
}

void read_boxes(const BoxLayout& layout, std::span<const Values> values, Shape input, float least,
                bool minor, std::vector<Object>& found, std::vector<size_t>* from_rows) {
  for (const BoxRows& rows : layout.levels)
    RowReader(layout, rows, values).read(input, least, minor, found, from_rows);
}

}  // namespace nnfuzz
