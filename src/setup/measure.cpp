#include "setup/measure.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"

namespace nnfuzz {
namespace {

bool same_values(const Preprocess& a, const Preprocess& b) {
  return a.divisor == b.divisor && a.mean == b.mean && a.deviation == b.deviation && a.bgr == b.bgr;
}

}  // namespace

Blocks blocks_of(DataReader& reader, Console& console, const std::string& task) {
  return [&reader, &console, task](size_t size, const auto& visit) {
    for (Samples batch; reader.next(size, batch);) {
      if (batch.size() == 0) continue;
      visit(batch.images.span());
      console.progress(task, batch.rows.back() + 1, reader.info().rows);
    }
  };
}

Blocks blocks_of(ImageSpan images, Console& console, const std::string& task) {
  return [images, &console, task](size_t size, const auto& visit) {
    for (size_t first = 0; first < images.count; first += size) {
      console.progress(task, first, images.count);
      visit(images.slice(first, std::min(size, images.count - first)));
    }
  };
}

Profile profile_model(const Model& model, const Blocks& blocks, WorkerPool& pool) {
  ParallelPredictor predictor(model, pool);
  Profiler profiler(model.neurons());
  blocks(predictor.block_size(), [&](ImageSpan images) {
    // In order, so that the means do not depend on the number of threads.
    const PredictionBatch results = predictor.predict(images);
    for (size_t i = 0; i < results.count; ++i) profiler.add(results.neurons(i));
  });
  return finish_profile(model, profiler);
}

Profile finish_profile(const Model& model, const Profiler& profiler) {
  Profile profile{.model = fs::path(model.name()).filename().string(),
                  .model_hash = to_hex(model.hash()),
                  .preprocess = model.preprocess().spec,
                  .layers = model.layer_names(),
                  .layer_sizes = model.layer_sizes()};
  profiler.finish(profile);
  return profile;
}

Coverage measure_coverage(const Model& model, const Criteria& criteria, const Blocks& blocks,
                          WorkerPool& pool) {
  ParallelPredictor predictor(model, pool);
  Coverage covered(criteria.space());
  std::vector<std::vector<Feature>> found(pool.size());
  const size_t width = criteria.space().neurons();
  // They are added in groups of one size, so that rounding does not depend on the threads.
  const size_t group = 32 * width;
  std::vector<float> rows;
  blocks(predictor.block_size(), [&](ImageSpan images) {
    const size_t waiting = rows.size();
    rows.resize(waiting + images.count * width);
    predictor.predict(images, [&](int worker, size_t first, const PredictionBatch& results) {
      for (size_t i = 0; i < results.count; ++i) {
        criteria.find_new(results.neurons(i), covered.map, found[worker]);
        std::ranges::copy(results.neurons(i), rows.data() + waiting + (first + i) * width);
      }
    });
    for (std::vector<Feature>& features : found) {
      for (const Feature feature : features) covered.map.add(feature);
      features.clear();
    }
    const size_t whole = rows.size() / group * group;
    covered.covariances.add(std::span(rows).first(whole));
    rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(whole));
  });
  covered.covariances.add(rows);
  return covered;
}

Model load_profiled_model(ModelSpec spec, Taps taps, Profile& profile, const std::string& name) {
  const auto foreign = [&] {
    return InputError(
        "{}: is a profile of another model{}, not of {}; make one with `nnfuzz profile`", name,
        profile.model.empty() ? "" : " (" + profile.model + ")", spec.path);
  };
  if (!profile.model_hash.empty() && profile.model_hash != to_hex(hash_model(spec)))
    throw foreign();
  if (spec.preprocess.empty()) spec.preprocess = profile.preprocess;
  if (taps.layers.empty()) taps.layers = profile.layers;
  Model model(spec, taps);
  if (!profile.preprocess.empty() &&
      !same_values(parse_preprocess(profile.preprocess), model.preprocess())) {
    throw InputError("{}: was made with --preprocess {}, not {}; give the same, or profile again",
                     name, profile.preprocess, model.preprocess().spec);
  }
  profile = select_layers(profile, model.layer_names(), name);
  if (profile.layer_sizes != model.layer_sizes()) throw foreign();
  return model;
}

}  // namespace nnfuzz
