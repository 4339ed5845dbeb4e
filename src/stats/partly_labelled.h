// A mean over images of which only some have labels. Without its label, an image's value is known
// only to lie in a range. A random sample of such images shows where in their ranges the rest lie.
#pragma once

#include <array>
#include <optional>

#include "stats/interval.h"

namespace nnfuzz {

class PartlyLabelled {
 public:
  static constexpr size_t kGroups = 2;

  enum class Role {
    kApart,     // it says nothing of other images, and they say nothing of it
    kSampled,   // it has a label, and was drawn at random from its group
    kInferred,  // it is one of the rest of that group
  };

  // All are sums over the image's inputs.
  struct Image {
    double weight = 0;
    double low = 0;
    double high = 0;
    double guess = 0;
    std::optional<double> value;  // if it has a label
    size_t group = 0;
    Role role = Role::kApart;
  };

  void add(const Image& image);

  uint64_t count() const { return varied_.count(); }
  double mean() const;
  double variance() const { return varied_.variance(); }
  double typical_weight() const { return varied_.typical_weight(); }
  // As Clusters::bound, of `factor` times as many images and labels.
  double bound(double extreme, double alpha, double unseen, double factor) const;

 private:
  struct Group {
    Clusters misses;      // of the sampled guesses, by the width of their ranges
    double width = 0;     // of the inferred images' ranges
    double sampled = 0;   // the same of the sampled ones
    double farthest = 0;  // that a guess can miss by, as a share of its range
  };

  // With each value that is not known at one end of its range.
  Clusters lowest_;
  Clusters highest_;
  // With the values that are known, and for the rest ones that vary about as true ones would.
  Clusters varied_;
  bool turn_ = false;
  std::array<Group, kGroups> groups_;
  double weight_ = 0;
  double guessed_ = 0;
  // How far the images that are apart and have no label could move that, down and up.
  std::array<double, 2> open_{};
};

}  // namespace nnfuzz
