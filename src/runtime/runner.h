// uint8 images in; predictions, logits and neuron values out. One Runner serves one thread.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/pool.h"
#include "image/image.h"
#include "runtime/feeder.h"
#include "runtime/model.h"

namespace nnfuzz {

// Valid until the runner's next run.
struct Results {
  size_t count = 0;
  size_t classes = 0;
  size_t neuron_count = 0;
  // The first highest score of the model's own output; -1 if a score is NaN or infinite.
  std::vector<int32_t> predicted;
  std::vector<float> all_logits;
  std::vector<float> all_neurons;
  // Of a model with a head, in place of logits; `predicted` is then 0, or -1.
  std::vector<Annotation> answers;

  // Log-odds up to a constant, whatever kind of score the model gives.
  std::span<const float> logits(size_t i) const { return {&all_logits[i * classes], classes}; }
  std::span<const float> neurons(size_t i) const {
    return {all_neurons.data() + i * neuron_count, neuron_count};
  }
};

// The softmax of `logits` at `label`.
float confidence(std::span<const float> logits, int label);

class Runner {
 public:
  // Every inference has `batch` images (zero: the model's good batch), padded if need be, so that
  // results do not depend on how many were asked for. The model must outlive the runner.
  explicit Runner(const Model& model, size_t batch = 0);

  // Any number of images. Those of another shape are fitted to the model's first.
  const Results& run(ImageSpan images);

 private:
  void feed(size_t slot, Shape shape, ConstPixels image);
  // After a worker failed on these: keeps the image that does it, and throws an IoError.
  [[noreturn]] void blame_crash(ImageSpan images, const std::string& cause);
  void read(int output, size_t width, size_t count, float* values) const;
  void collect(size_t first, size_t count);
  void collect_scores(size_t first, size_t count);
  void collect_answers(size_t first, size_t count);

  const Model* model_;
  size_t batch_;
  std::unique_ptr<Executor> executor_;
  Feeder feeder_;
  std::vector<float> scores_;
  Shape image_shape_;  // of the images being run
  Results results_;
};

// One runner for each of the pool's workers.
class ParallelRunner {
 public:
  using Visit = std::function<void(int worker, size_t first, const Results& results)>;

  ParallelRunner(const Model& model, WorkerPool& pool);

  // Visits every batch, from several threads and in any order. Throws Interrupted on Ctrl-C.
  void run(ImageSpan images, const Visit& visit);
  // Everything at once, in order.
  Results run(ImageSpan images);

 private:
  const Model* model_;
  WorkerPool* pool_;
  size_t batch_;
  std::vector<Runner> runners_;
};

// The share of labels that were predicted.
double accuracy(std::span<const int32_t> predicted, std::span<const int32_t> labels);

}  // namespace nnfuzz
