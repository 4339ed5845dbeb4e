#include "triage/blame.h"

#include <algorithm>
#include <cmath>

#include "base/console.h"
#include "base/error.h"
#include "graph/operators.h"
#include "graph/taps.h"
#include "model/overflow.h"
#include "model/predictor.h"
#include "runtime/feeder.h"
#include "triage/harm.h"

namespace nnfuzz {
namespace {

// A model that gives the paired tensors as float32, and may take the main model's in their place.
class Probe {
 public:
  enum class Role { kMain, kOther, kIsolated };

  Probe(const Model& model, const std::vector<LayerPair>& pairs, Role role)
      : feeder_(model.input(), model.preprocess()) {
    TapBuilder builder(model.graph());
    const bool main = role == Role::kMain;
    for (const LayerPair& pair : pairs) {
      const std::string& tensor = main ? pair.main.tensor : pair.other;
      outputs_.push_back(builder.as_float(tensor, main ? pair.main_type : pair.other_type));
      if (role == Role::kIsolated) feeds_.push_back(builder.feed(tensor, pair.other_type));
    }
    session_.emplace(builder.finish(outputs_), model.session_settings());
  }

  NamedTensor input(ImageSpan image, size_t batch) { return feeder_.tensor(image, batch); }
  std::vector<Tensor> run(ImageSpan image, size_t batch, const std::vector<Tensor>& main = {}) {
    std::vector<NamedTensor> inputs{input(image, batch)};
    for (size_t i = 0; i < feeds_.size(); ++i) inputs.push_back({feeds_[i], main[i]});
    return session_->run(inputs, outputs_);
  }

 private:
  Feeder feeder_;
  std::vector<std::string> feeds_;
  std::vector<std::string> outputs_;
  std::optional<Session> session_;
};

struct Power {
  double signal = 0;
  double noise = 0;

  void add(const Tensor& truth, const Tensor& copy) {
    if (truth.dims != copy.dims) return;  // as lists of boxes may
    const std::vector<float> a = truth.floats();
    const std::vector<float> b = copy.floats();
    for (size_t i = 0; i < a.size(); ++i) {
      if (!std::isfinite(a[i])) continue;
      signal += double{a[i]} * a[i];
      noise += (double{a[i]} - b[i]) * (double{a[i]} - b[i]);
    }
  }

