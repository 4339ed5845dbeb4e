// What an image is tested against, and how well an output matched it.
#pragma once

#include <array>
#include <vector>

#include "image/annotation.h"

namespace nnfuzz {

// COCO's: under 32 pixels square in the stored photo, under 96, and the rest.
inline constexpr std::array<const char*, 3> kSizes = {"small", "medium", "large"};
inline uint32_t size_class(float area) { return area < 32 * 32 ? 0 : area < 96 * 96 ? 1 : 2; }

// Something that the model gets right with confidence in a seed, and so could lose: an object, a
// class's region, or a label that it gives or withholds.
struct Target {
  int32_t label = 0;
  Box box;
  Box seen;         // where the model has it
  float clean = 0;  // its score in the seed, or a region's IoU
  uint32_t size = 0;
  bool absent = false;  // the right answer is that there is none
  float margin = 0;     // in the seed
};

struct GroundTruth {
  Annotation annotation;
  bool labelled = true;  // otherwise the annotation holds a model's pseudo-labels
  std::vector<Target> targets;
};

// One output against its labels: all that mAP, IoU or F1 needs.
struct MatchStats {
  static constexpr int kThresholds = 10;  // of IoU, from 0.5 to 0.95

  // A detection. It has a bit for each threshold.
  struct Hit {
    // Further bits of `ignored`. A run of an earlier release has neither, so its hits serve both.
    static constexpr uint16_t kOnlyReported = 1U << 14;  // it is for precision and recall
    static constexpr uint16_t kOnlyRanked = 1U << 15;    // it is for mAP

    int32_t label = 0;
    float score = 0;
    uint16_t right = 0;
    uint16_t ignored = 0;
  };
  // Of objects, pixels or labels.
  struct Count {
    int32_t label = 0;
    uint32_t size = 0;
    uint32_t truths = 0;
    uint32_t found = 0;
    uint32_t predicted = 0;
  };

  std::vector<Hit> hits;
  std::vector<Count> counts;
  // Where objects have masks or key points: first the matches by mask IoU or OKS, and then any more
  // that the task needs.
  std::vector<MatchStats> figures;
  // Of a feature vector: that vector, scaled to a length of INT16_MAX, for finding its neighbours.
  std::vector<int16_t> direction;
};

}  // namespace nnfuzz
