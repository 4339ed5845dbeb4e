#include "task/detect/box_head.h"

#include "task/detect/objections.h"

namespace nnfuzz {
namespace {

// Masks' coefficients or key points may follow the scores.
std::optional<Columns> unread_columns(const BoxLayout& layout) {
  const BoxRows& rows = layout.levels[0];
  std::vector<bool> read(rows.box.columns);
  HeadField scores = rows.scores;
  scores.count = std::min(scores.count, layout.classes);
  for (const HeadField& field : {rows.box, scores, rows.objectness, rows.label, rows.image}) {
    if (field.tensor == 0) std::fill_n(read.begin() + field.first, field.count, true);
  }
  const auto first = static_cast<int>(std::ranges::find(read, false) - read.begin());
  if (first == rows.box.columns) return std::nullopt;
  return Columns{first, rows.box.columns, rows.box.plane > 0};
}

class BoxHead : public AnnotationHead {
 public:
  BoxHead(const HeadRow& row, const Candidate& candidate)
      : layout_(candidate.layout),
        input_(candidate.clues.input),
        threshold_(candidate.clues.score_threshold),
        overlap_(row.boxes == HeadRow::kFinal ? INFINITY : candidate.clues.spec.iou_threshold) {
    const BoxRows& rows = layout_.levels[0];
    tensors = layout_.tensors;
    gives = "boxes";
    classes = layout_.classes;
    open_classes = rows.label && candidate.clues.named_classes == 0;
    sparse_classes = layout_.sparse;
    batched = !rows.image &&
              candidate.clues.outputs()[candidate.wiring.outputs[0]].tensor.dims.size() > 2;
    unread = unread_columns(layout_);
    keeps_rows = !rows.label && row.boxes != HeadRow::kFinal;
    for (BoxRows level : layout_.levels) {
      if (!level.label) level.scores.count = std::min(level.scores.count, classes);
      fields.emplace_back(FieldRole::kPlaces, level.box);
      fields.emplace_back(level.label ? FieldRole::kScore : FieldRole::kClasses, level.scores);
      if (level.objectness) fields.emplace_back(FieldRole::kScore, level.objectness);
    }
    usual_preprocess = row.feed.spec;
    is_fed_in_one_way = row.feed.firm;
  }

  std::string objection(std::span<const ImageValues> images) const override {
    return objection_to(layout_, images, input_, threshold_);
  }

  bool is_fed_like(std::string_view name) const override {
    const auto row = std::ranges::find(head_table(), name, &HeadRow::name);
    return name == reading.name ||
           (usual_preprocess.empty() && row != head_table().end() && *row->feed.spec == 0);
  }

  void annotate(std::span<const Values> values, Shape image,
                Annotation& annotation) const override {
    annotation.most_overlap = overlap_;
    read_boxes(layout_, values, input_, std::min(0.01F, threshold_ / 8), true, annotation.boxes);
    std::erase_if(annotation.boxes, [](const Object& one) { return one.box.area() <= 0; });
    const float across = static_cast<float>(image.width) / input_.width;
    const float down = static_cast<float>(image.height) / input_.height;
    for (Object& one : annotation.boxes) one.box = one.box.scaled(across, down);
  }

 private:
  BoxLayout layout_;
  Shape input_;
  float threshold_;
  float overlap_;
};

}  // namespace

std::unique_ptr<Head> make_box_head(const HeadRow& row, const Candidate& candidate) {
  return std::make_unique<BoxHead>(row, candidate);
}

}  // namespace nnfuzz
