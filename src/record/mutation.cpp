#include "record/mutation.h"

namespace nnfuzz {

MutationSettings mutation_preset(const std::string& name, Shape shape) {
  const bool wide = name == "wide";
  MutationSettings settings;
  settings[StepKind::kBrightness] = {-20, 20};
  settings[StepKind::kContrast] = {wide ? -500 : -200, 200};
  // The constraint reins blur in on a digit's hard edges, but not on a thumbnail's soft ones, where
  // a whole pixel of it wipes out a deer's legs. There a cell of smooth noise is also as large as a
  // bird's head, and strong noise of either kind drowns a dim face.
  const bool thumbnail = shape.channels == 3 && std::min(shape.height, shape.width) < 64;
  settings[StepKind::kBlur] = {0, wide ? 200 : thumbnail ? 50 : 100};
  settings[StepKind::kNoise] = {0, thumbnail && !wide ? 80 : 120};
  settings[StepKind::kTranslation] = wide ? Range{-1100, 1100} : Range{-700, 700};
  settings[StepKind::kScaling] = wide ? Range{-3000, 2000} : Range{-1000, 1000};
  settings[StepKind::kShear] = wide ? Range{-6000, 6000} : Range{-1500, 1500};
  settings[StepKind::kRotation] = wide ? Range{-5000, 5000} : Range{-1500, 1500};
  settings[StepKind::kSmoothNoise] = {0, wide ? 450 : thumbnail ? 150 : 300};
  const int speckles = shape.height * shape.width / (wide ? 50 : 100);
  settings[StepKind::kSpeckle] = {0, std::min(speckles, info(StepKind::kSpeckle).highest)};
  return settings;
}

}  // namespace nnfuzz
