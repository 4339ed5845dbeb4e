#include "stats/partly_labelled.h"

#include <algorithm>
#include <cmath>

#include "stats/rates.h"

namespace nnfuzz {

void PartlyLabelled::add(const Image& image) {
  const auto& [weight, low, high, guess, value, group, role] = image;
  lowest_.add(value.value_or(low), weight);
  highest_.add(value.value_or(high), weight);
  const bool is_between = !value && guess > low && guess < high;
  turn_ ^= is_between;
  varied_.add(is_between ? (turn_ ? low : high) : value.value_or(guess), weight);
  weight_ += weight;
  // An image that the user chose to label is no evidence of the others, so it is inferred like
  // them.
  guessed_ += role == Role::kInferred ? guess : value.value_or(guess);
  Group& own = groups_.at(group);
  if (role == Role::kApart && !value) open_ = {open_[0] + guess - low, open_[1] + high - guess};
  if (role == Role::kApart || high == low) return;
  own.farthest =
      std::max({own.farthest, (guess - low) / (high - low), (high - guess) / (high - low)});
  if (role == Role::kSampled && value) own.misses.add(*value - guess, high - low);
  (role == Role::kInferred ? own.width : own.sampled) += high - low;
}

double PartlyLabelled::mean() const {
  double sum = guessed_;
  for (const Group& group : groups_) sum += group.misses.mean() * group.width;
  return std::clamp(ratio(sum, weight_), lowest_.mean(), std::max(lowest_.mean(), highest_.mean()));
}

// The draw of the images and those of the labels are independent, so their reaches add as squares.
double PartlyLabelled::bound(double extreme, double alpha, double unseen, double factor) const {
  const double side = extreme < 0 ? -1 : 1;
  const double certain =
      (side < 0 ? lowest_ : highest_).scaled(factor).bound(extreme, alpha, unseen);
  double squares =
      std::pow(varied_.scaled(factor).bound(extreme, alpha, unseen) - varied_.mean(), 2);
  double unsampled = ratio(open_[side < 0 ? 0 : 1], weight_);
  for (const auto& [misses, width, sampled_width, farthest] : groups_) {
    if (width == 0) continue;
    const double reach =
        std::fabs(misses.scaled(factor).bound(side * farthest, alpha) - misses.mean()) * width /
        weight_;
    // The inferred images vary about their own mean too.
    (misses.count() == 0 ? unsampled : squares) +=
        misses.count() == 0 ? reach : reach * reach * (1 + sampled_width / width);
  }
  const double sampled = mean() + side * (std::sqrt(squares) + unsampled);
  const bool is_known = lowest_.mean() == highest_.mean();
  return is_known ? certain : side < 0 ? std::max(certain, sampled) : std::min(certain, sampled);
}

}  // namespace nnfuzz
