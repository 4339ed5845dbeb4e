// Reads a head's tensors as boxes, a mask or labels; see head.h.
#include <bit>
#include <cmath>
#include "runtime/heads/head.h"

namespace nnfuzz {
namespace {

using Values = std::span<const float>;

bool all_finite(Values values) {
  constexpr uint32_t kExponent = 0x7f800000;
  uint32_t highest = 0;
  for (const float value : values)
    highest = std::max(highest, std::bit_cast<uint32_t>(value) & kExponent);
  return highest != kExponent;
}

float logistic(float logit) { return 1 / (1 + std::exp(-logit)); }

class BoxReader {
 public:
  BoxReader(const Head& head, Shape input, Shape image, float threshold, std::vector<Object>& found)
      : head_(&head),
        input_(input),
        least_(std::min(0.01F, threshold / 8)),
        across_(static_cast<float>(image.width) / (head.normalised ? 1 : input.width)),
        down_(static_cast<float>(image.height) / (head.normalised ? 1 : input.height)),
        scores_(std::max(head.columns, 1)),
        found_(&found) {}

  void read_rows(Values table) {
    const size_t rows = table.size() / head_->columns;
    const size_t first = head_->objectness ? 5 : 4;
    const size_t step = head_->planar ? rows : 1;
    // The highest score of every anchor at once, which is quick where they run class by class.
    std::vector<float> highest(head_->planar ? rows : 0);
    for (size_t label = 0; head_->planar && std::cmp_less(label, head_->classes); ++label) {
      const float* scores = &table[(first + label) * rows];
      for (size_t row = 0; row < rows; ++row) highest[row] = std::max(highest[row], scores[row]);
    }
    for (size_t row = 0; row < rows; ++row) {
      const auto at = [&, start = head_->planar ? row : row * head_->columns](size_t column) {
        return table[start + column * step];
      };
      const float objectness = head_->objectness ? at(4) : 1;
      if (objectness < least_ || (head_->planar && highest[row] < least_)) continue;
      for (int label = 0; label < head_->classes; ++label)
        scores_[label] = objectness * at(first + label);
      add_classes(head_->layout == Head::kGrid ? in_cell(row, {at(0), at(1), at(2), at(3)})
                                               : Box::around(at(0), at(1), at(2), at(3)),
                  0);
    }
  }

  void read_boxed(Values table) {
    for (size_t start = 0; start + head_->columns <= table.size(); start += head_->columns)
      add(corners(table.subspan(start)), table[start + 5], table[start + 4]);
  }

  void read_listed(Values boxes, Values labels, Values scores) {
    for (size_t i = 0; i < std::min({boxes.size() / 4, labels.size(), scores.size()}); ++i)
      add(corners(boxes.subspan(4 * i)), labels[i], scores[i]);
  }

  void read_pair(Values boxes, Values scores) {
    const size_t columns = head_->columns;
    for (size_t i = 0; i < std::min(boxes.size() / 4, scores.size() / columns); ++i) {
      std::ranges::copy(scores.subspan(i * columns, columns), scores_.begin());
      if (head_->sigmoid) std::ranges::transform(scores_, scores_.begin(), logistic);
      if (head_->softmax) {
        const float most = std::ranges::max(scores_);
        float sum = 0;
        for (float& score : scores_) sum += score = std::exp(score - most);
        for (float& score : scores_) score /= sum;
      }
      const Values box = boxes.subspan(4 * i);
      const bool apart = head_->layout == Head::kApart;
      add_classes(apart ? corners(box) : Box::around(box[0], box[1], box[2], box[3]),
                  apart && columns > 1 ? 1 : 0);
    }
  }

 private:
  Box corners(Values box) const {
    return head_->y_first ? Box{box[1], box[0], box[3], box[2]}
                          : Box{box[0], box[1], box[2], box[3]};
  }

  Box in_cell(size_t cell, const std::array<float, 4>& raw) const {
    for (const int stride : head_->strides) {
      const size_t across = (input_.width + stride - 1) / stride;
      const size_t cells = across * ((input_.height + stride - 1) / stride);
      if (cell < cells) {
        const size_t line = cell / across;
        return Box::around(raw[0] + static_cast<float>(cell % across),
                           raw[1] + static_cast<float>(line), std::exp(std::min(raw[2], 20.0F)),
                           std::exp(std::min(raw[3], 20.0F)))
            .scaled(stride, stride);
      }
      cell -= cells;
    }
    return {};
  }

  void add(const Box& box, float label, float score, bool minor = false) {
    if (score >= least_ && label >= 0 && label < head_->classes && box.area() > 0)
      found_->push_back({box.scaled(across_, down_), static_cast<int32_t>(label), score, minor});
  }

