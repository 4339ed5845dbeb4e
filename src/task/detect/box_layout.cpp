// Tells a detector's head from its outputs; see box_head.h.
#include <fmt/ranges.h>

#include "base/text.h"
#include "task/detect/box_head.h"

namespace nnfuzz {
namespace {

bool is_named(const NamedTensor& output, std::string_view word) {
  return lower_case(output.name).find(word) != std::string::npos;
}

// The strides of the usual feature pyramids that give so many cells; empty if none does.
std::vector<int> strides_for(int64_t cells, Shape input) {
  for (const std::vector<int>& strides :
       {std::vector{8, 16, 32}, {8, 16, 32, 64}, {4, 8, 16, 32}, {16, 32}}) {
    int64_t sum = 0;
    for (const int stride : strides)
      sum += int64_t{(input.height + stride - 1) / stride} * ((input.width + stride - 1) / stride);
    if (sum == cells) return strides;
  }
  return {};
}

// No box in pixels stays this near the origin.
bool are_shares(const std::vector<float>& places) {
  return !places.empty() && std::ranges::max(places) < 4;
}

// One tensor with a row for each box.
class BoxTable {
 public:
  BoxTable(const NamedTensor& output, const HeadClues& clues)
      : output_(&output), clues_(&clues), values_(output.tensor.floats()) {
    const int64_t first = output.tensor.dims[1];
    const int64_t second = output.tensor.dims[2];
    // Few detections may have been left, of a list; and few anchors, of a small image.
    const bool first_is_cells = !strides_for(first, clues.input).empty() ||
                                (first % 3 == 0 && !strides_for(first / 3, clues.input).empty());
    planar_ = first >= 5 && second != 6 &&
              (!strides_for(second, clues.input).empty() || (first < second && !first_is_cells));
    rows_ = planar_ ? second : first;
    columns_ = static_cast<int>(planar_ ? first : second);
  }

  // Empty if its shape and values do not settle it.
  std::string guess() const {
    const int named = clues_->named_classes;
    const bool cells = !strides_for(rows_, clues_->input).empty();
    const bool anchors = rows_ % 3 == 0 && !strides_for(rows_ / 3, clues_->input).empty();
    if (columns_ < 5) return {};
    if (lower_case(clues_->graph.metadata("end2end")) == "true" && !planar_) return "end2end";
    if (planar_) return cells || columns_ == named + 4 ? "yolov8" : "";
    const std::vector<float> last = column(columns_ - 1);
    if (columns_ == 6 && !cells && !anchors &&
        std::ranges::all_of(last, [](float v) { return v == std::floor(v); }))
      return "end2end";
    // A raw grid has offsets within cells, and logarithms of sizes.
    if (cells && is_raw()) return "yolox";
    if (named > 0 && (columns_ == named + 4 || columns_ == named + 5))
      return columns_ == named + 4 ? "yolov8" : "yolov5";
    return anchors ? "yolov5" : "";
  }

  BoxLayout head(const std::string& decode) const {
    const int named = clues_->named_classes;
    BoxLayout head{.decode = decode,
                   .tensors = {output_->name},
                   .columns = columns_,
                   .planar = planar_,
                   .objectness = decode == "yolov5" || decode == "yolox",
                   .normalised = are_shares(column(2)) && are_shares(column(0))};
    head.classes = columns_ - (head.objectness ? 5 : 4);
    // Masks' coefficients or key points may follow the scores.
    if (named > 0 && named < head.classes) head.classes = named;
    if (decode == "end2end") {
      head.kind = BoxLayout::kBoxed;
      head.open = named == 0;
      head.classes = columns_ < 6 ? 0 : head.open ? kOpenClasses : named;
    } else if (decode == "yolox" && is_raw()) {
      head.kind = BoxLayout::kGrid;
      head.normalised = false;
      head.strides = strides_for(rows_, clues_->input);
      if (head.strides.empty()) head.classes = 0;
    }
    return head;
  }

 private:
  std::vector<float> column(int index) const {
    std::vector<float> all(rows_);
    for (int64_t row = 0; row < rows_; ++row)
      all[row] = values_[planar_ ? index * rows_ + row : row * columns_ + index];
    return all;
  }
  // Decoded centres rise along a row of cells, from one side of the image to the other.
  bool is_raw() const {
    const std::vector<float> x = column(0);
    const auto across = static_cast<size_t>(clues_->input.width / 8);
    if (across < 2 || x.size() < across) return false;
    float rise = 0;
    const size_t lines = std::min(x.size() / across, static_cast<size_t>(clues_->input.height / 8));
    for (size_t line = 0; line < lines; ++line)
      rise += (x[line * across + across - 1] - x[line * across]) / static_cast<float>(lines);
    return std::ranges::max(x) < 0.5F * clues_->input.width &&
           (rise < 0.6F || std::ranges::min(column(2)) < 0 || !are_shares(column(2)));
  }

