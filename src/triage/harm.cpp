#include "triage/harm.h"

#include <numeric>

#include "base/interrupt.h"
#include "graph/taps.h"

namespace nnfuzz {
namespace {

// Some consecutive layers.
struct LayerGroup {
  size_t first = 0;
  size_t count = 0;
  double harm = 0;
};

class Intervention {
 public:
  Intervention(const Model& main, const LayerPairs& pairs, std::span<const LayerErrors> images,
               Divergence divergence, WorkerPool& pool)
      : main_(&main),
        batch_(pairs.batch),
        images_(images),
        pool_(&pool),
        undisturbed_(images.size()),
        divergence_(divergence) {
    TapBuilder builder(main.graph());
    for (const LayerPair& pair : pairs.all)
      feeds_.push_back(builder.disturb(pair.main.tensor, pair.main_type));
    for (const auto& [name, type, dims] : main.signature().outputs)
      outputs_.push_back(type == ElementType::kUnknown ? name : builder.as_float(name, type));
    session_.emplace(builder.finish(outputs_), main.session_settings());
    pool.run(images.size(),
             [&](int /*worker*/, size_t i) { undisturbed_[i] = run(images[i], {}); });
    for (const PredictionBatch& output : undisturbed_) divergence_.note({&output, 0});
  }

  void measure(std::span<LayerGroup> groups) const {
    std::vector<double> harm(groups.size() * images_.size());
    pool_->run(harm.size(), [&](int /*worker*/, size_t task) {
      throw_if_interrupted();
      const LayerGroup& group = groups[task / images_.size()];
      const LayerErrors& image = images_[task % images_.size()];
      const Output before{&undisturbed_[task % images_.size()], 0};
      const auto is_exact = [](const Tensor& error) { return error.bytes.empty(); };
      if (!before.finite() ||
          std::ranges::all_of(std::span(image.errors).subspan(group.first, group.count), is_exact))
        return;
      const PredictionBatch after = run(image, group);
      // An output that is not finite is as far off as an unrelated one.
      harm[task] = after.predicted[0] == kNotFinite ? 2 * divergence_.size(before)
                                                    : divergence_.between(before, {&after, 0});
    });
    for (size_t task = 0; task < harm.size(); ++task)
      groups[task / images_.size()].harm += harm[task];
  }

 private:
  PredictionBatch run(const LayerErrors& image, const LayerGroup& group) const {
    const Tensor zero = Tensor::of_floats({}, std::array{0.0F});
    std::vector<NamedTensor> inputs{image.input};
    for (size_t i = 0; i < feeds_.size(); ++i) {
      const bool disturbed =
          i >= group.first && i < group.first + group.count && !image.errors[i].bytes.empty();
      inputs.push_back({feeds_[i], disturbed ? image.errors[i] : zero});
    }
    std::vector<std::vector<float>> values;
    for (const Tensor& tensor : session_->run(inputs, outputs_)) {
      values.push_back(tensor.floats());
      values.back().resize(values.back().size() / batch_);
    }
    return read_essentials(main_->head(), values, main_->shape(), main_->spec().score_threshold);
  }

  const Model* main_;
  size_t batch_;
  std::span<const LayerErrors> images_;
  WorkerPool* pool_;
  std::vector<std::string> feeds_;
  std::vector<std::string> outputs_;
  std::optional<Session> session_;
  std::vector<PredictionBatch> undisturbed_;
  Divergence divergence_;
};

}  // namespace

std::vector<double> measure_harm(const Model& main, const LayerPairs& pairs,
                                 std::span<const LayerErrors> images, Divergence divergence,
                                 WorkerPool& pool, const Deadline& deadline) {
  constexpr size_t kMostFirstGroups = 24;
  constexpr size_t kMostHalvings = 24;
  // A group with less of the harm holds no layer worth naming.
  constexpr double kLeastShare = 0.005;
  const Intervention intervention(main, pairs, images, divergence, pool);
  const size_t layers = pairs.all.size();
  const size_t size = (layers + kMostFirstGroups - 1) / kMostFirstGroups;
  std::vector<LayerGroup> groups;
  // Disturbing a layer may change how many rows an output has, and the output's own error would
  // then not fit it. So outputs, which come last, are tried alone.
  const size_t inner = std::ranges::count_if(pairs.all, [&](const LayerPair& pair) {
    return main.head().keeps_rows || std::ranges::count(main.head().tensors, pair.main.tensor) == 0;
  });
  for (size_t first = 0; first < layers; first += groups.back().count)
    groups.push_back({first, first < inner ? std::min(size, inner - first) : 1});
  intervention.measure(groups);
  const auto total = [&] {
    return std::transform_reduce(groups.begin(), groups.end(), 0.0, std::plus(),
                                 [](const LayerGroup& one) { return one.harm; });
  };
  for (size_t halving = 0; halving < kMostHalvings && !deadline.passed(); ++halving) {
    const auto worst = std::ranges::max_element(
        groups, {}, [](const LayerGroup& one) { return one.count > 1 ? one.harm : 0; });
    if (worst->count == 1 || worst->harm <= kLeastShare * total()) break;
    const size_t half = worst->count / 2;
    std::array halves{LayerGroup{worst->first, half},
                      LayerGroup{worst->first + half, worst->count - half}};
    intervention.measure(halves);
    *worst = halves[0];
    groups.push_back(halves[1]);
  }
  std::vector<double> shares(layers);
  const double whole = total();
  for (const auto [first, count, harm] : groups)
    std::fill_n(&shares[first], count, whole > 0 ? harm / whole / static_cast<double>(count) : 0);
  return shares;
}

}  // namespace nnfuzz
