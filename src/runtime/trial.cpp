#include "runtime/trial.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/random.h"
#include "graph/taps.h"
#include "runtime/feeder.h"
#include "runtime/ort/session.h"
#include "runtime/worker/process.h"

namespace nnfuzz {
namespace {

bool first_rows_differ(const Tensor& one, const Tensor& other, size_t batch) {
  const std::vector<float> a = one.floats();
  const std::vector<float> b = other.floats();
  for (size_t i = 0; i < std::min(a.size(), b.size()) / batch; ++i) {
    if (std::fabs(a[i] - b[i]) > 1e-5F * std::fabs(a[i])) return true;
  }
  return false;
}

// The sizes that an exporter may have traced the graph at: those that its Reshapes start with.
std::set<size_t> built_in_batches(const Graph& graph) {
  constexpr int64_t kLargest = 1024;
  std::set<size_t> sizes;
  for (const Node& node : graph.nodes()) {
    const auto shape = node.op == "Reshape" && node.inputs.size() > 1
                           ? graph.constant(node.inputs[1])
                           : std::nullopt;
    if (!shape || shape->type != ElementType::kInt64 || shape->bytes.empty() ||
        !graph.is_activation(node.inputs[0]))
      continue;
    if (const int64_t first = shape->ints()[0]; first > 1 && first <= kLargest) sizes.insert(first);
  }
  return sizes;
}

}  // namespace

Images trial_images(Shape shape, int brightest) {
  Images images{shape, {}};
  images.resize(2);
  Random random(0);
  for (uint8_t& value : images[0]) value = random.below(128);
  for (uint8_t& value : images[1]) value = random.below(brightest + 1);
  return images;
}

Trial run_trial(const std::string& onnxruntime, const Graph& graph, const ImageInput& input,
                const Preprocess& preprocess, const std::vector<std::string>& tensors) {
  const Session session(TapBuilder(graph).finish(tensors), SessionSettings::plain(onnxruntime));
  Trial trial = run_trial(session, graph, input, preprocess, tensors);
  trial.onnxruntime = onnxruntime;
  return trial;
}

Trial run_trial(const Runtime& runtime, const Graph& graph, const ImageInput& input,
                const Preprocess& preprocess, const std::vector<std::string>& tensors) {
  const std::string& scores = tensors[0];
  Feeder feeder(input, preprocess);
  const auto run = [&](size_t batch, int brightest, const std::vector<std::string>& outputs) {
    try {
      return runtime.run({feeder.tensor(trial_images(input.shape, brightest).span(), batch)},
                         outputs);
    } catch (const WorkerFailure& failure) {
      throw InputError(
          "{}: cannot be run on a trial input of {} {}: {}; check the runtime, --size and --layout",
          graph.name(), type_name(input.type), dims_text(input.dims(batch)), failure.what());
    }
  };

  Trial trial{.batch = static_cast<size_t>(std::max(input.fixed_batch, 1)),
              .fixed = input.fixed_batch > 0};
  std::vector<Tensor> values;
  try {
    values = run(trial.batch, 255, tensors);
  } catch (const InputError&) {
    for (const size_t batch :
         input.fixed_batch == 0 ? built_in_batches(graph) : std::set<size_t>{}) {
      try {
        values = run(batch, 255, tensors);
        trial = {.batch = batch, .fixed = true};
        break;
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the first one is thrown
      }
    }
    if (values.empty()) throw;
  }
  if (element_size(values[0].type) == 0) {
    throw InputError("{}: its output '{}' holds no numbers; choose another with --output",
                     graph.name(), scores);
  }
  if (!trial.fixed) {
    // Some graphs declare any batch size, yet have a size of one written into a Reshape.
    try {
      std::vector<Tensor> pair = run(2, 255, tensors);
      if (!pair[0].bytes.empty() && pair[0].bytes.size() == 2 * values[0].bytes.size()) {
        values = std::move(pair);
        trial.batch = 2;
      }
    } catch (const InputError&) {
      trial.batch = 1;
    }
  }
  trial.batch_dependent =
      std::ranges::any_of(graph.nodes(),
                          [](auto& node) { return node.op.starts_with("DynamicQ"); }) ||
      (trial.batch > 1 &&
       first_rows_differ(values[0], run(trial.batch, 15, {scores})[0], trial.batch));
  for (size_t i = 0; i < tensors.size(); ++i) trial.tensors[tensors[i]] = std::move(values[i]);
  return trial;
}

}  // namespace nnfuzz
