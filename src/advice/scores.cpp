#include "advice/scores.h"

#include <array>
#include <set>

namespace nnfuzz {
namespace {

// An answer that is surely wrong tells more than one that is surely right: it can only gain.
double telling_at(double chance) { return (chance + 0.02) * (1 - chance); }

bool is_to_be_found(const Object& one) { return !one.minor && one.label != kOtherClass; }

// An image with many objects counts for more, though not in proportion, since they fail together.
ImageScore over_objects(ImageScore sum, size_t objects) {
  const double root = std::sqrt(std::max(static_cast<double>(objects), 1.0));
  return {sum.value / root, sum.telling / root};
}

ImageScore score_tags(const Annotation& truth, const Annotation& output) {
  ImageScore sum;
  std::set<int32_t> held;
  for (const Object& one : truth.tags) held.insert(one.label);
  for (const Object& one : output.tags) {
    const double chance = held.contains(one.label) ? one.score : 1 - one.score;
    sum.value += log_score(chance);
    sum.telling += telling_at(chance);
  }
  return over_objects(sum, held.size());
}

// A box counts for more the better it fits, as in mAP. A wrong framing shows mostly in that.
ImageScore score_boxes(const Annotation& truth, const Annotation& output) {
  ImageScore sum;
  size_t objects = 0;
  for (const Object& label : truth.boxes) {
    if (!is_to_be_found(label)) continue;
    float best = 0;
    for (const Object& one : output.boxes) {
      if (one.label != label.label || one.score <= best) continue;
      const float fit = (iou(one.box.within(truth.frame), label.box) - 0.45F) / 0.5F;
      best = std::max(best, one.score * std::min(fit, 1.0F));
    }
    sum.value += best;
    sum.telling += telling_at(best);
    ++objects;
  }
  return over_objects(sum, objects);
}

// The background would reward a feed with which the model finds nothing.
ImageScore score_mask(const Annotation& truth, const Annotation& output) {
  std::array<uint32_t, 256> truths{}, predicted{}, both{};
  for (size_t i = 0; i < std::min(truth.mask.size(), output.mask.size()); ++i) {
    if (truth.mask[i] == kNoClass) continue;
    ++truths[truth.mask[i]];
    ++predicted[output.mask[i]];
    both[truth.mask[i]] += truth.mask[i] == output.mask[i] ? 1 : 0;
  }
  ImageScore sum;
  size_t regions = 0;
  for (size_t label = 1; label < truths.size(); ++label) {
    if (truths[label] == 0) continue;
    const double overlap = 1.0 * both[label] / (truths[label] + predicted[label] - both[label]);
    sum.value += overlap;
    sum.telling += telling_at(overlap);
    ++regions;
  }
  return over_objects(sum, regions);
}

// Each region goes by the class that most of its pixels get.
void add_regions(const Annotation& truth, const Annotation& output, std::set<Naming>& all) {
  std::array<std::vector<uint32_t>, 256> given;
  for (size_t i = 0; i < std::min(truth.mask.size(), output.mask.size()); ++i) {
    std::vector<uint32_t>& counts = given[truth.mask[i]];
    if (counts.empty()) counts.resize(256);
    ++counts[output.mask[i]];
  }
  for (int32_t label = 0; label < kNoClass; ++label) {
    if (!given[label].empty())
      all.emplace(label, std::ranges::max_element(given[label]) - given[label].begin());
  }
}

// The surest of the candidates that pass, if it reaches the threshold.
void add_surest(const Object& label, const std::vector<Object>& candidates, float threshold,
                const auto& passes, std::set<Naming>& all) {
  const Object* best = nullptr;
  for (const Object& one : candidates) {
    if (one.score >= (best != nullptr ? best->score : threshold) && passes(one)) best = &one;
  }
  if (best != nullptr && is_to_be_found(label)) all.emplace(label.label, best->label);
}

}  // namespace

double class_chance(Output output, int32_t label, double sharpness) {
  if (!output.finite() || label < 0) return 0;
  const std::span<const float> logits = output.scores();
  double sum = 0;
  if (logits.size() > 1 && label < std::ssize(logits)) {
    for (const float logit : logits) sum += std::exp(sharpness * (logit - logits[label]));
  }
  // Without a finite score for each class, there is only the answer to go by.
  return sum >= 1 ? 1 / sum : output.label() == label ? 1 : 0;
}

// The floor keeps a few wrong labels from outweighing all the rest.
double log_score(double chance) {
  constexpr double kFloor = 0.05;
  return std::log((chance + kFloor) / (1 + kFloor)) / 3;
}

ImageScore score_image(Parts parts, const Annotation& truth, Output output) {
  if (parts.label) {
    const double chance = class_chance(output, truth.label.value_or(-1));
    return {log_score(chance), telling_at(chance)};
  }
  if (parts.boxes) return score_boxes(truth, output.annotation());
  if (parts.mask) return score_mask(truth, output.annotation());
  if (output.finite()) return score_tags(truth, output.annotation());
  return {log_score(0) * std::sqrt(static_cast<double>(truth.tags.size()) + 1)};
}

std::vector<Naming> namings(Parts parts, const Annotation& truth, Output output, float threshold) {
  if (parts.label) return {{truth.label.value_or(kOtherClass), output.label()}};
  const Annotation& found = output.annotation();
  std::set<Naming> all;
  add_regions(truth, found, all);
  for (const Object& label : truth.boxes) {
    const auto overlaps = [&](const Object& one) { return iou(one.box, label.box) >= 0.5F; };
    add_surest(label, found.boxes, threshold, overlaps, all);
  }
  for (const Object& label : truth.tags) {
    // A tag that the image has anyway is no other's stand-in.
    const auto may_be_it = [&](const Object& one) {
      return one.label == label.label ||
             std::ranges::count(truth.tags, one.label, &Object::label) == 0;
    };
    add_surest(label, found.tags, threshold, may_be_it, all);
  }
  return {all.begin(), all.end()};
}

Annotation with_offset(Annotation truth, int offset, int classes) {
  const auto moved = [&](int32_t label, int32_t none) {
    return label != none && label + offset >= 0 && label + offset < classes ? label + offset : none;
  };
  if (truth.label) truth.label = moved(*truth.label, kOtherClass);
  for (Object& one : truth.tags) one.label = moved(one.label, kOtherClass);
  for (Object& one : truth.boxes) one.label = moved(one.label, kOtherClass);
  for (uint8_t& label : truth.mask) label = moved(label, kNoClass);
  return truth;
}

}  // namespace nnfuzz
