// The criteria's parameters.
#pragma once

namespace nnfuzz {

// FuzzGAN's nc_threshold; the default below is DeepHunter's.
constexpr double kFuzzGanThreshold = 0.6;

struct CoverageSettings {
  double nc_threshold = 0.75;
  int kmnc_sections = 1000;
  int top_k = 3;
};

}  // namespace nnfuzz
