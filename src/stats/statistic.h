// A measured figure that gives a confidence bound at any risk: Gaffke's for a mean over images,
// and one from random halves of the images for anything else.
#pragma once

#include <variant>

#include "stats/interval.h"
#include "stats/partly_labelled.h"
#include "stats/rates.h"
#include "stats/resampled.h"

namespace nnfuzz {

// What a bound allows for, of kinds of image that the sample lacks.
enum class Unseen {
  kAnything,  // all inputs of such an image may be at the far end of what is possible
  kLittle,    // only single inputs may be
  kNothing,
};

class Statistic {
 public:
  using Data = std::variant<Clusters, Resampled, PartlyLabelled>;

  Statistic() = default;
  // The figure lies between `least` and 1.
  explicit Statistic(Data data, double least = 0) : data_(std::move(data)), least_(least) {}

  double value() const;
  uint64_t images() const;
  // The true value lies beyond this, below it for a `side` of -1, with a chance of `risk`; as if
  // there were `factor` times as many images, and no different.
  double bound(int side, double risk, Unseen unseen, double factor = 1) const;
  // With a 95% interval.
  Estimate estimate(Unseen unseen = Unseen::kAnything) const;
  // Of the figure, as far as the sample shows it.
  double variance() const;
  // Of one that was made from them.
  const Resampled& resampled() const { return std::get<Resampled>(data_); }

 private:
  Data data_;
  double least_ = 0;
};

}  // namespace nnfuzz