  const NamedTensor* output_;
  const HeadClues* clues_;
  std::vector<float> values_;
  bool planar_ = false;
  int64_t rows_ = 0;
  int columns_ = 0;
};

// Boxes beside a label and a score for each.
std::optional<BoxLayout> listed_head(const NamedTensor& boxes, const HeadClues& clues) {
  const Dims each(boxes.tensor.dims.begin(), boxes.tensor.dims.end() - 1);
  const NamedTensor* labels = nullptr;
  const NamedTensor* scores = nullptr;
  for (const NamedTensor& other : clues.outputs()) {
    if (other.tensor.dims != each || is_named(other, "num") || is_named(other, "indices")) continue;
    const bool counts =
        !is_floating(other.tensor.type) || is_named(other, "label") || is_named(other, "class");
    const NamedTensor*& place =
        (counts && !is_named(other, "score")) || scores != nullptr ? labels : scores;
    if (place == nullptr) place = &other;
  }
  if (labels == nullptr || scores == nullptr) return std::nullopt;
  // TensorFlow's detectors give shares of the image, with y before x.
  const bool tensorflow = is_named(boxes, "detection_boxes");
  std::vector<std::string> tensors{boxes.name, labels->name, scores->name};
  for (const NamedTensor& count : clues.outputs()) {
    if (is_named(count, "num_det") && element_count(count.tensor.dims) == 1)
      tensors.push_back(count.name);
  }
  return BoxLayout{.decode = "torchvision",
                   .kind = BoxLayout::kListed,
                   .tensors = tensors,
                   .classes = clues.named_classes > 0 ? clues.named_classes : kOpenClasses,
                   .open = clues.named_classes == 0,
                   .normalised = tensorflow || are_shares(boxes.tensor.floats()),
                   .y_first = tensorflow,
                   .batched = each.size() > 1};
}

// DETR's last logit stands for no object, and leads in most queries. Its successors have sigmoids.
std::string guess_pair(const NamedTensor& scores, int columns, const HeadClues& clues) {
  const std::vector<float> values = scores.tensor.floats();
  if (std::ranges::min(values) >= 0 && std::ranges::max(values) <= 1) return "ssd";
  if (clues.named_classes > 0 &&
      (columns == clues.named_classes || columns == clues.named_classes + 1))
    return columns == clues.named_classes ? "rtdetr" : "detr";
  size_t led = 0;
  for (size_t first = 0; first < values.size(); first += columns) {
    const auto row = std::span(values).subspan(first, columns);
    led += row.back() == std::ranges::max(row) && row.back() > 0 ? 1 : 0;
  }
  if (2 * led * columns > values.size()) return "detr";
  return std::ranges::max(values) < 0 ? "rtdetr" : "";
}

[[noreturn]] void ask_for_decode(const HeadClues& clues) {
  if (!clues.spec.decode.empty())
    clues.refuse(
        fmt::format("which is not what --decode {} reads; check the flag", clues.spec.decode));
  clues.refuse(fmt::format("which do not show how its boxes are laid out; give --decode, one of {}",
                           fmt::join(kBoxDecoders, ", ")));
}

// The user's word, else the outputs', else that for the model which this is a copy of.
std::string chosen_decode(const std::string& guess, const HeadClues& clues) {
  return !clues.spec.decode.empty() ? clues.spec.decode
         : !guess.empty()           ? guess
                                    : clues.spec.inherited.decode;
}

std::optional<BoxLayout> paired_head(const NamedTensor& boxes, const HeadClues& clues) {
  const auto scores = std::ranges::find_if(clues.outputs(), [&](const NamedTensor& other) {
    const Dims& dims = other.tensor.dims;
    return &other != &boxes && dims.size() == 3 && boxes.tensor.dims.size() == 3 &&
           dims[1] == boxes.tensor.dims[1] && !other.tensor.bytes.empty();
  });
  if (scores == clues.outputs().end()) return std::nullopt;
  const auto columns = static_cast<int>(scores->tensor.dims[2]);
  const std::string decode = chosen_decode(guess_pair(*scores, columns, clues), clues);
  if (decode != "ssd" && decode != "detr" && decode != "rtdetr") ask_for_decode(clues);
  const bool logits = std::ranges::min(scores->tensor.floats()) < 0;
  return BoxLayout{.decode = decode,
                   .kind = decode == "ssd" ? BoxLayout::kApart : BoxLayout::kQueries,
                   .tensors = {boxes.name, scores->name},
                   .classes = columns - (decode == "detr" ? 1 : 0),
                   .columns = columns,
                   .normalised = are_shares(boxes.tensor.floats()),
                   .sigmoid = decode == "rtdetr",
                   .softmax = decode == "detr" || (decode == "ssd" && logits)};
}

}  // namespace

std::optional<BoxLayout> find_box_layout(const HeadClues& clues) {
  // Scores for four classes have the shape of boxes, so a name comes first.
  for (const bool named : {true, false}) {
    for (const NamedTensor& boxes : clues.outputs()) {
      const Dims& dims = boxes.tensor.dims;
      if (dims.size() < 2 || dims.size() > 3 || dims.back() != 4 || named != is_named(boxes, "box"))
        continue;
      if (auto head = listed_head(boxes, clues)) return head;
      if (auto head = paired_head(boxes, clues)) return head;
    }
  }
  for (const NamedTensor& output : clues.outputs()) {
    const Dims& dims = output.tensor.dims;
    if (dims.size() != 3 || std::max(dims[1], dims[2]) < 5 ||
        (!clues.asked && dims[1] == clues.input.height && dims[2] == clues.input.width))
      continue;
    const BoxTable table(output, clues);
    const std::string decode = chosen_decode(table.guess(), clues);
    if (!decode.starts_with("yolo") && decode != "end2end") ask_for_decode(clues);
    BoxLayout head = table.head(decode);
    if (head.classes < 1) ask_for_decode(clues);
    return head;
  }
  return std::nullopt;
}

}  // namespace nnfuzz
