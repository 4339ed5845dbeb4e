// Finds the set-up that scores best among many, at the cost of few inferences. Each rival is run
// on a few images, the most telling first, and is dropped once it can hardly win. That only saves
// time: a winner is tested on the whole sample, so the choice of images cannot favour it.
#pragma once

#include "advice/feeding.h"

namespace nnfuzz {

struct Rival {
  SetUp set_up;
  double risk = 0;      // that it wins though it is no better
  bool usual = false;   // the model or its family asks for it, so it is tried whatever that costs
  bool remote = false;  // it is so unlike the present feed that one image may settle it
};

// Whether a paired test on the whole sample finds the rival better than `now`, by enough to
// matter, and not just by being more or less sure.
bool surely_beats(const AdviceSample& sample, const Rival& rival, SetUp now);

// `now` has been run on every image, and the rivals come commonest first. After `budget` inferences
// only a rival that is clearly ahead goes on.
std::optional<SetUp> race(const AdviceSample& sample, SetUp now, const std::vector<Rival>& rivals,
                          size_t budget);

}  // namespace nnfuzz
