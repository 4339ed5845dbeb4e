#include "model/predictor.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "image/reframing.h"
#include "model/run_terms.h"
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
               .classes = model.run_classes()} {
  if (const auto& map = model.spec().class_map; !map.empty() && results_.width > 0)
    results_.width = std::max(std::ranges::max(map) + 1, model.run_classes());
}

const PredictionBatch& Predictor::predict(ImageSpan images) {
  results_.shape = images.shape;
  results_.resize(images.count);
  if (model_->reads_passed_over())
    results_.passed_over.resize(images.count,
                                std::vector<std::vector<float>>(model_->passed_over().size()));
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
        const bool own = slot < count && !is_known_crash(model_->worker_identity(), part[slot]);
        feed(slot, part.slice(own ? slot : safe, 1));
      }
      try {
        executor_->run();
      } catch (const WorkerFailure& failure) {
        blame_crash(part, failure.what());
      }
      collect(part, first);
    }
    for (size_t i = 0; i < count; ++i) {
      if (!is_known_crash(model_->worker_identity(), part[i])) continue;
      results_.predicted[first + i] = kNotFinite;
      if (results_.width == 0) results_.annotations[first + i] = {};
    }
  }
  return results_;
}

void Predictor::feed(size_t slot, ImageSpan image) {
  if (model_->is_recorded() && (image.photos == nullptr || image.photos->row < 0))
    refuse_changed_images(*model_);
  feeder_.write(image, executor_->input() + slot * feeder_.bytes_per_image());
}

bool Predictor::fails_on(ImageSpan image) try {
  for (size_t slot = 0; slot < batch_; ++slot) feed(slot, image);
  executor_->run();
  return false;
} catch (const WorkerFailure&) {
  return true;
}

void Predictor::blame_crash(ImageSpan images, const std::string& cause) {
  constexpr const char* kGoOn = "A run that had begun goes on with `nnfuzz resume`";
  // The model took this when it was loaded.
  const Images control = trial_images(model_->shape(), 255);
  for (size_t i = 0; i < images.count; ++i) {
    if (is_known_crash(model_->worker_identity(), images[i]) || !fails_on(images.slice(i, 1)))
      continue;
    if (fails_on(control.span())) {
      throw IoError(
          "{}: {}. It now fails on an image that it took before, so no input is to blame; check "
          "its device or runtime. {}",
          model_->name(), cause, kGoOn);
    }
    // Once more, since an outage may have ended in between.
    if (!fails_on(images.slice(i, 1))) continue;
    throw IoError(
        "{}: {}. The input that does it is kept as {}. {}, which counts it as non-finite while "
        "that file is there",
        model_->name(), cause,
        keep_crash(model_->worker_identity(), images.shape, images[i], true).string(), kGoOn);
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

void Predictor::collect(ImageSpan images, size_t first) {
  const size_t count = images.count;
  const Head& head = model_->head();
  for (size_t i = 0; i < whole_.size(); ++i)
    whole_[i] = output(i, i == 0 || i == head.tensors.size() ? head.fixed_size : 0);
  for (size_t image = 0; image < count; ++image) {
    for (size_t i = 0; i < whole_.size(); ++i) {
      const size_t size = whole_[i].size() / batch_;
      own_[i] = whole_[i].subspan(image * size, size);
    }
    read_image(images.slice(image, 1), first + image);
  }
  if (model_->reads_passed_over()) collect_passed_over(first, count);
  if (const size_t width = results_.neuron_count; model_->reads().neurons >= 0)
    std::ranges::copy(output(model_->reads().neurons, width).first(count * width),
                      &results_.all_neurons[first * width]);
}

void Predictor::read_image(ImageSpan image, size_t index) {
  const ModelSpec& spec = model_->spec();
  std::optional<Reframing> reframing;
  if (results_.width == 0) reframing.emplace(image.shape, image.photos, model_->view());
  const bool reframed = reframing && !reframing->is_plain();
  // The head reads in the pixels of that shape.
  results_.shape = reframed ? model_->shape() : image.shape;
  model_->head().read(own_, results_, index);
  results_.shape = image.shape;
  if (reframed)
    results_.annotations[index] = reframing->to_image(std::move(results_.annotations[index]));
  if (results_.width == 0 && model_->run_threshold() != spec.score_threshold)
    move_threshold(spec.score_threshold, model_->run_threshold(), results_.annotations[index]);
  if (!spec.class_map.empty()) map_classes(spec.class_map, results_, index);
}

void Predictor::collect_passed_over(size_t first, size_t count) {
  const std::vector<std::string>& tensors = model_->reads().tensors;
  for (size_t k = 0; k < model_->passed_over().size(); ++k) {
    const PassedOver& one = model_->passed_over()[k];
    if (!one.numeric) continue;
    const Values all = one.columns
                           ? whole_[0]
                           : output(std::ranges::find(tensors, one.output) - tensors.begin(), 0);
    for (size_t image = 0; image < count; ++image) {
      const size_t size = all.size() / batch_;
      // An output may be of the whole batch, as a constant is.
      const Values own = size * batch_ == all.size() ? all.subspan(image * size, size) : all;
      std::vector<float>& values = results_.passed_over[first + image][k];
      if (one.columns) {
        take_columns(own, *one.columns, values);
      } else {
        values.assign(own.begin(), own.end());
      }
    }
  }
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

void refuse_changed_images(const Model& model) {
  throw InputError(
      "{}: is a file of predictions, which has no outputs for changed images; use it with inspect, "
      "errors, check, diagnose or compare, on the clean ones",
      model.name());
}

double accuracy(std::span<const int32_t> predicted, std::span<const int32_t> labels) {
  size_t right = 0;
  for (size_t i = 0; i < labels.size(); ++i) right += predicted[i] == labels[i] ? 1 : 0;
  return labels.empty() ? 0 : static_cast<double>(right) / static_cast<double>(labels.size());
}

}  // namespace nnfuzz
