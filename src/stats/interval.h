// Confidence bounds on a mean, for rare events that come in clusters.
//
// A normal or Wilson interval trusts the spread that it sees, and a sample of seeds often lacks the
// few that fail a lot. So each bound here supposes one more cluster, at the far end of what is
// possible, and gives every cluster a random share of the whole (a Dirichlet draw); the bound is a
// quantile of the mean that results. This is Gaffke's bound. For independent trials of 0 or 1 it is
// Clopper and Pearson's. The quantile comes from Lugannani and Rice's saddlepoint formula.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

namespace nnfuzz {

// Clusters are independent of each other; the trials within one need not be.
class Clusters {
 public:
  // `count` clusters alike. `weight` is each one's number of trials, unless trials are weighted.
  void add(double sum, double weight, uint64_t count = 1);

  uint64_t count() const { return count_; }
  double mean() const { return weight_ > 0 ? sum_ / weight_ : 0; }
  // Of the mean.
  double variance() const;
  // That of the cluster which a trial taken at random is in.
  double typical_weight() const { return squared_weight_ / weight_; }
  // The true mean lies beyond this, toward `extreme`, with a chance of `alpha`. No trial can be
  // past `extreme`. The supposed cluster has `unseen` times a typical one's weight.
  double bound(double extreme, double alpha, double unseen = 1) const;
  // What the clusters would be if the sample were `factor` times as large, and no different.
  Clusters scaled(double factor) const;

 private:
  std::map<std::pair<double, double>, double> alike_;  // how many have each sum and weight
  uint64_t count_ = 0;
  double sum_ = 0;
  double weight_ = 0;
  double squared_weight_ = 0;
};

}  // namespace nnfuzz
