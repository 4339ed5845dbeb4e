#include "explain/planting.h"

#include <numeric>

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
  if (decoding.edit_boxes) {
    Answer edited = answer;
    for (Annotation& found : edited.batch.annotations) {
      decoding.edit_boxes(found.boxes, answer.photo);
      for (Object& one : found.boxes)
        one.box = study.is_by_photo() ? one.box.within(Box::whole(edited.batch.shape)) : one.box;
    }
    return edited;
  }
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

std::vector<size_t> Planting::telling_photos() const {
  std::vector<size_t> photos(study_->half());
  std::iota(photos.begin(), photos.end(), 0);
  std::ranges::stable_sort(photos, std::greater{}, [&](size_t photo) { return distances_[photo]; });
  return photos;
}

double Planting::distance() const {
  return mean_of_second_half(*study_, [&](size_t i) { return distances_[i]; });
}

double Planting::difference() const {
  return mean_of_second_half(*study_,
                             [&](size_t i) { return study_->difference(ours(i), theirs(i)); });
}

std::pair<double, double> Planting::spread_and_size() const {
  return {mean_of_second_half(
              *study_,
              [&](size_t i) { return study_->distance(theirs(i), theirs(i - study_->half())); }),
          mean_of_second_half(*study_, [&](size_t i) {
            return theirs(i).batch.width > 0 ? study_->size_of(theirs(i))
                   : study_->is_dense()      ? study_->distance((*study_->original())[i], theirs(i))
                                             : 0;
          })};
}

bool Planting::is_copy_blind() const {
  const auto [spread, size] = spread_and_size();
  // Some references themselves give all photos much the same answer.
  const Answers& own = *study_->original();
  const double usual =
      own[0].batch.width == 0
          ? 1.5
          : ratio(mean_of_second_half(
                      *study_,
                      [&](size_t i) { return study_->distance(own[i], own[i - study_->half()]); }),
                  mean_of_second_half(*study_, [&](size_t i) { return study_->size_of(own[i]); }));
  return spread < 0.2 * usual * size && !decoding_;
}

// A copy that gives every photo nearly one answer is known by that answer.
double Planting::unexplained() const {
  const auto [spread, size] = spread_and_size();
  const bool by_size =
      study_->reference().head().width > 0 ? is_copy_blind() : !decoding_ && spread < size;
  const double signal = by_size ? size : spread;
  return signal > 0 ? distance() / signal : INFINITY;
}

bool Planting::is_confirmed_over(const Planting& without) const {
  constexpr double kRisk = 0.002;
  // Of the distance, unless only noise is left or there are many numbers to go by.
  constexpr double kPlainGain = 0.3;
  const double gain = 1 - ratio(distance(), without.distance());
  if (without.distance() == 0 || gain < least_gain()) return false;
  // Each photo counts by the share of its own distance that goes, so that none outweighs the rest;
  // but one on which the models hardly differ counts for little.
  const double slight = without.distance() / 10;
  const auto share = [&](size_t i) {
    return (without.distance(i) - distance(i)) / (without.distance(i) + distance(i) + slight);
  };
  const size_t photos = study_->size() - study_->half();
  const double mean = mean_of_second_half(*study_, share);
  const double variance =
      mean_of_second_half(*study_, [&](size_t i) { return std::pow(share(i) - mean, 2); });
  const double left = unexplained();
  // Rounded probabilities may differ on few photos, and then nearly all of that has to go.
  const double risk = gain > 0.6 && left <= kOnlyNoise ? 0.05 : kRisk;
  if (mean <=
      student_quantile(risk, photos - 1) * std::sqrt(variance / static_cast<double>(photos - 1)))
    return false;
  if (left <= kOnlyNoise || (study_->has_many_numbers() && left < 0.25)) return true;
  // Any fault that only makes the reference as sure or unsure as the copy would bring it nearer.
  const auto at_any_scale = [&](const Planting& one) {
    return mean_of_second_half(*study_, [&](size_t i) {
      return study_->distance_at_any_scale(one.ours(i), one.theirs(i));
    });
  };
  return left < 0.5 && at_any_scale(*this) <= (1 - kPlainGain) * at_any_scale(without);
}

}  // namespace nnfuzz
