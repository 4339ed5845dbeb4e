// Rates with 95% intervals that respect mutants sharing a seed, and how they are written.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "base/json.h"

namespace nnfuzz {

// Zero if `whole` is.
inline double ratio(auto part, auto whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

// Of a 95% interval.
constexpr double kEachTail = 0.025;

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 1;
  uint64_t images = 0;
};

// Sorts the parts of a whole, such as its classes, by what they surely lose beside it. Those below
// the whole's figure come first, and then the upper bound decides. So a part is not the weakest for
// having one unlucky image, nor for having so many that its interval is narrow.
inline std::tuple<bool, double, double> weakest_first(const Estimate& part, double whole) {
  return {part.images == 0 || part.value >= whole, part.high, part.value};
}

// For independent trials.
Estimate binomial(uint64_t events, uint64_t trials);
// weakest_first, for a part with `failures` among its `trials`, where the whole fails at that rate.
std::tuple<bool, double, double> most_failing_first(uint64_t failures, uint64_t trials,
                                                    double whole);
Estimate from_share(double share, uint64_t trials);

class Rate {
 public:
  // Trials of one cluster may be alike; those of different clusters are independent.
  void add(int64_t cluster, bool event) { add_value(cluster, event ? 1 : 0); }
  uint64_t trials() const { return total_.trials; }
  uint64_t events() const { return total_.sum; }
  Estimate estimate() const { return estimate_from(0); }

 private:
  friend class PairedChange;
  struct Count {
    uint64_t trials = 0;
    int64_t sum = 0;
  };

  void add_value(int64_t cluster, int value);
  Estimate estimate_from(double least) const;

  std::map<int64_t, Count> clusters_;
  Count total_;
};

// How much more often something happens after than before, on the same trials.
class PairedChange {
 public:
  void add(int64_t cluster, bool before, bool after) {
    changes_.add_value(cluster, int{after} - int{before});
  }
  Estimate estimate() const { return changes_.estimate_from(-1); }

 private:
  Rate changes_;
};

// {name: value, "low": ..., "high": ..., "images": ...}
Json rate_json(const Estimate& estimate, const std::string& name = "value");
// From that, with the name "value".
Estimate rate_from_json(const Json& json);

// "2.3% to 4.1%".
std::string interval_text(const Estimate& rate);
// "3.1% (95% interval 2.3% to 4.1%)", for a sentence that gives the count.
std::string share_text(const Estimate& rate);
// "3.1% of 2,000 images (95% interval 2.3% to 4.1%)".
std::string rate_text(const Estimate& rate, std::string_view noun = "image");
// "-0.40 points (95% interval -0.92 to +0.10)".
std::string change_text(const Estimate& change);

}  // namespace nnfuzz
