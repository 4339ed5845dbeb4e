#include "advice/feeding.h"

#include <numeric>

#include "base/interrupt.h"
#include "model/predictor.h"
#include "verdict/metrics.h"

namespace nnfuzz {
namespace {

// Within a fiftieth of their range, as two roundings of one dataset's statistics are.
bool gives_like_values(const Preprocess& a, const Preprocess& b, int channels) {
  for (int channel = 0; channel < channels; ++channel) {
    const float slack = std::fabs(a.apply(255, channel) - a.apply(0, channel)) / 50;
    for (const float pixel : {0.0F, 255.0F}) {
      if (std::fabs(a.apply(pixel, channel) - b.apply(pixel, channel)) > slack) return false;
    }
  }
  return true;
}

}  // namespace

Feeding::Feeding(AdviceSample& sample, Model model)
    : sample_(&sample),
      model_(std::move(model)),
      task_(make_task(advised_spec(model_))),
      outputs_(sample.size()) {}

Feeding::Feeding(AdviceSample& sample) : Feeding(sample, sample.request().model) {
  for (size_t place = 0; place < sample.size(); ++place) {
    outputs_[place] = sample[place].output;
    if (!outputs_[place]) continue;
    ++answers_[output(place).label()];
    ++done_;
  }
}

bool Feeding::is_like(const Model& other) const {
  const Preprocess& a = model_.preprocess();
  const Preprocess& b = other.preprocess();
  const ImageInput& input = model_.input();
  // A uint8 input gets pixels, whatever the normalisation.
  const bool raw = input.type == ElementType::kUint8 && input.scale.scale == 0;
  return (raw || gives_like_values(a, b, input.shape.channels)) && a.bgr == b.bgr &&
         a.inverted == b.inverted && a.orientation == b.orientation &&
         input.planar == other.input().planar && sample_->frames_alike(a.framing, b.framing);
}

size_t Feeding::run(std::span<const size_t> places) {
  std::vector<size_t> fresh(places.begin(), places.end());
  std::erase_if(fresh, [&](size_t place) { return outputs_[place].has_value(); });
  if (fresh.empty()) return 0;
  const AdviceRequest& request = sample_->request();
  const Framing& framing = model_.preprocess().framing;
  if (framing.alpha != request.model.preprocess().framing.alpha) sample_->read_other_channels();
  const size_t batch = model_.good_batch();
  std::vector<std::optional<Predictor>> predictors(request.pool.size());
  request.pool.run((fresh.size() + batch - 1) / batch, [&](int worker, size_t index) {
    throw_if_interrupted();
    request.check_time();
    const auto part =
        std::span(fresh).subspan(index * batch, std::min(batch, fresh.size() - index * batch));
    Images images{model_.shape()};
    images.resize(part.size());
    for (size_t i = 0; i < part.size(); ++i) sample_->framed(part[i], framing, images[i]);
    for (size_t i = 0; model_.is_recorded() && i < part.size(); ++i)
      images.photos.push_back((*sample_)[part[i]].photo);
    if (!predictors[worker]) predictors[worker].emplace(model_);
    const PredictionBatch& results = predictors[worker]->predict(images.span());
    for (size_t i = 0; i < part.size(); ++i) {
      for (Annotation& found : outputs_[part[i]].emplace(slice_of(results, i)).annotations)
        found = sample_->carried_back(part[i], framing, std::move(found));
    }
  });
  for (const size_t place : fresh) ++answers_[output(place).label()];
  done_ += fresh.size();
  return fresh.size();
}

void Feeding::run_all() {
  std::vector<size_t> places(outputs_.size());
  std::iota(places.begin(), places.end(), 0);
  run(places);
}

Annotation Feeding::truth(size_t place, int offset) const {
  const Annotation& given = (*sample_)[place].truth;
  return offset == 0 ? given : with_offset(given, offset, model_.run_classes());
}

Seed Feeding::surveyed(size_t place, int offset) const {
  const bool labelled = sample_->request().labelled;
  Seed seed{.row = (*sample_)[place].row, .truth = {truth(place, offset), labelled}};
  task_->survey(seed, {std::array{&*outputs_[place]}, 0}, labelled);
  return seed;
}

ImageScore Feeding::score(size_t place, int offset) {
  const Parts parts = model_.task().parts;
  const bool labelled = sample_->request().labelled;
  const Output own = output(place);
  if (parts.label && !labelled) {
    const double alike = ratio(answers_[own.label()] - 1, std::max<size_t>(done_ - 1, 1));
    return {class_chance(own, own.label()) * (1 - alike)};
  }
  const auto [known, fresh] = scores_.try_emplace({place, offset});
  if (fresh && labelled) known->second = score_image(parts, truth(place, offset), own);
  if (fresh && !labelled) known->second = {std::log1p(task_->breakable(surveyed(place, 0)))};
  return known->second;
}

double Feeding::figure(int offset) {
  if (const auto known = figures_.find(offset); known != figures_.end()) return known->second;
  if (model_.task().parts.label) {
    // A task cannot test a label that an offset has taken out of its classes.
    size_t right = 0;
    for (size_t place = 0; place < outputs_.size(); ++place)
      right += truth(place, offset).label == output(place).label() ? 1 : 0;
    return figures_[offset] = ratio(right, outputs_.size());
  }
  Metrics metrics(RunSettings{.model = {.spec = advised_spec(model_)}});
  for (size_t place = 0; place < outputs_.size(); ++place) metrics.update(surveyed(place, offset));
  const double value = metrics.main().value(0, kCleanImages).all.value();
  return figures_[offset] = std::isnan(value) ? 0 : value;
}

std::vector<double> Feeding::calibrated_scores(int offset) {
  std::vector<double> scores(outputs_.size());
  if (!model_.task().parts.label || !sample_->request().labelled) {
    for (size_t place = 0; place < scores.size(); ++place)
      scores[place] = score(place, offset).value;
    return scores;
  }
  std::vector<double> best;
  double most = -INFINITY;
  for (int step = -20; step <= 12; ++step) {
    for (size_t place = 0; place < scores.size(); ++place) {
      scores[place] = log_score(
          class_chance(output(place), *truth(place, offset).label, std::exp2(step / 2.0)));
    }
    const double sum = std::reduce(scores.begin(), scores.end());
    if (sum > most) best = scores;
    most = std::max(most, sum);
  }
  return best;
}

std::vector<std::vector<Naming>> Feeding::namings(int offset) const {
  std::vector<std::vector<Naming>> all;
  all.reserve(outputs_.size());
  for (size_t place = 0; place < outputs_.size(); ++place) {
    all.push_back(nnfuzz::namings(model_.task().parts, truth(place, offset), output(place),
                                  model_.run_threshold()));
  }
  return all;
}

Bearing Feeding::bearing() const {
  Bearing seen{.classes = answers_.size()};
  const bool classifies = model_.task().parts.label;
  const double each = 1.0 / static_cast<double>(outputs_.size());
  std::vector<int32_t> answers;
  for (size_t place = 0; place < outputs_.size(); ++place) {
    const Output own = output(place);
    answers.push_back(own.label());
    seen.non_finite += own.finite() ? 0 : 1;
    if (classifies) {
      seen.confidence += each * class_chance(own, own.label());
    } else {
      // Whatever any labels say.
      Seed seed{.truth = {{.frame = (*sample_)[place].truth.frame}, false}};
      task_->survey(seed, {std::array{own.batch}, 0});
      seen.sure += task_->breakable(seed);
    }
  }
  seen.one_answer = classifies && is_one_answer(answers);
  for (const auto [label, count] : answers_) seen.entropy -= each * count * std::log(each * count);
  return seen;
}

}  // namespace nnfuzz
