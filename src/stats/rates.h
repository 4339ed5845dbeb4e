// Rates with 95% intervals that respect mutants sharing a seed.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/json.h"

namespace nnfuzz {

// Zero if `whole` is.
inline double ratio(auto part, auto whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 1;
  uint64_t images = 0;
};

class Rate {
 public:
  // Trials of one cluster may be alike; those of different clusters are independent.
  void add(int64_t cluster, bool event);

  uint64_t trials() const { return total_.trials; }
  uint64_t events() const { return total_.events; }
  // Wilson's interval, on the number of independent trials that would vary as much as these do.
  Estimate estimate() const;

 private:
  struct Count {
    uint64_t trials = 0;
    uint64_t events = 0;
  };
  std::map<int64_t, Count> clusters_;
  Count total_;
};

// `gains` less `losses`, for two events that exclude each other on the same trials.
Estimate net_change(const Rate& gains, const Rate& losses);

// {name: value, "low": ..., "high": ..., "images": ...}
Json rate_json(const Estimate& estimate, const std::string& name = "value");

}  // namespace nnfuzz
