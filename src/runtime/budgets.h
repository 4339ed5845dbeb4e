// Every amount of work that depends on a model's size. None depends on the number of threads or on
// a clock, so that one random seed gives one result.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nnfuzz {

// About what it takes to minimise a finding in full.
constexpr size_t kTriesToMinimize = 40;

struct Budgets {
  double below_cost;  // multiply-adds an image

  // On a CPU, enough images to spread a call's cost, and few enough to stay in the cache.
  size_t cpu_batch;
  size_t cuda_batch;
  // Inputs a round: enough chunks for dozens of cores, yet a second or two on one.
  size_t cpu_round;
  size_t cuda_round;
  // On a CPU. A climb takes one step a round, so longer rounds would waste its tries.
  size_t climbing_round;
  // The fresh recipes that a climb toward a disagreement starts from.
  uint32_t warm_up;
  size_t unguided_sample;
  // Set-up advice is looked for below this accuracy, on this many images. Trying costs little on a
  // small model, and swapped channels may cost it only a few points.
  double suspicious_accuracy;
  size_t advice_images;
  size_t blame_images;
  // The most findings that are shrunk for the report: about all that it has room for.
  size_t minimized;
};

inline const Budgets& budgets_for(double cost) {
  // clang-format off
  static constexpr Budgets kTable[] = {
    // cost  batch      round        climb warm sample  advice      blame minimised
    {5e6,    50, 1000,  5000, 10000, 1000, 30,  20'000, 0.90, 1000, 200,  300},  // LeNet
    {1e8,    10, 500,   500,  5000,  500,  10,  4000,   0.85, 400,  100,  100},   // ResNet-20
    {1e9,    1,  50,    250,  1000,  50,   5,   200,    0.75, 200,  8,    48},   // MobileNet
    {2e9,    1,  50,    50,   1000,  50,   5,   200,    0.75, 200,  8,    48},   // ResNet-18
    {1e300,  1,  50,    50,   1000,  50,   5,   200,    0.75, 200,  8,    48},    // ResNet-50
  };
  // clang-format on
  const Budgets* row = kTable;
  while (cost >= row->below_cost) ++row;
  return *row;
}

}  // namespace nnfuzz
