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

// The candidates of one row, which differ in class, share its figure.
void add_figures(const FigureReader::ReadRow& read, std::span<const size_t> rows,
                 const Lattice& map, std::span<Object> boxes) {
  for (size_t i = 0; i < boxes.size(); ++i) {
    if (i > 0 && rows[i] == rows[i - 1]) {
      boxes[i].figure = boxes[i - 1].figure;
      continue;
    }
    Figure figure = read(rows[i], boxes[i].box);
    boxes[i].figure =
        std::make_shared<const Figure>(map == Lattice{} ? std::move(figure) : figure.carried(map));
  }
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
    std::vector<size_t> rows;
    read_boxes(layout_, values, input_, std::min(0.01F, threshold_ / 8), true, annotation.boxes,
               figures_ ? &rows : nullptr);
    const Lattice map = Lattice::over(Box::whole(image), input_.width, input_.height);
    if (figures_) add_figures(figures_->for_image(values), rows, map, annotation.boxes);
    std::erase_if(annotation.boxes, [](const Object& one) { return one.box.area() <= 0; });
    for (Object& one : annotation.boxes) one.box = one.box.scaled(map.across, map.down);
  }

  const BoxLayout& layout() const { return layout_; }

  void read_too(FigureReader reader) {
    gives = "boxes and " + reader.gives;
    points = reader.points;
    if (!reader.tensor.empty()) tensors.push_back(reader.tensor);
    for (const auto& one : reader.fields) {
      if (one.second.tensor == 0) unread.reset();
      fields.push_back(one);
    }
    figures_ = std::move(reader);
  }

 private:
  BoxLayout layout_;
  Shape input_;
  float threshold_;
  float overlap_;
  std::optional<FigureReader> figures_;
};

}  // namespace

std::unique_ptr<Head> make_box_head(const HeadRow& row, const Candidate& candidate) {
  return std::make_unique<BoxHead>(row, candidate);
}

std::unique_ptr<Head> head_with_figures(const HeadClues& clues,
                                        std::optional<FigureReader> (*find)(const Leftovers&,
                                                                            const HeadClues&)) {
  const auto& boxes = dynamic_cast<const BoxHead&>(*clues.base);
  const BoxLayout& layout = boxes.layout();
  // Where boxes are relative to anchors, so are key points, each exporter's in its own way.
  if (layout.levels.size() > 1 || !layout.levels[0].anchors.empty()) return nullptr;
  const HeadField& box = layout.levels[0].box;
  Leftovers left{layout};
  if (const auto& spare = boxes.unread)
    left.columns = {0, spare->first, spare->all - spare->first, box.columns, box.plane};
  for (const NamedTensor& output : clues.outputs()) {
    if (std::ranges::count(boxes.tensors, output.name) == 0) left.outputs.push_back(&output);
    if (output.name != boxes.tensors[0]) continue;
    left.rows = element_count(output.tensor.dims) / clues.batch / box.columns;
    if (left.columns) left.table = output.tensor.floats();
  }
  std::optional<FigureReader> reader = find(left, clues);
  if (!reader) return nullptr;
  auto head = std::make_unique<BoxHead>(boxes);
  head->read_too(*std::move(reader));
  return head;
}

}  // namespace nnfuzz
