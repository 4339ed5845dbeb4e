#include "task/embed/value_head.h"

#include "base/console.h"
#include "image/value_map.h"
#include "task/features.h"
#include "task/readings.h"

namespace nnfuzz {
namespace {

// One image's part of an output, as `cells` groups of `channels` values.
struct ValueLayout {
  int64_t channels = 1;
  int64_t height = 1;
  int64_t width = 1;
  bool planar = false;  // the values run channel by channel
  bool spans = false;   // the cells cover the image

  int64_t cells() const { return height * width; }
  size_t place(int64_t cell, int64_t channel) const {
    return planar ? channel * cells() + cell : cell * channels + channel;
  }
};

// A transformer has a token for each patch of a square, after a class token and perhaps a token for
// distillation or four registers.
bool has_class_token(int64_t tokens) {
  return std::ranges::any_of(std::array{1, 2, 5}, [&](int more) {
    const int64_t side = std::llround(std::sqrt(std::max<int64_t>(tokens - more, 0)));
    return side > 1 && side * side + more == tokens;
  });
}

// A small transformer's tokens and their features can have nearly the proportions of the image.
bool are_tokens(const std::string& output, const Dims& dims, const HeadClues& clues) {
  if (!clues.spec.decode.empty()) return head_name(clues.spec.decode) != kMapHead;
  const bool is_whole = dims[0] == clues.input.height && dims[1] == clues.input.width;
  return !is_called_depth(output, clues) &&
         (is_named(output, {"hidden_state", "token"}) ||
          (has_class_token(dims[0]) && dims[0] != dims[1] && !is_whole));
}

std::optional<ValueLayout> value_layout(const NamedTensor& output, const HeadClues& clues) {
  Dims dims = output.tensor.dims;
  if (dims.size() > 1 && std::cmp_equal(dims[0], clues.batch)) dims.erase(dims.begin());
  std::erase(dims, 1);
  if (dims.empty() || dims.size() > 3 || element_count(dims) == 0) return std::nullopt;
  if (dims.size() == 1 && clues.counts_its_pixels(dims[0]))
    dims = {clues.input.height, clues.input.width};
  if (dims.size() == 1) return ValueLayout{dims[0]};
  // An output may be larger than the image, as an upscaler's is.
  const auto spans = [&](int64_t height, int64_t width) {
    return clues.is_spanned_by(height, width) ||
           (height > clues.input.height &&
            height * clues.input.width == width * clues.input.height);
  };
  if (dims.size() == 2) {
    return spans(dims[0], dims[1]) && !are_tokens(output.name, dims, clues)
               ? ValueLayout{1, dims[0], dims[1], false, true}
               : ValueLayout{dims[1], dims[0]};
  }
  const bool last = spans(dims[0], dims[1]) || (dims[0] == dims[1] && dims[1] != dims[2]);
  if (last && !(spans(dims[1], dims[2]) && dims[0] <= dims[2]))
    return ValueLayout{dims[2], dims[0], dims[1], false, spans(dims[0], dims[1])};
  return ValueLayout{dims[0], dims[1], dims[2], true, spans(dims[1], dims[2])};
}

enum class ValueForm { kWhole, kFirst, kMean, kRelative, kAbsolute };

class ValueHead : public AnnotationHead {
 public:
  ValueHead(const std::string& output, const ValueLayout& layout, ValueForm form)
      : layout_(layout), form_(form) {
    constexpr std::array kDecodes{"vector", "vector:first", "vector:mean", "map:relative",
                                  "map:absolute"};
    const std::string decode = kDecodes.at(static_cast<size_t>(form));
    reading = {head_name(decode), decode, decode, Reading::kStated};
    tensors = {output};
    classes = 1;
    open_classes = dequantized = true;
    score_kind = "values";
    gives = is_map()
                ? fmt::format("a map of {}x{}x{}", layout.height, layout.width, layout.channels)
                : "a vector of " + counted(layout.channels, "feature");
    if (form == ValueForm::kFirst || form == ValueForm::kMean) {
      cautions.push_back(fmt::format(
          "its output '{}' has {} vectors for each image, and only {} is judged; --decode chooses",
          output, with_commas(layout.cells()),
          form == ValueForm::kFirst ? "the first (the class token)" : "their mean"));
    }
  }

