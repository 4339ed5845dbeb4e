// What an answer is, how it follows a warp, and when it is wrong, for each task beyond
// classification. Pure.
#pragma once

#include <cmath>
#include <memory>
#include "record/finding.h"
#include "record/model_spec.h"
#include "transform/motion.h"

namespace nnfuzz {

// What one model says of one target.
struct Sighting {
  // Above 1 the model plainly has it right, and below -1 plainly wrong. Between them a score may
  // wobble across the threshold, which counts as neither.
  float hold = 0;
  int32_t label = kNothing;  // what it sees there
  float confidence = 0;
  FindingKind kind = FindingKind::kMissed;  // if it is wrong
};

// A seed's truth and targets, as they lie in one mutant.
struct View {
  const Scene* seed;
  Motion motion;
  Annotation truth;
  // Empty for one that has left the frame, is covered, or is too small.
  std::vector<std::optional<Target>> targets;
};

class Task {
 public:
  virtual ~Task() = default;

  // As a user of the model would get it; with `faint`, also what is somewhat below the threshold.
  virtual Annotation reported(const Annotation& answer, bool faint) const = 0;
  // Labels for an image that has none, from that with `faint`.
  virtual Annotation stand_in(const Annotation& answer) const = 0;
  virtual std::vector<Target> targets(const Annotation& truth, const Annotation& answer) const = 0;

  // Each object's score becomes the share of it that still shows.
  virtual Annotation carry(const Annotation& truth, const Motion& motion) const = 0;
  virtual std::optional<Target> follow(const Target& target, const View& view) const = 0;
  View view(const Scene& seed, const Recipe& recipe, Shape shape) const;

  virtual Sighting read(const Target& target, const View& view, const Annotation& answer) const = 0;
  // What the answer is surest of that is not there and was not seen in the seed, as a target that
  // is absent; of that class alone, if one is given.
  virtual std::optional<Target> phantom(const View& /*view*/, const Annotation& /*answer*/,
                                        std::optional<int32_t> /*label*/) const {
    return std::nullopt;
  }

  virtual Grade grade(const Annotation& truth, const Annotation& answer) const = 0;
};

// That of Task::stand_in, within the photo that `given` frames.
Annotation stand_in_for(const Task& task, const Annotation& answer, const Annotation& given,
                        Shape shape);

// Null for a classifier.
std::shared_ptr<const Task> make_task(const ModelSpec& spec);

// A target counts in a mutant while this share of it shows.
constexpr float kLeastShown = 0.8F;

inline float log_odds(float probability) {
  const float safe = std::clamp(probability, 1e-7F, 1 - 1e-7F);
  return std::log(safe / (1 - safe));
}

}  // namespace nnfuzz
