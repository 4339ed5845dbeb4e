#include "task/detect/box_head.h"

#include <utility>

namespace nnfuzz {
namespace {

class BoxReader {
 public:
  BoxReader(const BoxLayout& head, Shape input, Shape image, float threshold,
            std::vector<Object>& found)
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
      add_classes(head_->kind == BoxLayout::kGrid ? in_cell(row, {at(0), at(1), at(2), at(3)})
                                                  : Box::around(at(0), at(1), at(2), at(3)),
                  0);
    }
  }

  void read_boxed(Values table) {
    for (size_t start = 0; start + head_->columns <= table.size(); start += head_->columns)
      add(corners(table.subspan(start)), table[start + 5], table[start + 4]);
  }

  void read_listed(Values boxes, Values labels, Values scores, float count) {
    const size_t rows = std::min({boxes.size() / 4, labels.size(), scores.size()});
    for (size_t i = 0; i < rows && static_cast<float>(i) < count; ++i)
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
      const bool apart = head_->kind == BoxLayout::kApart;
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

  const BoxLayout* head_;
  Shape input_;
  float least_;
  float across_;
  float down_;
  std::vector<float> scores_;
  std::vector<Object>* found_;
};

// How models with that layout are mostly fed; empty if there is no custom.
std::string customary_preprocess(const BoxLayout& layout) {
  if (layout.decode == "yolox") return "raw:bgr:letterbox=corner";
  if (layout.kind == BoxLayout::kQueries) return layout.softmax ? "imagenet:stretch" : "unit";
  if (layout.kind == BoxLayout::kApart) return "signed";
  return layout.kind == BoxLayout::kListed ? "" : "unit:letterbox";
}

// The other heads give their final boxes.
bool needs_suppression(const BoxLayout& layout) {
  return layout.kind == BoxLayout::kRows || layout.kind == BoxLayout::kGrid ||
         layout.kind == BoxLayout::kApart;
}

// Masks' coefficients or key points may follow the scores.
int first_unread_column(const BoxLayout& layout) {
  if (layout.kind == BoxLayout::kBoxed) return 6;
  const bool table = layout.kind == BoxLayout::kRows || layout.kind == BoxLayout::kGrid;
  return table ? (layout.objectness ? 5 : 4) + layout.classes : layout.columns;
}

class BoxHead : public AnnotationHead {
 public:
  BoxHead(const BoxLayout& layout, const HeadClues& clues)
      : layout_(layout),
        input_(clues.input),
        threshold_(clues.score_threshold),
        overlap_(needs_suppression(layout) ? clues.spec.iou_threshold : INFINITY) {
    tensors = layout.tensors;
    gives = "boxes";
    classes = layout.classes;
    open_classes = layout.open;
    batched = layout.batched;
    decode = layout.decode;
    if (const int first = first_unread_column(layout); first < layout.columns)
      unread = {first, layout.columns, layout.planar};
    usual_preprocess = customary_preprocess(layout);
    sparse_classes = layout.kind == BoxLayout::kListed ||
                     (layout.kind == BoxLayout::kApart && layout.columns > 1);
  }

  void annotate(std::span<const Values> values, Shape image,
                Annotation& annotation) const override {
    annotation.most_overlap = overlap_;
    BoxReader boxes(layout_, input_, image, threshold_, annotation.boxes);
    switch (layout_.kind) {
      case BoxLayout::kRows:
      case BoxLayout::kGrid:
        return boxes.read_rows(values[0]);
      case BoxLayout::kBoxed:
        return boxes.read_boxed(values[0]);
      case BoxLayout::kListed:
        return boxes.read_listed(values[0], values[1], values[2],
                                 values.size() > 3 ? values[3][0] : INFINITY);
      case BoxLayout::kApart:
      case BoxLayout::kQueries:
        return boxes.read_pair(values[0], values[1]);
    }
  }

 private:
  BoxLayout layout_;
  Shape input_;
  float threshold_;
  float overlap_;
};

}  // namespace

std::unique_ptr<Head> find_box_head(const HeadClues& clues) {
  if (!clues.asked && !clues.has_wide_output()) return nullptr;
  if (clues.graph.metadata("task") == "obb")
    clues.refuse("which are turned boxes; nnfuzz takes upright ones");
  if (!clues.asked && clues.gives_scores() &&
      std::ranges::none_of(clues.graph.outputs(), is_box_port))
    return nullptr;
  if (const auto layout = find_box_layout(clues)) return std::make_unique<BoxHead>(*layout, clues);
  if (!clues.asked) return nullptr;
  clues.refuse(
      "which hold no boxes that nnfuzz can read; export it with its decoded boxes and scores");
}

}  // namespace nnfuzz