  void annotate(std::span<const Values> values, Shape image,
                Annotation& annotation) const override {
    if (std::cmp_not_equal(values[0].size(), layout_.cells() * layout_.channels))
      throw InputError(
          "the output '{}' changes its size with the image; export it with a fixed one",
          tensors[0]);
    annotation.values = std::make_shared<const ValueMap>(is_map() ? map_of(values[0], image)
                                                                  : vector_of(values[0]));
  }

 private:
  bool is_map() const { return form_ >= ValueForm::kRelative; }

  ValueMap vector_of(Values values) const {
    ValueMap pooled{.values = std::vector<float>(layout_.channels)};
    const int64_t cells = form_ == ValueForm::kMean ? layout_.cells() : 1;
    for (int64_t cell = 0; cell < cells; ++cell) {
      for (int64_t c = 0; c < layout_.channels; ++c)
        pooled.values[c] += values[layout_.place(cell, c)] / static_cast<float>(cells);
    }
    return pooled;
  }

  ValueMap map_of(Values values, Shape image) const {
    const auto height = static_cast<int>(layout_.height);
    const auto width = static_cast<int>(layout_.width);
    ValueMap map{height,
                 width,
                 Lattice::over(Box::whole(image), width, height),
                 form_ == ValueForm::kRelative,
                 {values.begin(), values.end()}};
    for (int64_t cell = 0; layout_.planar && cell < layout_.cells(); ++cell) {
      for (int64_t c = 0; c < layout_.channels; ++c)
        map.values[cell * layout_.channels + c] = values[layout_.place(cell, c)];
    }
    return map;
  }

  ValueLayout layout_;
  ValueForm form_;
};

// The likeliest first.
std::vector<ValueForm> forms_of(const std::string& output, const ValueLayout& layout,
                                const HeadClues& clues) {
  using enum ValueForm;
  if (layout.cells() == 1) return {kWhole};
  if (layout.width == 1) {
    return has_class_token(layout.height) ? std::vector{kFirst, kMean} : std::vector{kMean, kFirst};
  }
  if (!layout.spans) return {kMean, kAbsolute, kRelative};
  const bool relative = is_called_depth(output, clues) && clues.stated_task != "metric depth" &&
                        !is_named(output, {"metric"});
  // One channel that nothing describes is most often a depth too.
  return relative || (layout.channels == 1 && !is_called_depth(output, clues))
             ? std::vector{kRelative, kAbsolute}
             : std::vector{kAbsolute, kRelative};
}

// Lower is likelier to be what the model is used for.
int rank_of(const NamedTensor& output, const HeadClues& clues) {
  const std::optional<ValueLayout> layout = value_layout(output, clues);
  if (!layout) return 5;
  if (layout->spans && is_called_depth(output.name, clues)) return 0;
  if (layout->cells() > 1) return 4;
  return is_named(output.name, {"embed"}) ? 1 : is_named_as_features(output.name) ? 2 : 3;
}

}  // namespace

std::vector<std::string> value_head_names() { return {"vector", std::string(kMapHead)}; }

std::unique_ptr<Head> find_value_head(const HeadClues& clues) {
  if (!clues.asked) return nullptr;
  const auto output = std::ranges::min_element(
      clues.outputs(), {}, [&](const NamedTensor& one) { return rank_of(one, clues); });
  const std::optional<ValueLayout> layout =
      output != clues.outputs().end() ? value_layout(*output, clues) : std::nullopt;
  if (!layout) clues.refuse("which hold no vector or map for each image; check --task");
  // A copy is read as its original is.
  const std::string& wanted =
      clues.spec.decode.empty() ? clues.spec.inherited.decode : clues.spec.decode;
  Readings readings;
  for (const ValueForm form : forms_of(output->name, *layout, clues))
    readings.push_back(std::make_unique<ValueHead>(output->name, *layout, form));
  std::ranges::stable_partition(
      readings, [&](const auto& head) { return is_allowed_by(wanted, head->reading); });
  // Images cannot tell these readings apart, so the rest are no rivals.
  std::unique_ptr<Head> head = likeliest_reading(std::move(readings), clues);
  head->rivals.clear();
  if (layout->spans && is_called_depth(output->name, clues)) {
    head->score_kind = "depths";
    head->remarks.emplace_back("a depth map, which is judged against another, with no true depths");
  }
  head->batched =
      output->tensor.dims.size() > 1 && std::cmp_equal(output->tensor.dims[0], clues.batch);
  return head;
}

}  // namespace nnfuzz
