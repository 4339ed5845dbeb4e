#include "task/segment/mask_head.h"

#include "graph/operators.h"
#include "task/features.h"
#include "task/readings.h"

namespace nnfuzz {
namespace {

struct MaskLayout {
  int height = 0;
  int width = 0;
  int columns = 0;       // values for each pixel
  bool planar = false;   // they run column by column
  bool numbers = false;  // they are classes, not scores
  int classes = 0;
  float cut = 0;                    // above which a single score is the foreground
  bool implies_background = false;  // class 0 has no column, and the score `cut` everywhere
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
    for (int label = 0; head.columns > 1 && label < head.classes; ++label) {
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
    if (head_->implies_background && label-- == 0) return head_->cut;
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

// What a single value for each pixel may be, and what speaks against each.
struct Meaning {
  const char* word;
  bool (*is_ruled_out)(float least, float most, bool whole);
  const char* objection;
};

constexpr Meaning kMeanings[] = {
    {"logit", [](float least, float, bool) { return least >= -0.01F; },
     "it is never negative, as in a depth map, which --task embed takes"},
    {"probability", [](float least, float most, bool) { return least < -0.01F || most > 1.01F; },
     "it is not between 0 and 1"},
    {"classes",
     [](float least, float most, bool whole) { return !whole || least < 0 || most > 200; },
     "its values are not class numbers"},
    {"bytes",
     [](float least, float most, bool whole) {
       return !whole || least < 0 || most <= 200 || most > 255;
     },
     "its values do not run from 0 to 255"}};

bool ends_in_sigmoid(const Graph& graph, const std::string& tensor) {
  const Node* node = graph.producer(tensor);
  while (node != nullptr &&
         (is_conversion(*node) || is_op(*node, {"Transpose", "Resize", "Reshape"})))
    node = graph.producer(node->inputs[0]);
  return node != nullptr && is_op(*node, {"Sigmoid"});
}

class MaskHead : public AnnotationHead {
 public:
  // `meaning` is null for a score for each class.
  MaskHead(const std::string& tensor, const MaskLayout& layout, const Meaning* meaning,
           const HeadClues& clues)
      : layout_(layout), meaning_(meaning), has_sigmoids_(ends_in_sigmoid(clues.ends, tensor)) {
    const std::string word = meaning != nullptr          ? meaning->word
                             : layout.implies_background ? "sigmoids"
                                                         : "scores";
    const float threshold = clues.score_threshold;
    const int named = std::min<int>(clues.named_classes, kNoClass);
    layout_.numbers = word == "classes";
    // A single name is that of the foreground.
    layout_.classes =
        std::max(!layout_.numbers ? layout.columns + (layout.implies_background ? 1 : 0)
                 : named > 0      ? named
                                  : kNoClass,
                 2);
    layout_.cut = word == "logit"   ? std::log(threshold / (1 - threshold))
                  : word == "bytes" ? 255 * threshold
                                    : threshold;
    tensors = {tensor};
    gives = "a mask";
    classes = layout_.classes;
    open_classes = layout_.numbers && named != 1;
    fixed_size = static_cast<size_t>(layout.height) * layout.width * layout.columns;
    keeps_rows = !layout_.numbers;
    if (keeps_rows) {
      fields = {{layout.columns == classes ? FieldRole::kClasses : FieldRole::kScore,
                 {0, 0, layout.columns, layout.columns,
                  layout.planar ? fixed_size / layout.columns : 0}}};
    }
    reading = {"mask", "mask:" + word, meaning != nullptr ? "mask" : "mask:" + word,
               Reading::kUsual};
    if (layout.columns == 1 && !layout_.numbers)
      class_names = {{"background", "foreground"}, "its single score"};
  }

  std::string objection(std::span<const ImageValues> images) const override {
    if (meaning_ == nullptr) return has_sigmoids_ ? objection_to_sigmoids(images) : "";
    float least = INFINITY;
    float most = -INFINITY;
    bool whole = true;
    for (const ImageValues& values : images) {
      for (const float value : values[0]) {
        least = std::min(least, value);
        most = std::max(most, value);
        whole = whole && value == std::floor(value);
      }
    }
    return meaning_->is_ruled_out(least, most, whole) ? meaning_->objection : "";
  }

  void annotate(std::span<const Values> values, Shape image,
                Annotation& annotation) const override {
    annotation.mask = MaskReader(layout_, values[0]).mask(image);
  }

 private:
  // Where one of them is the background's, nearly every pixel has a high one.
  std::string objection_to_sigmoids(std::span<const ImageValues> images) const {
    MaskLayout implied = layout_;
    implied.implies_background = true;
    implied.classes = implied.columns + 1;
    implied.cut = 0.2F;
    size_t unclaimed = 0;
    for (const ImageValues& values : images)
      unclaimed += std::ranges::count(
          MaskReader(implied, values[0]).mask({implied.height, implied.width}), 0);
    const bool many = 10 * unclaimed > images.size() * implied.height * implied.width;
    return many == layout_.implies_background ? ""
           : many ? "many pixels have no class, so none is the background"
                  : "every pixel has a class, so one is the background";
  }

  MaskLayout layout_;
  const Meaning* meaning_;
  bool has_sigmoids_;
};

std::optional<MaskLayout> mask_layout(const NamedTensor& output, const HeadClues& clues) {
  Dims dims = output.tensor.dims;
  if ((dims.size() == 2 || dims.size() == 3) && clues.counts_its_pixels(dims[1]))
    dims = {dims[0], clues.input.height, clues.input.width, dims.size() == 3 ? dims[2] : 1};
  if (dims == Dims{clues.input.height, clues.input.width}) dims.insert(dims.begin(), 1);
  if (dims.size() == 3) dims.insert(dims.begin() + 1, 1);
  if (dims.size() != 4) return std::nullopt;
  const bool last = clues.is_spanned_by(dims[1], dims[2]);
  const bool planar = clues.is_spanned_by(dims[2], dims[3]) && (dims[1] <= dims[3] || !last);
  const auto columns = static_cast<int>(dims[planar ? 1 : 3]);
  if ((!planar && !last) || columns > kNoClass) return std::nullopt;
  return MaskLayout{static_cast<int>(dims[planar ? 2 : 1]), static_cast<int>(dims[planar ? 3 : 2]),
                    columns, planar};
}

// A detector's undecoded outputs are coarse maps too: the same channels at several strides, or a
// heat map beside maps of sizes and offsets.
bool looks_like_a_detectors(const MaskLayout& mask, const HeadClues& clues) {
  if (4 * mask.width > clues.input.width + 3) return false;
  int pairs = 0;
  bool mixed = false;
  for (const auto& [name, tensor] : clues.outputs()) {
    if (tensor.dims.size() != 4) continue;
    const int64_t columns = tensor.dims[mask.planar ? 1 : 3];
    if (tensor.dims[2] == mask.width || tensor.dims[3] == mask.width) {
      pairs += columns == 2 ? 1 : columns == 4 ? 2 : 0;
      mixed = mixed || columns != mask.columns;
    } else if (columns == mask.columns) {
      return true;
    }
  }
  return mixed && pairs > 1;
}

void refuse_other_maps(const NamedTensor& output, const MaskLayout& mask, const HeadClues& clues) {
  if (mask.columns == 1 && is_called_depth(output.name, clues)) {
    throw OtherTask(
        "embed",
        fmt::format("{}: its output '{}' is a depth map; if it is a mask, give --task segment",
                    clues.graph.name(), output.name));
  }
  if (looks_like_a_detectors(mask, clues)) {
    clues.refuse(fmt::format(
        "which look like a detector's maps in a layout that nnfuzz does not know; {}. If it is a "
        "segmenter, give --task segment",
        kOwnHead));
  }
}

Readings readings_of(const NamedTensor& output, const MaskLayout& layout, const HeadClues& clues) {
  Readings readings;
  if (layout.columns > 1) {
    readings.push_back(std::make_unique<MaskHead>(output.name, layout, nullptr, clues));
    // A run that was stored with no reading had a score for the background.
    const ModelSpec& spec = clues.spec;
    const bool is_stored =
        clues.asked && !spec.provisional && (spec.decode + spec.inherited.decode).empty();
    if (is_stored || !ends_in_sigmoid(clues.ends, output.name) || layout.columns == kNoClass)
      return readings;
    MaskLayout implied = layout;
    implied.implies_background = true;
    readings.push_back(std::make_unique<MaskHead>(output.name, implied, nullptr, clues));
    return readings;
  }
  for (const Meaning& meaning :
       std::span(kMeanings).subspan(is_floating(output.tensor.type) ? 0 : 2))
    readings.push_back(std::make_unique<MaskHead>(output.name, layout, &meaning, clues));
  // With more than two classes, a map that holds only 0 and 1 is still one of class numbers.
  if (clues.named_classes > 2)
    std::ranges::stable_partition(readings, [](const auto& head) { return head->open_classes; });
  return readings;
}

}  // namespace

std::unique_ptr<Head> find_mask_head(const HeadClues& clues) {
  // A mask may be flattened, or lack the batch axis, and then has the axes of a row of scores.
  const bool is_flat = std::ranges::any_of(clues.ends.outputs(), [&](const Port& port) {
    return port.dims.size() > 1 && (clues.counts_its_pixels(port.dims[1]) ||
                                    port.dims == Dims{clues.input.height, clues.input.width});
  });
  if (!clues.asked && !is_flat && (!clues.has_wide_output() || clues.gives_scores()))
    return nullptr;
  for (const NamedTensor& output : clues.outputs()) {
    const auto layout = mask_layout(output, clues);
    if (!layout) continue;
    if (!clues.asked) refuse_other_maps(output, *layout, clues);
    Readings readings = readings_of(output, *layout, clues);
    for (const auto& head : readings)
      head->batched = std::cmp_equal(output.tensor.dims[0], clues.batch);
    return likeliest_reading(std::move(readings), clues);
  }
  if (!clues.asked) return nullptr;
  clues.refuse("which hold no mask of up to 255 classes over the image; check --task");
}

}  // namespace nnfuzz
