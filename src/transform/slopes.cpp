#include "transform/slopes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnfuzz {
namespace {

constexpr float kMomentum = 0.7F;
constexpr float kWarpProbesAStride = 4;

// The cell at or before a pixel along one side, and the share that the next cell has in it.
std::pair<int, float> cell_at(int pixel, int length) {
  const float place =
      static_cast<float>(pixel * (kFieldSide - 1)) / static_cast<float>(std::max(length - 1, 1));
  const int cell = std::min(static_cast<int>(place), kFieldSide - 2);
  return {cell, place - static_cast<float>(cell)};
}

int16_t within(Range range, float amount) {
  return static_cast<int16_t>(std::clamp<int>(static_cast<int>(amount), range.low, range.high));
}

// Measures slopes around one recipe.
class Probe {
 public:
  Probe(Mutator& mutator, ConstPixels seed, std::span<const float> gradient, const Recipe& recipe)
      : mutator_(&mutator),
        seed_(seed),
        gradient_(gradient),
        recipe_(recipe),
        less_(seed.size()),
        more_(seed.size()) {}

  // For each grey level of the largest change that the amount makes, which the constraint limits.
  float slope(size_t index, int16_t Step::* amount, float reach) {
    const Step& step = recipe_.slots[index];
    const auto render = [&](float change, Pixels image) {
      Recipe moved = recipe_;
      moved.slots[index].*amount =
          within(mutator_->range(step.transform), static_cast<float>(step.*amount) + change);
      mutator_->render(seed_, moved, image);
    };
    render(-reach, less_);
    render(reach, more_);
    float sum = 0;
    for (size_t i = 0; i < more_.size(); ++i)
      sum += gradient_[i] * static_cast<float>(more_[i] - less_[i]);
    return sum / static_cast<float>(std::max(difference(more_, less_).largest, 1));
  }

 private:
  Mutator* mutator_;
  ConstPixels seed_;
  std::span<const float> gradient_;
  Recipe recipe_;
  std::vector<uint8_t> less_;
  std::vector<uint8_t> more_;
};

// The step is stretched to its full range first, so that the cells alone say how strong it is.
void move_cells(std::span<const float> slopes, float stride, Range range, int channels, Step& step,
                Field& field) {
  const float kept = static_cast<float>(step.amount) / static_cast<float>(range.high);
  for (size_t cell = 0; cell < kFieldCells; ++cell) {
    const float value = kept * static_cast<float>(field[cell * channels]) -
                        std::copysign(stride * kFullCell, slopes[cell]);
    set_cell(field, channels, cell, within({-kFullCell, kFullCell}, value));
  }
  step.amount = static_cast<int16_t>(range.high);
}

}  // namespace

std::array<float, kFieldCells> field_slopes(Shape shape, std::span<const float> gradient) {
  std::array<float, kFieldCells> slopes{};
  const float* value = gradient.data();
  for (int y = 0; y < shape.height; ++y) {
    std::array<float, kFieldSide> row{};
    for (int x = 0; x < shape.width; ++x, value += shape.channels) {
      const float light = std::accumulate(value, value + shape.channels, 0.0F);
      const auto [cell, next] = cell_at(x, shape.width);
      row[cell] += light * (1 - next);
      row[cell + 1] += light * next;
    }
    const auto [cell, next] = cell_at(y, shape.height);
    for (int x = 0; x < kFieldSide; ++x) {
      slopes[cell * kFieldSide + x] += row[x] * (1 - next);
      slopes[(cell + 1) * kFieldSide + x] += row[x] * next;
    }
  }
  return slopes;
}

Drawn Descent::step(Mutator& mutator, ConstPixels seed, std::span<const float> gradient,
                    float stride, Recipe& recipe, Pixels image) {
  const Shape shape = mutator.shape();
  Probe probe(mutator, seed, gradient, recipe);
  Recipe next = recipe;
  std::array<float, Recipe::kMaxSteps> slopes{};  // of the pixel steps
  float steepest = 0;
  for (size_t i = 0; i < recipe.count; ++i) {
    Step& step = next.slots[i];
    const Range range = mutator.range(step.transform);
    const auto reach = static_cast<float>(range.reach());
    if (is_warp(step)) {
      // A gradient holds for a move of under a pixel, so a larger image takes a smaller share.
      const float little = std::max(2 * reach / static_cast<float>(shape.width), 1.0F);
      for (int16_t Step::* amount : {&Step::amount, &Step::amount_y}) {
        if (amount == &Step::amount_y && step.transform->extra != Extra::kAmountY) break;
        step.*amount = within(range, static_cast<float>(step.*amount) -
                                         std::copysign(kWarpProbesAStride * stride * little,
                                                       probe.slope(i, amount, little)));
      }
    } else if (uses_field(step)) {
      const auto cells = field_slopes(shape, gradient);
      float total = 1e-30F;
      for (const float slope : cells) total += std::fabs(slope);
      for (size_t cell = 0; cell < kFieldCells; ++cell)
        momentum_[cell] = kMomentum * momentum_[cell] + cells[cell] / total;
      move_cells(momentum_, stride, range, shape.channels, step, next.field);
      steepest = std::max(steepest, total);
    } else if (!is_sparse(step)) {
      slopes[i] = probe.slope(i, &Step::amount, std::max(reach / 4, 1.0F));
      steepest = std::max(steepest, std::fabs(slopes[i]));
    }
  }
  // The pixel steps share the constraint, so each moves by what it gains for its part of that.
  for (size_t i = 0; i < recipe.count; ++i) {
    if (slopes[i] == 0) continue;
    Step& step = next.slots[i];
    const Range range = mutator.range(step.transform);
    const float move = stride / 2 * static_cast<float>(range.reach()) * slopes[i] / steepest;
    step.amount = within(range, static_cast<float>(step.amount) - move);
  }
  const Drawn drawn = mutator.fitted(seed, next, image);
  if (drawn) {
    recipe = next;
  } else {
    mutator.render(seed, recipe, image);
  }
  return drawn;
}

}  // namespace nnfuzz
