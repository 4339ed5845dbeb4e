// Reads the headroom's peaks; see triage.h.
#include <algorithm>
#include <mutex>
#include "graph/taps.h"
#include "runtime/feeder.h"
#include "triage/triage.h"

namespace nnfuzz {

void measure_peaks(Headroom& headroom, const SeedIndex& seeds, const Model& model, size_t most,
                   WorkerPool& pool, const Deadline& deadline) {
  constexpr size_t kFewest = 2;
  Headroom highest = headroom;
  std::erase_if(highest, [](const LayerHigh& high) { return high.seed == kNoSeed; });
  std::ranges::stable_sort(highest, std::greater{}, &LayerHigh::value);
  highest.resize(std::min(highest.size(), std::max(most, kFewest)));

  TapBuilder builder(model.graph());
  std::vector<std::string> tensors;
  for (const LayerSite& site : named_layers(model.graph(), seeds.store().settings().search.layers))
    tensors.push_back(builder.as_float(site.tensor, ElementType::kUnknown));
  const Session session(builder.finish(tensors), SessionSettings::plain(model.spec().onnxruntime));
  std::mutex writing;
  pool.run(highest.size(), [&](int /*worker*/, size_t i) {
    if (i >= kFewest && deadline.passed()) return;
    Rebuilder rebuilder(seeds);
    const ImageSpan image = rebuilder.render(highest[i].seed, highest[i].recipe).first;
    Feeder feeder(model.input(), model.preprocess());
    const std::vector<Tensor> values =
        session.run({feeder.tensor(image, std::max(model.input().fixed_batch, 1))}, tensors);
    const std::scoped_lock guard(writing);
    for (size_t layer = 0; layer < values.size(); ++layer) {
      for (const float value : values[layer].floats()) {
        if (std::isfinite(value))
          headroom[layer].peak = std::max(headroom[layer].peak, std::fabs(value));
      }
    }
  });
}

}  // namespace nnfuzz
