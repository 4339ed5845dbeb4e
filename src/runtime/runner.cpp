#include "runtime/runner.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/interrupt.h"
#include "runtime/crashes.h"
#include "runtime/worker/process.h"

namespace nnfuzz {
namespace {

float safe_log(float probability) {
  return std::log(std::max(probability, std::numeric_limits<float>::denorm_min()));
}

int32_t first_highest(std::span<const float> scores, ScoreKind kind) {
  size_t best = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    // The logarithm of a probability that rounded to zero is no fault.
    const bool vanished = kind == ScoreKind::kLogProbabilities && scores[i] < 0;
    if (!std::isfinite(scores[i]) && !vanished) return -1;
    if (scores[i] > scores[best]) best = i;
  }
  return static_cast<int32_t>(best);
}

float to_logit(float score, ScoreKind kind) {
  if (kind == ScoreKind::kProbabilities) return safe_log(score);
  return std::isinf(score) && score < 0 ? safe_log(0) : score;
}

// A single score is that of class 1, against class 0.
float to_log_odds(float score, ScoreKind kind) {
  if (kind == ScoreKind::kLogits || !std::isfinite(score)) return score;
  const float probability = kind == ScoreKind::kProbabilities ? score : std::exp(score);
  return safe_log(probability) - safe_log(1 - probability);
}

}  // namespace

float confidence(std::span<const float> logits, int label) {
  float sum = 0;
  for (const float logit : logits) sum += std::exp(logit - logits[label]);
  return std::isnan(sum) ? 0 : 1 / sum;
}

Runner::Runner(const Model& model, size_t batch)
    : model_(&model),
      batch_(model.signature().forced_batch > 0 ? model.signature().forced_batch
             : batch > 0                        ? batch
                                                : model.good_batch()),
      executor_(
          model.runtime().bind({model.input().name, model.input().type, model.input().dims(batch_)},
                               model.reads().tensors)),
      feeder_(model.input(), model.preprocess()),
      scores_(batch_ * model.output().width),
      results_{.classes = static_cast<size_t>(model.head() != nullptr ? 0 : model.classes()),
               .neuron_count = static_cast<size_t>(model.neurons())} {}

const Results& Runner::run(ImageSpan images) {
  results_.count = images.count;
  results_.predicted.resize(images.count);
  results_.all_logits.resize(images.count * results_.classes);
  results_.all_neurons.resize(images.count * results_.neuron_count);
  if (model_->head() != nullptr) results_.answers.resize(images.count);
  image_shape_ = images.shape;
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
      results_.predicted[first + i] = -1;
      if (model_->head() != nullptr) results_.answers[first + i] = {.finite = false};
    }
  }
  return results_;
}

void Runner::feed(size_t slot, Shape shape, ConstPixels image) {
  feeder_.write(shape, image, executor_->input() + slot * feeder_.bytes_per_image());
}

void Runner::blame_crash(ImageSpan images, const std::string& cause) {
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

void Runner::read(int output, size_t width, size_t count, float* values) const {
  const TensorView view = executor_->output(output);
  if (view.count != batch_ * width) {
    throw InputError("{}: gave {} values for {} images, not {} each; export it with a batch axis",
                     model_->name(), view.count, batch_, width);
  }
  to_floats(view.type, view.data, {values, count * width});
}

void Runner::collect(size_t first, size_t count) {
  if (model_->head() != nullptr) {
    collect_answers(first, count);
  } else {
    collect_scores(first, count);
  }
  if (model_->reads().neurons >= 0) {
    read(model_->reads().neurons, results_.neuron_count, count,
         &results_.all_neurons[first * results_.neuron_count]);
  }
}

void Runner::collect_answers(size_t first, size_t count) {
  const Head& head = *model_->head();
  std::vector<std::vector<float>> converted(head.tensors.size());
  std::vector<std::span<const float>> whole;
  for (size_t i = 0; i < head.tensors.size(); ++i) {
    const TensorView view = executor_->output(i);
    if (view.type != ElementType::kFloat32) {
      converted[i].resize(view.count);
      to_floats(view.type, view.data, converted[i]);
    }
    whole.emplace_back(view.type == ElementType::kFloat32 ? static_cast<const float*>(view.data)
                                                          : converted[i].data(),
                       view.count);
  }
  const size_t cells = static_cast<size_t>(head.height) * head.width * head.columns;
  if (head.layout == Head::kMask && whole[0].size() != batch_ * cells)
    throw InputError("{}: gave a mask of another size than at first; export it with a fixed size",
                     model_->name());
  for (size_t i = 0; i < count; ++i) {
    std::vector<std::span<const float>> own = whole;
    for (auto& values : own)
      values = values.subspan(i * (values.size() / batch_), values.size() / batch_);
    Annotation& answer = results_.answers[first + i];
    decode_answer(head, own, model_->shape(), image_shape_, model_->spec().score_threshold, answer);
    results_.predicted[first + i] = answer.finite ? 0 : -1;
  }
}

void Runner::collect_scores(size_t first, size_t count) {
  const size_t width = model_->output().width;
  const ScoreKind kind = model_->output().kind;
  read(0, width, count, scores_.data());
  for (size_t i = 0; model_->output().reversed && i < count; ++i)
    std::swap(scores_[2 * i], scores_[2 * i + 1]);
  for (size_t i = 0; i < count; ++i) {
    const std::span<const float> scores(&scores_[i * width], width);
    int32_t& predicted = results_.predicted[first + i];
    predicted = first_highest(scores, kind);
    if (width == 1 && predicted == 0) predicted = to_log_odds(scores[0], kind) > 0 ? 1 : 0;
  }

  const bool tapped = model_->reads().logits >= 0;
  if (tapped) read(model_->reads().logits, width, count, scores_.data());
  const ScoreKind source = tapped ? ScoreKind::kLogits : kind;
  float* logits = &results_.all_logits[first * results_.classes];
  for (size_t i = 0; i < count * width; ++i) {
    if (width == 1) {
      logits[2 * i] = 0;
      logits[2 * i + 1] = to_log_odds(scores_[i], source);
    } else {
      logits[i] = to_logit(scores_[i], source);
    }
  }
}

ParallelRunner::ParallelRunner(const Model& model, WorkerPool& pool)
    : model_(&model), pool_(&pool), batch_(model.good_batch()) {
  for (int worker = 0; worker < pool.size(); ++worker) runners_.emplace_back(model, batch_);
}

void ParallelRunner::run(ImageSpan images, const Visit& visit) {
  pool_->run((images.count + batch_ - 1) / batch_, [&](int worker, size_t index) {
    throw_if_interrupted();
    const size_t first = index * batch_;
    visit(worker, first,
          runners_[worker].run(images.slice(first, std::min(batch_, images.count - first))));
  });
}

Results ParallelRunner::run(ImageSpan images) {
  const bool headed = model_->head() != nullptr;
  Results all{images.count, static_cast<size_t>(headed ? 0 : model_->classes()),
              static_cast<size_t>(model_->neurons())};
  all.predicted.resize(all.count);
  all.answers.resize(headed ? all.count : 0);
  all.all_logits.resize(all.count * all.classes);
  all.all_neurons.resize(all.count * all.neuron_count);
  run(images, [&](int /*worker*/, size_t first, const Results& part) {
    std::ranges::copy(part.predicted, all.predicted.data() + first);
    if (headed) std::ranges::copy(part.answers, all.answers.data() + first);
    std::ranges::copy(part.all_logits, all.all_logits.data() + first * all.classes);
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
