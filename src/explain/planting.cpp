#include "explain/planting.h"

#include "stats/distributions.h"
#include "stats/rates.h"

namespace nnfuzz {
namespace {

std::shared_ptr<const Answers> for_each_photo(const Study& study,
                                              const std::function<Answer(size_t)>& make) {
  Answers all(study.size());
  study.pool().run(all.size(), [&](int /*worker*/, size_t i) { all[i] = make(i); });
  return std::make_shared<const Answers>(std::move(all));
}

double mean_of_second_half(const Study& study, const std::function<double(size_t)>& value) {
  double sum = 0;
  for (size_t i = study.half(); i < study.size(); ++i) sum += value(i);
  return ratio(sum, study.size() - study.half());
}

}  // namespace

Answer decoded(const Study& study, const Answer& answer, const Decoding& decoding) {
  std::vector<std::vector<float>> values = answer.values;
  for (const auto& [role, field] : study.reference().head().fields) {
    std::vector<float>& tensor = values[field.tensor];
    std::vector<float> one(field.count);
    for (size_t row = 0; row < tensor.size() / field.columns; ++row) {
      for (int i = 0; i < field.count; ++i) one[i] = tensor[field.place(row, i)];
      decoding.edit(role, one);
      for (int i = 0; i < field.count; ++i) tensor[field.place(row, i)] = one[i];
    }
  }
  return study.read(std::move(values));
}

Planting::Planting(const Study& study, std::vector<int32_t> order)
    : study_(&study),
      feed_(Feed::of(study.reference().preprocess())),
      fed_(study.original()),
      ours_(fed_) {
  *this = with_order(std::move(order));
}

Planting Planting::with_feed(const Feed& feed) const {
  Planting other = *this;
  other.feed_ = feed;
  other.fed_ = feed == Feed::of(study_->reference().preprocess())
                   ? study_->original()
                   : for_each_photo(*study_, [&](size_t i) { return study_->run(feed, i); });
  return other.with_decoding(decoding_);
}

Planting Planting::fed_as(const Planting& other) const {
  Planting fed = *this;
  fed.feed_ = other.feed_;
  fed.fed_ = other.fed_;
  return fed.with_decoding(decoding_);
}

Planting Planting::with_decoding(std::optional<Decoding> decoding) const {
  Planting other = *this;
  other.ours_ =
      decoding
          ? for_each_photo(*study_, [&](size_t i) { return decoded(*study_, fed(i), *decoding); })
          : fed_;
  other.decoding_ = std::move(decoding);
  other.measure();
  return other;
}

Planting Planting::with_order(std::vector<int32_t> order) const {
  Planting other = *this;
  other.theirs_ = for_each_photo(
      *study_, [&](size_t i) { return study_->in_order(study_->copied()[i], order); });
  other.order_ = std::move(order);
  other.measure();
  return other;
}

void Planting::measure() {
  distances_.resize(study_->size());
  study_->pool().run(distances_.size(), [&](int /*worker*/, size_t i) {
    distances_[i] = study_->distance(ours(i), theirs(i));
  });
}

Answer Planting::try_feed(const Feed& feed, size_t photo) const {
  const Answer answer = study_->run(feed, photo);
  return decoding_ ? decoded(*study_, answer, *decoding_) : answer;
}

double Planting::distance() const {
  return mean_of_second_half(*study_, [&](size_t i) { return distances_[i]; });
}

double Planting::difference() const {
  return mean_of_second_half(*study_,
                             [&](size_t i) { return study_->difference(ours(i), theirs(i)); });
}

double Planting::unexplained() const {
  const double spread = mean_of_second_half(
      *study_, [&](size_t i) { return study_->distance(theirs(i), theirs(i - study_->half())); });
  // A copy that gives every photo nearly one answer is known by that answer.
  const double whole = mean_of_second_half(*study_, [&](size_t i) {
    return theirs(i).batch.width > 0 ? study_->size_of(theirs(i))
           : study_->is_dense()      ? study_->distance((*study_->original())[i], theirs(i))
                                     : 0;
  });
  const double signal = spread < 0.3 * whole && !decoding_ ? whole : spread;
  return distance() == 0 && signal > 0 ? 0 : signal > 0 ? distance() / signal : INFINITY;
}

bool Planting::is_confirmed_over(const Planting& without) const {
  constexpr double kRisk = 0.002;
  // The shares of the distance that must go: where only noise is left, and where more is.
  constexpr double kLeastGain = 0.1;
  constexpr double kPlainGain = 0.3;
  const double gain = 1 - ratio(distance(), without.distance());
  if (without.distance() == 0 || gain < kLeastGain) return false;
  // Each photo counts by the share of its own distance that goes, so that none outweighs the rest.
  const auto share = [&](size_t i) {
    return ratio(without.distance(i) - distance(i), without.distance(i) + distance(i));
  };
  const size_t photos = study_->size() - study_->half();
  const double mean = mean_of_second_half(*study_, share);
  const double variance =
      mean_of_second_half(*study_, [&](size_t i) { return std::pow(share(i) - mean, 2); });
  if (mean <=
      student_quantile(kRisk, photos - 1) * std::sqrt(variance / static_cast<double>(photos - 1)))
    return false;
  if (unexplained() <= kOnlyNoise) return true;
  // Any fault that only makes the reference as sure or unsure as the copy would bring it nearer.
  const auto at_any_scale = [&](const Planting& one) {
    return mean_of_second_half(*study_, [&](size_t i) {
      return study_->distance_at_any_scale(one.ours(i), one.theirs(i));
    });
  };
  return unexplained() < 0.5 && at_any_scale(*this) <= (1 - kPlainGain) * at_any_scale(without);
}

}  // namespace nnfuzz
