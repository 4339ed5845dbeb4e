#include "task/segment/mask_head.h"

namespace nnfuzz {
namespace {

struct MaskLayout {
  int height = 0;
  int width = 0;
  int columns = 0;       // values for each pixel
  bool planar = false;   // they run column by column
  bool numbers = false;  // they are classes, not scores
  int classes = 0;
  float cut = 0;  // above which a single score is the foreground
};

// A coarse mask's scores are enlarged bilinearly, as the models' own pipelines do it.
class MaskReader {
 public:
  MaskReader(const MaskLayout& head, Values scores)
      : head_(&head),
        scores_(scores),
        cells_(static_cast<size_t>(head.height) * head.width),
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
      best_[cell] = head.numbers
                        ? static_cast<uint8_t>(std::clamp<float>(scores[cell], 0, head.classes - 1))
                    : scores[cell] > head_->cut ? 1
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
    if (head_->numbers ||
        std::ranges::all_of(cells, [&](size_t cell) { return best_[cell] == nearest; }))
      return nearest;
    const auto score = [&](int label) {
      float sum = 0;
      for (size_t i = 0; i < cells.size(); ++i) sum += weights[i] * at(cells[i], label);
      return sum;
    };
    if (head_->columns == 1) return score(0) > head_->cut ? 1 : 0;
    return best_[std::ranges::max(cells, {}, [&](size_t cell) { return score(best_[cell]); })];
  }

  const MaskLayout* head_;
  Values scores_;
  size_t cells_;
  std::vector<uint8_t> best_;
};

class MaskHead : public AnnotationHead {
 public:
  MaskHead(const std::string& tensor, const MaskLayout& layout) : layout_(layout) {
    tensors = {tensor};
    gives = "a mask";
    classes = layout.classes;
    open_classes = layout.numbers;
    fixed_size = static_cast<size_t>(layout.height) * layout.width * layout.columns;
    if (layout.columns == 1 && !layout.numbers)
      class_names = {{"background", "foreground"}, "its single score"};
  }

  void annotate(std::span<const Values> values, Shape image,
                Annotation& annotation) const override {
    annotation.mask = MaskReader(layout_, values[0]).mask(image);
  }

 private:
  MaskLayout layout_;
};

// A mask may be coarser than the image, though not by as much as a backbone's last features are.
bool spans(int64_t height, int64_t width, Shape input) {
  const double down = static_cast<double>(input.height) / static_cast<double>(height);
  const double across = static_cast<double>(input.width) / static_cast<double>(width);
  return std::min(height, width) > 3 && down > 0.9 && down < 9 &&
         std::fabs(down / across - 1) < 0.1;
}

std::optional<MaskLayout> mask_layout(const NamedTensor& output, const HeadClues& clues) {
  Dims dims = output.tensor.dims;
  if (dims.size() == 3) dims.insert(dims.begin() + 1, 1);
  if (dims.size() != 4) return std::nullopt;
  const bool planar = spans(dims[2], dims[3], clues.input) &&
                      (dims[1] <= dims[3] || !spans(dims[1], dims[2], clues.input));
  if (!planar && !spans(dims[1], dims[2], clues.input)) return std::nullopt;
  const auto columns = static_cast<int>(dims[planar ? 1 : 3]);
  if (columns > kNoClass) return std::nullopt;

  const std::vector<float> values = output.tensor.floats();
  const auto [least, most] = std::ranges::minmax(values);
  const bool numbers =
      columns == 1 &&
      (!is_floating(output.tensor.type) ||
       (most > 1 && std::ranges::all_of(values, [](float v) { return v == std::floor(v); })));
  const int named =
      clues.named_classes > 0 ? std::min<int>(clues.named_classes, kNoClass) : kNoClass;
  const float threshold = clues.score_threshold;
  return MaskLayout{static_cast<int>(dims[planar ? 2 : 1]),
                    static_cast<int>(dims[planar ? 3 : 2]),
                    columns,
                    planar,
                    numbers,
                    numbers ? named : std::max(columns, 2),
                    least < 0 || most > 1 ? std::log(threshold / (1 - threshold)) : threshold};
}

}  // namespace

std::unique_ptr<Head> find_mask_head(const HeadClues& clues) {
  if (!clues.asked && (!clues.has_wide_output() || clues.gives_scores())) return nullptr;
  for (const NamedTensor& output : clues.outputs()) {
    if (const auto layout = mask_layout(output, clues))
      return std::make_unique<MaskHead>(output.name, *layout);
  }
  if (!clues.asked) return nullptr;
  clues.refuse("which hold no mask of up to 255 classes over the image; check --task");
}

}  // namespace nnfuzz