  void add_classes(const Box& box, int first) {
    const auto best = std::max_element(scores_.begin() + first, scores_.begin() + head_->classes) -
                      scores_.begin();
    for (int label = first; label < head_->classes; ++label)
      add(box, label, scores_[label], label != best);
  }

  const Head* head_;
  Shape input_;
  float least_;
  float across_;
  float down_;
  std::vector<float> scores_;
  std::vector<Object>* found_;
};

// A coarse mask's scores are enlarged bilinearly, as the models' own pipelines do it.
class MaskReader {
 public:
  MaskReader(const Head& head, Values scores, float threshold)
      : head_(&head),
        scores_(scores),
        cells_(static_cast<size_t>(head.height) * head.width),
        cut_(head.sigmoid ? std::log(threshold / (1 - threshold)) : threshold),
        best_(cells_) {
    std::vector<float> highest(head.columns > 1 ? cells_ : 0, -INFINITY);
    for (int label = 0; head.columns > 1 && label < head.columns; ++label) {
      for (size_t cell = 0; cell < cells_; ++cell) {
        if (at(cell, label) <= highest[cell]) continue;
        highest[cell] = at(cell, label);
        best_[cell] = static_cast<uint8_t>(label);
      }
    }
    for (size_t cell = 0; head.columns == 1 && cell < cells_; ++cell)
      best_[cell] = head.open
                        ? static_cast<uint8_t>(std::clamp<float>(scores[cell], 0, head.classes - 1))
                    : scores[cell] > cut_ ? 1
                                          : 0;
  }

  std::vector<uint8_t> mask(Shape image) const {
    if (image.height == head_->height && image.width == head_->width) return best_;
    std::vector<uint8_t> all;
    for (int y = 0; y < image.height; ++y) {
      const auto [top, bottom, down] = between(y, image.height, head_->height);
      for (int x = 0; x < image.width; ++x) {
        const auto [left, right, across] = between(x, image.width, head_->width);
        const size_t width = head_->width;
        all.push_back(blend(
            {top * width + left, top * width + right, bottom * width + left,
             bottom * width + right},
            {(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across}));
      }
    }
    return all;
  }

 private:
  float at(size_t cell, int label) const {
    return scores_[head_->planar ? label * cells_ + cell : cell * head_->columns + label];
  }

  static std::tuple<size_t, size_t, float> between(int place, int length, int cells) {
    const float exact = std::clamp((place + 0.5F) * cells / length - 0.5F, 0.0F, cells - 1.0F);
    const auto low = static_cast<int>(exact);
    return {low, std::min(low + 1, cells - 1), exact - low};
  }

  // Among the classes that lead in the four cells.
  uint8_t blend(const std::array<size_t, 4>& cells, const std::array<float, 4>& weights) const {
    const uint8_t nearest = best_[cells[std::ranges::max_element(weights) - weights.begin()]];
    if (head_->open ||
        std::ranges::all_of(cells, [&](size_t cell) { return best_[cell] == nearest; }))
      return nearest;
    const auto score = [&](int label) {
      float sum = 0;
      for (size_t i = 0; i < cells.size(); ++i) sum += weights[i] * at(cells[i], label);
      return sum;
    };
    if (head_->columns == 1) return score(0) > cut_ ? 1 : 0;
    return best_[std::ranges::max(cells, {}, [&](size_t cell) { return score(best_[cell]); })];
  }

  const Head* head_;
  Values scores_;
  size_t cells_;
  float cut_;
  std::vector<uint8_t> best_;
};

}  // namespace

void decode_answer(const Head& head, std::span<const Values> tensors, Shape input, Shape image,
                   float threshold, Annotation& answer) {
  answer.objects.clear();
  answer.mask.clear();
  answer.finite = std::ranges::all_of(tensors, all_finite);
  if (!answer.finite) return;
  BoxReader boxes(head, input, image, threshold, answer.objects);
  switch (head.layout) {
    case Head::kRows:
    case Head::kGrid:
      return boxes.read_rows(tensors[0]);
    case Head::kBoxed:
      return boxes.read_boxed(tensors[0]);
    case Head::kListed:
      return boxes.read_listed(tensors[0], tensors[1], tensors[2]);
    case Head::kApart:
    case Head::kQueries:
      return boxes.read_pair(tensors[0], tensors[1]);
    case Head::kMask:
      answer.mask = MaskReader(head, tensors[0], threshold).mask(image);
      return;
    case Head::kLabels:
      for (const float score : tensors[0])
        answer.objects.push_back({.label = static_cast<int32_t>(answer.objects.size()),
                                  .score = head.sigmoid ? logistic(score) : score});
  }
}

}  // namespace nnfuzz
