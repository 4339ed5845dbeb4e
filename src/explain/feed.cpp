#include "explain/feed.h"

#include <fmt/ranges.h>

#include <cmath>

namespace nnfuzz {
namespace {

std::string triple_words(const std::array<double, 3>& values) {
  const auto one = [](double value) {
    return fmt::format("{:.5g}", std::fabs(value) < 1e-9 ? 0 : value);
  };
  const std::array words{one(values[0]), one(values[1]), one(values[2])};
  return words[0] == words[1] && words[0] == words[2] ? words[0]
                                                      : fmt::to_string(fmt::join(words, ","));
}

std::string framing_words(const Framing& framing) {
  const char* kind = std::array{"stretch", "crop", "letterbox", "letterbox=corner"}[framing.kind];
  return framing.share > 0 ? fmt::format("{}={:g}", kind, framing.share) : kind;
}

std::string framing_phrase(const Framing& framing) {
  if (framing.pads())
    return framing.kind == Framing::kLetterbox ? "letterboxed in the centre"
                                               : "letterboxed at the top left";
  if (framing.kind == Framing::kStretch && framing.share == 0) return "stretched whole";
  return fmt::format("{} to {:g}% of {}",
                     framing.kind == Framing::kCrop ? "cropped" : "stretched and cropped",
                     100 * (framing.share > 0 ? framing.share : 0.875),
                     framing.kind == Framing::kCrop ? "the short side" : "each side");
}

const char* filter_phrase(Framing::Filter filter) {
  return std::array{"a bilinear filter with antialiasing", "a bicubic filter", "the nearest pixel",
                    "a Lanczos filter",
                    "a bilinear filter without antialiasing, as in cv2.resize"}[filter];
}

const char* orientation_phrase(int orientation) {
  return std::array{"",
                    "upright",
                    "mirrored left to right",
                    "turned by 180 degrees",
                    "flipped top to bottom",
                    "transposed, with height and width swapped",
                    "turned clockwise by 90 degrees",
                    "mirrored about the other diagonal",
                    "turned anticlockwise by 90 degrees"}[orientation];
}

std::string range_phrase(const Scaling& scaling) {
  const auto ends = [&](double pixel) {
    return std::array{scaling.apply(pixel, 0), scaling.apply(pixel, 1), scaling.apply(pixel, 2)};
  };
  return fmt::format("{} (from {:.3g} to {:.3g})", scaling.words(), std::ranges::min(ends(0)) + 0.0,
                     std::ranges::max(ends(255)));
}

}  // namespace

Scaling Scaling::of(const Preprocess& preprocess) {
  Scaling scaling;
  for (int channel = 0; channel < 3; ++channel) {
    const double share = preprocess.divisor / 255.0;
    scaling.mean[channel] = preprocess.mean[channel] * share;
    scaling.deviation[channel] = preprocess.deviation[channel] * share;
  }
  return preprocess.inverted ? scaling.after({{1, 1, 1}, {-1, -1, -1}}) : scaling;
}

Scaling Scaling::after(const Scaling& first) const {
  Scaling both;
  for (int channel = 0; channel < 3; ++channel) {
    both.mean[channel] = first.mean[channel] + mean[channel] * first.deviation[channel];
    both.deviation[channel] = first.deviation[channel] * deviation[channel];
  }
  return both;
}

Scaling Scaling::inverse() const {
  Scaling back;
  for (int channel = 0; channel < 3; ++channel) {
    back.mean[channel] = -mean[channel] / deviation[channel];
    back.deviation[channel] = 1 / deviation[channel];
  }
  return back;
}

Scaling Scaling::reversed() const {
  return {{mean[2], mean[1], mean[0]}, {deviation[2], deviation[1], deviation[0]}};
}

bool Scaling::is_near(const Scaling& other, double share) const {
  for (int channel = 0; channel < 3; ++channel) {
    for (const double pixel : {0.0, 255.0}) {
      if (std::fabs((apply(pixel, channel) - other.apply(pixel, channel)) * deviation[channel]) >
          share)
        return false;
    }
  }
  return true;
}

std::string Scaling::words() const {
  for (const char* preset : {"unit", "raw", "signed", "imagenet", "caffe"}) {
    if (is_near(of(preset))) return preset;
  }
  if (std::fabs(deviation[0]) < 0.02)
    return fmt::format("raw:mean={}:std={}",
                       triple_words({255 * mean[0], 255 * mean[1], 255 * mean[2]}),
                       triple_words({255 * deviation[0], 255 * deviation[1], 255 * deviation[2]}));
  return fmt::format("mean={}:std={}", triple_words(mean), triple_words(deviation));
}

Feed Feed::of(const Preprocess& preprocess) {
  return {Scaling::of(preprocess), preprocess.bgr,  preprocess.inverted, preprocess.scrambled,
          preprocess.orientation,  preprocess.zoom, preprocess.framing};
}

std::string Feed::spec() const {
  std::vector<std::string> parts{scaling.words()};
  const Preprocess preset = parse_preprocess(parts[0]);
  if (bgr != preset.bgr) parts.emplace_back(bgr ? "bgr" : "rgb");
  if (framing_words(framing) != framing_words(preset.framing))
    parts.push_back(framing_words(framing));
  if (framing.filter != Framing::kBilinear) parts.emplace_back(kFilterWords[framing.filter]);
  if (framing.alpha) parts.emplace_back("alpha");
  if (inverted) parts.emplace_back("invert");
  if (zoom != 1) parts.push_back(fmt::format("zoom={:g}", zoom));
  if (orientation != 1) parts.emplace_back(kOrientationWords[orientation]);
  if (scrambled) parts.emplace_back("scrambled");
  return fmt::to_string(fmt::join(parts, ":"));
}

std::vector<FeedChange> changes_between(const Feed& right, const Feed& wrong) {
  std::vector<FeedChange> all;
  const bool swapped = wrong.bgr != right.bgr;
  if (wrong.scrambled != right.scrambled) {
    all.push_back({"its values are in the other layout, as when HWC pixels are reshaped to CHW",
                   "transpose the axes, and do not reshape them"});
  }
  if (!wrong.scaling.is_near(right.scaling) &&
      !(swapped && wrong.scaling.is_near(right.scaling.reversed()))) {
    all.push_back({fmt::format("its pixels are scaled as {}, not as {}",
                               range_phrase(wrong.scaling), range_phrase(right.scaling)),
                   "scale the pixels as " + right.scaling.words()});
  }
  if (swapped) {
    all.push_back({fmt::format("its channels are in {} order, not {}", wrong.bgr ? "BGR" : "RGB",
                               right.bgr ? "BGR" : "RGB"),
                   "swap the red and blue channels"});
  }
  if (wrong.inverted != right.inverted)
    all.push_back({"its images are inverted", "swap dark and light"});
  if (wrong.orientation != right.orientation) {
    all.push_back({fmt::format("its images are {}", orientation_phrase(wrong.orientation)),
                   fmt::format("give it the images {}", orientation_phrase(right.orientation))});
  }
  if (framing_words(wrong.framing) != framing_words(right.framing)) {
    all.push_back({fmt::format("its photos are {}, not {}", framing_phrase(wrong.framing),
                               framing_phrase(right.framing)),
                   "give it the photos " + framing_phrase(right.framing)});
  }
  if (wrong.zoom != right.zoom) {
    all.push_back({fmt::format("its images are cropped to {:g}% of each side, and enlarged again",
                               100 * wrong.zoom),
                   "leave out that crop"});
  }
  if (wrong.framing.filter != right.framing.filter) {
    all.push_back({fmt::format("its photos are resized by {}", filter_phrase(wrong.framing.filter)),
                   fmt::format("resize by {}", filter_phrase(right.framing.filter))});
  }
  return all;
}

}  // namespace nnfuzz
