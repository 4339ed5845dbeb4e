// One way to feed a model, in parts that can each be changed, and put into words.
#pragma once

#include "record/model_spec.h"

namespace nnfuzz {

// A pixel's value becomes (pixel / 255 - mean) / deviation, by the model's channels.
struct Scaling {
  std::array<double, 3> mean{};
  std::array<double, 3> deviation{1, 1, 1};

  // That of a SPEC, apart from any :invert.
  static Scaling of(const Preprocess& preprocess);
  static Scaling of(const std::string& spec) { return of(parse_preprocess(spec)); }

  double apply(double pixel, int channel) const {
    return (pixel / 255 - mean[channel]) / deviation[channel];
  }
  // This, on pixels that `first` has scaled as if from 0 to 1.
  Scaling after(const Scaling& first) const;
  Scaling inverse() const;
  // For the channels in the other order.
  Scaling reversed() const;
  // Within that share of the range of the values.
  bool is_near(const Scaling& other, double share = 1e-4) const;
  // The start of a SPEC.
  std::string words() const;
};

struct Feed {
  Scaling scaling;
  bool bgr = false;
  bool inverted = false;
  bool scrambled = false;
  int orientation = 1;
  double zoom = 1;
  Framing framing;
  // Values are rounded and cut off to the reference's own, as by a quantized input. No SPEC says
  // so.
  bool clipped = false;

  static Feed of(const Preprocess& preprocess);
  std::string spec() const;
  bool operator==(const Feed& other) const {
    return spec() == other.spec() && clipped == other.clipped;
  }
};

struct FeedChange {
  std::string fault;  // "its channels are in BGR order, not RGB"
  std::string mend;   // "put the channels in RGB order"
};

// What differs in `wrong`.
std::vector<FeedChange> changes_between(const Feed& right, const Feed& wrong);

}  // namespace nnfuzz
