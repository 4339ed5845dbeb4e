// uint8 images in; predictions and neuron values out. It feeds a model as that model wants, runs it
// on its own runtime, reads its head, and gives the results in the images' pixels and in the run's
// classes. One Predictor serves one thread.
#pragma once

#include <functional>

#include "base/pool.h"
#include "model/model.h"
#include "runtime/feeder.h"

namespace nnfuzz {

class Predictor {
 public:
  // Every inference has `batch` images (zero: the model's good batch), padded if need be, so that
  // results do not depend on how many were asked for. The model must outlive the predictor.
  explicit Predictor(const Model& model, size_t batch = 0);

  // Any number of images, of any one shape. The result is valid until the next call.
  const PredictionBatch& predict(ImageSpan images);

 private:
  void feed(size_t slot, ImageSpan image);
  // Whether a worker fails on a batch of that image alone.
  bool fails_on(ImageSpan image);
  // After a worker failed on these: keeps any image that does it, and throws an IoError.
  [[noreturn]] void blame_crash(ImageSpan images, const std::string& cause);
  // Of the whole inference. `width` is the values that each image must have, or zero.
  Values output(size_t index, size_t width);
  // Of the images that were run, which start at `first` among the results.
  void collect(ImageSpan images, size_t first);
  void read_image(ImageSpan image, size_t index);
  void collect_passed_over(size_t first, size_t count);

  const Model* model_;
  size_t batch_;
  std::unique_ptr<Executor> executor_;
  Feeder feeder_;
  std::vector<std::vector<float>> converted_;  // the outputs that are not float32
  std::vector<Values> whole_;                  // the head's tensors
  std::vector<Values> own_;                    // one image's part of those
  PredictionBatch results_;
};

// One predictor for each of the pool's workers.
class ParallelPredictor {
 public:
  using Visit = std::function<void(int worker, size_t first, const PredictionBatch& results)>;

  ParallelPredictor(const Model& model, WorkerPool& pool);

  // How many images to hold at once so that every worker stays busy.
  size_t block_size() const { return batch_ * predictors_.size() * 16; }
  // Visits every batch, from several threads and in any order. Throws Interrupted on Ctrl-C.
  void predict(ImageSpan images, const Visit& visit);
  // Everything at once, in order.
  PredictionBatch predict(ImageSpan images);

 private:
  WorkerPool* pool_;
  size_t batch_;
  std::vector<Predictor> predictors_;
};

// Throws the InputError for a file of predictions that is asked about other images than its own.
[[noreturn]] void refuse_changed_images(const Model& model);

// The share of labels that were predicted.
double accuracy(std::span<const int32_t> predicted, std::span<const int32_t> labels);

}  // namespace nnfuzz
