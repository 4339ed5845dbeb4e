#include "verdict/label_list.h"

#include <unordered_set>

#include "task/label_draws.h"
#include "task/table.h"

namespace nnfuzz {
namespace {

// A stored image has its masks only beside its pixels.
void each_with_outputs(const RunStore& store, const std::function<void(const Seed&)>& visit) {
  store.each_seed(visit, task_of(store.settings().model.spec).parts.mask);
}

struct Turn {
  double turn;
  double delay;
  uint32_t row;
};

// In a first part of the list, each turn is evenly spread up to the latest that it could be.
bool is_a_first_part(std::span<const Turn> sorted) {
  double sum = 0;
  for (const Turn& one : sorted) sum += one.turn / std::min(one.delay, sorted.back().turn);
  const auto count = static_cast<double>(sorted.size());
  return sum >= count / 2 - 3 * std::sqrt(count / 12);
}

}  // namespace

std::vector<uint32_t> rows_to_label(const RunStore& store) {
  // So many disputed images settle the clean ones fairly well. Under conditions the others matter
  // too, since both models may be wrong about them, so the two kinds then take turns.
  constexpr size_t kDisputedFirst = 150;
  constexpr size_t kMostUndisputed = 1000;
  const RunSettings& settings = store.settings();
  const bool classifies = task_of(settings.model.spec).parts.label;
  std::array<std::vector<std::pair<double, uint32_t>>, 2> groups;
  std::unordered_set<uint64_t> seen;
  each_with_outputs(store, [&](const Seed& image) {
    if (!seen.insert(image.checksum).second || (settings.sweep.few_labels && image.truth.labelled))
      return;
    const bool undisputed =
        classifies && image.predictions.main().code() == image.predictions.dissent().code();
    groups[undisputed ? 1 : 0].emplace_back(
        label_draw(image) * (classifies ? 1 : label_delay(image)), image.row);
  });
  std::ranges::for_each(groups, std::ranges::sort);
  auto& [disputed, undisputed] = groups;
  undisputed.resize(
      settings.sweep.conditions.empty() ? 0 : std::min(undisputed.size(), kMostUndisputed));
  std::vector<uint32_t> rows;
  for (size_t i = 0; i < std::max(disputed.size(), kDisputedFirst + undisputed.size()); ++i) {
    if (i < disputed.size()) rows.push_back(disputed[i].second);
    if (i >= kDisputedFirst && i - kDisputedFirst < undisputed.size())
      rows.push_back(undisputed[i - kDisputedFirst].second);
  }
  return rows;
}

// The list has every image whose turn is up to the last one's. So an image's chance to be in it is
// that turn over its delay, or 1. An image from further down stands only for itself.
std::unordered_map<uint32_t, int> label_weights(const RunStore& store) {
  constexpr double kSteps = 4;  // of weight, for an image with no delay
  std::vector<Turn> turns;
  each_with_outputs(store, [&](const Seed& image) {
    const double delay = label_delay(image);
    turns.push_back({label_draw(image) * delay, delay, image.row});
  });
  std::ranges::sort(turns, {}, &Turn::turn);
  size_t sampled = turns.size();
  while (sampled > 1 && !is_a_first_part(std::span(turns).first(sampled))) --sampled;
  std::unordered_map<uint32_t, int> weights;
  for (const auto [turn, delay, row] : turns) {
    const double last = turns[sampled - 1].turn;
    weights[row] = static_cast<int>(
        std::max(std::lround(kSteps * std::max(turn <= last ? delay : 0, last)), 1L));
  }
  return weights;
}

}  // namespace nnfuzz
