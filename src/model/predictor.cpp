#include "model/predictor.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "runtime/crashes.h"
#include "runtime/worker/process.h"

namespace nnfuzz {

Predictor::Predictor(const Model& model, size_t batch)
    : model_(&model),
      batch_(model.signature().forced_batch > 0 ? model.signature().forced_batch
             : batch > 0                        ? batch
                                                : model.good_batch()),
      executor_(
          model.runtime().bind({model.input().name, model.input().type, model.input().dims(batch_)},
                               model.reads().tensors)),
      feeder_(model.input(), model.preprocess()),
      converted_(model.reads().tensors.size()),
      whole_(model.head().tensors.size() + (model.reads().logits >= 0 ? 1 : 0)),
      own_(whole_.size()),
      results_{.width = model.head().width,
               .neuron_count = static_cast<size_t>(model.neurons()),
               .classes = model.classes()} {
  if (const auto& map = model.spec().class_map; !map.empty() && results_.width > 0)
    results_.width = std::ranges::max(map) + 1;
}

const PredictionBatch& Predictor::predict(ImageSpan images) {
  results_.shape = images.shape;
  results_.resize(images.count);
  // A batch-dependent model with a fixed batch size sees copies of one image.
  const bool alone = model_->signature().batch_dependent;
  const size_t step = alone ? 1 : batch_;
  for (size_t first = 0; first < images.count; first += step) {
    const size_t count = std::min(step, images.count - first);
    const ImageSpan part = images.slice(first, count);
    size_t safe = 0;
    while (safe < count && is_known_crash(model_->worker_identity(), part[safe])) ++safe;
    if (safe < count) {
      // Spare slots get a copy, since what they held before could be fatal to a worker.
      for (size_t slot = 0; slot < (alone || !model_->has_graph() ? batch_ : count); ++slot) {
        feed(slot, images.shape,
             part[slot < count && !is_known_crash(model_->worker_identity(), part[slot]) ? slot
                                                                                         : safe]);
      }
      try {
        executor_->run();
      } catch (const WorkerFailure& failure) {
        blame_crash(part, failure.what());
      }
      collect(first, count);
    }
    for (size_t i = 0; i < count; ++i) {
      if (!is_known_crash(model_->worker_identity(), part[i])) continue;
      results_.predicted[first + i] = kNotFinite;
      if (results_.width == 0) results_.annotations[first + i] = {};
    }
  }
  return results_;
}

void Predictor::feed(size_t slot, Shape shape, ConstPixels image) {
  feeder_.write(shape, image, executor_->input() + slot * feeder_.bytes_per_image());
}

void Predictor::blame_crash(ImageSpan images, const std::string& cause) {
  constexpr const char* kGoOn = "A run that had begun goes on with `nnfuzz resume`";
  for (size_t i = 0; i < images.count; ++i) {
    if (is_known_crash(model_->worker_identity(), images[i])) continue;
    for (size_t slot = 0; slot < batch_; ++slot) feed(slot, images.shape, images[i]);
    try {
      executor_->run();
    } catch (const WorkerFailure&) {
      throw IoError(
          "{}: {}. The input that does it is kept as {}. {}, which counts it as non-finite while "
          "that file is there",
          model_->name(), cause,
          keep_crash(model_->worker_identity(), images.shape, images[i], true).string(), kGoOn);
    }
  }
  fs::path file;
  for (size_t i = 0; i < images.count; ++i)
    file = keep_crash(model_->worker_identity(), images.shape, images[i], false);
  throw IoError("{}: {}. No one input does it again; those of the batch are kept in {}. {}",
                model_->name(), cause, file.parent_path().string(), kGoOn);
}

Values Predictor::output(size_t index, size_t width) {
  const TensorView view = executor_->output(index);
  if (width > 0 && view.count != batch_ * width) {
    throw InputError(
        "{}: gave {} values for {} images, not {} each; export it with a batch axis and a fixed "
        "size",
        model_->name(), view.count, batch_, width);
  }
  if (view.type == ElementType::kFloat32) return {static_cast<const float*>(view.data), view.count};
  converted_[index].resize(view.count);
  to_floats(view.type, view.data, converted_[index]);
  return converted_[index];
}

void Predictor::collect(size_t first, size_t count) {
  const Head& head = model_->head();
  for (size_t i = 0; i < whole_.size(); ++i)
    whole_[i] = output(i, i == 0 || i == head.tensors.size() ? head.fixed_size : 0);
  for (size_t image = 0; image < count; ++image) {
    for (size_t i = 0; i < whole_.size(); ++i) {
      const size_t size = whole_[i].size() / batch_;
      own_[i] = whole_[i].subspan(image * size, size);
    }
    head.read(own_, results_, first + image);
    if (!model_->spec().class_map.empty()) map_classes(first + image);
  }
  if (const size_t width = results_.neuron_count; model_->reads().neurons >= 0)
    std::ranges::copy(output(model_->reads().neurons, width).first(count * width),
                      &results_.all_neurons[first * width]);
}

void Predictor::map_classes(size_t index) {
  const std::vector<int32_t>& map = model_->spec().class_map;
  if (results_.predicted[index] == kNotFinite) return;
  if (results_.width == 0) {
    Annotation& annotation = results_.annotations[index];
    for (Object& one : annotation.tags) one.label = map[one.label];
    std::ranges::sort(annotation.tags, {}, &Object::label);
    for (Object& one : annotation.boxes) one.label = map[one.label];
    for (uint8_t& label : annotation.mask) label = map[label];
    return;
  }
  results_.predicted[index] = map[results_.predicted[index]];
  const auto scores =
      std::span(results_.all_scores).subspan(index * results_.width, results_.width);
  const std::vector<float> own(scores.begin(), scores.end());
  std::ranges::fill(scores, -INFINITY);
  for (size_t label = 0; label < map.size(); ++label) scores[map[label]] = own[label];
}

ParallelPredictor::ParallelPredictor(const Model& model, WorkerPool& pool)
    : pool_(&pool), batch_(model.good_batch()) {
  for (int worker = 0; worker < pool.size(); ++worker) predictors_.emplace_back(model, batch_);
}

void ParallelPredictor::predict(ImageSpan images, const Visit& visit) {
  pool_->run((images.count + batch_ - 1) / batch_, [&](int worker, size_t index) {
    throw_if_interrupted();
    const size_t first = index * batch_;
    visit(worker, first,
          predictors_[worker].predict(images.slice(first, std::min(batch_, images.count - first))));
  });
}

PredictionBatch ParallelPredictor::predict(ImageSpan images) {
  PredictionBatch all = predictors_[0].predict(images.slice(0, 0));
  all.resize(images.count);
  predict(images, [&](int /*worker*/, size_t first, const PredictionBatch& part) {
    std::ranges::copy(part.predicted, all.predicted.data() + first);
    if (all.width == 0) std::ranges::copy(part.annotations, all.annotations.data() + first);
    std::ranges::copy(part.all_scores, all.all_scores.data() + first * all.width);
    std::ranges::copy(part.all_neurons, all.all_neurons.data() + first * all.neuron_count);
  });
  return all;
}

double accuracy(std::span<const int32_t> predicted, std::span<const int32_t> labels) {
  size_t right = 0;
  for (size_t i = 0; i < labels.size(); ++i) right += predicted[i] == labels[i] ? 1 : 0;
  return labels.empty() ? 0 : static_cast<double>(right) / static_cast<double>(labels.size());
}

}  // namespace nnfuzz