  double decibels() const {
    if (noise == 0) return kNoNoiseDb;
    if (!std::isfinite(noise)) return -kNoNoiseDb;
    return std::clamp(10 * std::log10(signal / noise), -kNoNoiseDb, kNoNoiseDb);
  }
};

// With no values where the two are equal, or cannot be compared.
Tensor error_between(const Tensor& truth, const Tensor& copy) {
  if (truth.dims != copy.dims || truth.bytes == copy.bytes) return {};
  std::vector<float> error = copy.floats();
  const std::vector<float> expected = truth.floats();
  for (size_t i = 0; i < error.size(); ++i)
    error[i] = std::isfinite(expected[i]) ? error[i] - expected[i] : 0;
  return Tensor::of_floats(truth.dims, error);
}

// Each image is run some dozens of times to measure the harm, and its errors are held meanwhile.
bool has_room_for_more(const std::vector<LayerErrors>& kept, const Model& main) {
  constexpr size_t kMostBytes = size_t{1} << 29;
  size_t bytes = 0;
  for (const LayerErrors& image : kept) {
    for (const Tensor& error : image.errors) bytes += error.bytes.size();
  }
  return bytes < kMostBytes &&
         kept.size() < std::clamp<size_t>(main.budgets().blame_images / 6, 6, 32);
}

// Up to `limit` of them, spread over the seeds.
Images findings_where(const std::vector<Finding>& findings,
                      const std::function<bool(const Predictions&)>& wanted, size_t limit,
                      Rebuilder& rebuilder, Shape shape) {
  std::vector<const Finding*> own;
  for (const Finding& finding : findings) {
    if (wanted(finding.predictions)) own.push_back(&finding);
  }
  Images images{shape, {}};
  const size_t count = std::min(limit, own.size());
  for (size_t i = 0; i < count; ++i) {
    const ImageSpan image = rebuilder.image(*own[i * own.size() / count]);
    images.add(image[0], *image.photos);
  }
  return images;
}

std::optional<Overflow> overflow_among(const SeedIndex& seeds, const Model& model, size_t place) {
  const RunStore& store = seeds.store();
  const size_t limit = std::min<size_t>(model.budgets().blame_images, 8);
  std::vector<Finding> findings;
  const auto non_finite = [&](const Predictions& predictions) {
    return !predictions.all[place].finite();
  };
  if (!store.settings().kind->seeded) findings = store.findings(1);  // with their pixels
  store.each_finding([&](const Finding& finding) {
    if (finding.seed != kNoSeed && findings.size() < limit && non_finite(finding.predictions))
      findings.push_back(finding);
  });
  Rebuilder rebuilder(seeds);
  return find_overflow(
      model, findings_where(findings, non_finite, limit, rebuilder, store.settings().shape).span());
}

// All that follows an overflow is infinite too, so the first comes first whatever the ratios say.
void put_first(const Overflow& overflow, Blame& blame) {
  blame.overflow = overflow.text;
  LayerNoise layer{overflow.tensor, {overflow.node}, -kNoNoiseDb, -kNoNoiseDb};
  const auto same = std::ranges::find_if(blame.layers, [&](const LayerNoise& one) {
    return one.tensor == overflow.tensor || std::ranges::count(one.nodes, overflow.node) > 0;
  });
  if (same != blame.layers.end()) {
    layer.nodes = same->nodes;
    layer.harm = same->harm;
    blame.layers.erase(same);
  }
  blame.layers.insert(blame.layers.begin(), layer);
}

}  // namespace

std::optional<Blame> blame_layers(const Model& main, const Model& other, ImageSpan images,
                                  WorkerPool& pool, const Deadline& deadline) {
  if (images.count == 0) return Blame{{}, "there are no disagreements to explain"};
  for (const Model* model : {&main, &other}) {
    if (!model->has_graph())
      return Blame{{},
                   fmt::format("no layer is blamed, since those of {} cannot be read on {}",
                               model->name(), model->runtime_record().name)};
  }
  if (deadline.passed()) return std::nullopt;
  const Stopwatch trials;
  const LayerPairs paired = pair_layers(main, other);
  const auto& [pairs, layers, unmatched, batch] = paired;
  if (layers - unmatched < std::clamp<size_t>(layers, 1, 2)) {
    return Blame{{}, "the two models' tensors cannot be matched, by name or by order and shape"};
  }
  // The three probes load and run an image no faster than those two trials did.
  if (deadline.left() < trials.seconds()) return std::nullopt;
  std::vector<std::unique_ptr<Probe>> probes(3);
  pool.run(probes.size(), [&](int /*worker*/, size_t role) {
    probes[role] = std::make_unique<Probe>(role == 0 ? main : other, paired.all,
                                           static_cast<Probe::Role>(role));
  });
  const auto [truth, whole, isolated] = std::tie(*probes[0], *probes[1], *probes[2]);
  std::vector<Power> own(pairs.size());
  std::vector<Power> cumulative(pairs.size());
  std::vector<LayerErrors> kept;
  size_t done = 0;
  for (; done < images.count && (done == 0 || !deadline.passed()); ++done) {
    const ImageSpan image = images.slice(done, 1);
    const std::vector<Tensor> expected = truth.run(image, batch);
    const std::vector<Tensor> running = whole.run(image, batch);
    const std::vector<Tensor> alone = isolated.run(image, batch, expected);
    for (size_t i = 0; i < pairs.size(); ++i) {
      own[i].add(expected[i], alone[i]);
      cumulative[i].add(expected[i], running[i]);
    }
    if (!has_room_for_more(kept, main)) continue;
    kept.push_back({truth.input(image, batch)});
    std::ranges::transform(expected, alone, std::back_inserter(kept.back().errors), error_between);
  }
  Divergence divergence;
  if (other.head().width > 0) {
    const Model untapped = other.unmodified();
    const PredictionBatch outputs = Predictor(untapped, 1).predict(images.slice(0, kept.size()));
    for (size_t i = 0; i < outputs.count; ++i) divergence.note({&outputs, i});
  }
  const std::vector<double> harm = measure_harm(main, paired, kept, divergence, pool, deadline);
  Blame blame;
  for (size_t i = 0; i < pairs.size(); ++i) {
    blame.layers.push_back({pairs[i].main.name, pairs[i].main.nodes, own[i].decibels(),
                            cumulative[i].decibels(), harm[i], i});
  }
  std::ranges::stable_sort(blame.layers, {}, [](const LayerNoise& layer) {
    return std::pair(-layer.harm, layer.own_db);
  });
  if (unmatched > 0) {
    blame.note = fmt::format("{} of {} cannot be matched; their noise counts for the next that can",
                             unmatched, counted(layers, "layer"));
  }
  if (done < images.count) {
    blame.note += fmt::format("{}--time allowed only {} of {}; `nnfuzz resume` takes them all",
                              blame.note.empty() ? "" : "; ", done, counted(images.count, "image"));
  }
  return blame;
}

std::vector<Blame> blame_others(const SeedIndex& seeds, const RunModels& models, WorkerPool& pool,
                                const Deadline& deadline) {
  Rebuilder rebuilder(seeds);
  const std::vector<Finding> findings = seeds.store().findings(1);
  std::vector<Blame> all;
  for (size_t i = 0; i < models.others.size(); ++i) {
    const auto differs = [&](const Predictions& predictions) {
      return predictions.others()[i].code() != predictions.main().code();
    };
    const Images images = findings_where(findings, differs, models.main.budgets().blame_images,
                                         rebuilder, seeds.store().settings().shape);
    try {
      auto blame = blame_layers(models.main, models.others[i], images.span(), pool, deadline);
      if (!blame) break;
      all.push_back(std::move(*blame));
    } catch (const InputError& error) {
      all.push_back({.note = fmt::format("the layers cannot be compared ({})", error.what())});
    }
    if (const auto overflow = overflow_among(seeds, models.others[i], i + 1))
      put_first(*overflow, all.back());
  }
  return all;
}

std::string main_overflow(const SeedIndex& seeds, const RunModels& models) {
  const auto overflow = overflow_among(seeds, models.plain, 0);
  return overflow ? overflow->text : "";
}

std::optional<Graph> with_named_nodes(const Model& model) {
  GraphEdit edit;
  for (const Node& node : model.graph().nodes()) {
    if (node.name.empty() && model.graph().is_activation(node.outputs[0]))
      edit.node_names[node.outputs[0]] = node_name(node);
  }
  if (edit.node_names.empty() && !model.file().graph.has_functions()) return std::nullopt;
  return model.graph().edited(edit);
}

}  // namespace nnfuzz
