#include "task/detect/box_matching.h"

namespace nnfuzz {

int best_match(const Object& detection, const std::vector<Object>& truths,
               const std::vector<bool>& taken, float least, const Likeness& likeness) {
  int best = -1;
  for (const bool crowds : {false, true}) {
    for (int i = 0; i < std::ssize(truths); ++i) {
      const Object& truth = truths[i];
      if (truth.label != detection.label || taken[i] || likeness.ignores(truth) != crowds) continue;
      const float overlap = likeness.of(detection, truth);
      if (overlap < least) continue;
      least = overlap;
      best = i;
    }
    if (best >= 0) break;
  }
  return best;
}

std::vector<Object> suppress(const std::vector<Object>& candidates, float least, float overlap,
                             size_t most) {
  std::vector<Object> sorted;
  std::ranges::copy_if(candidates, std::back_inserter(sorted),
                       [&](const Object& one) { return one.score >= least && !one.minor; });
  std::ranges::stable_sort(sorted, std::greater{}, &Object::score);
  std::vector<Object> kept;
  for (const Object& one : sorted) {
    if (kept.size() == most) break;
    const auto hides = [&](const Object& better) {
      return better.label == one.label && iou(better.box, one.box) > overlap;
    };
    if (std::ranges::none_of(kept, hides)) kept.push_back(one);
  }
  return kept;
}

std::vector<Object> clipped(std::vector<Object> boxes, const Box& frame) {
  for (Object& one : boxes) one.box = one.box.within(frame);
  return boxes;
}

std::vector<Object> ranked_boxes(const Annotation& output, const Box& frame) {
  constexpr float kLeastScore = 0.01F;
  constexpr float kOverlap = 0.65F;
  const float overlap = std::isinf(output.most_overlap) ? INFINITY : kOverlap;
  return clipped(suppress(output.boxes, kLeastScore, overlap), frame);
}

MatchStats match_boxes(const Annotation& truth, const std::vector<Object>& detections,
                       float threshold, const Likeness& likeness, int levels) {
  const std::vector<Object>& objects = truth.boxes;
  MatchStats stats;
  for (const Object& one : detections) stats.hits.push_back({one.label, one.score});
  std::vector<bool> found(objects.size());
  // Most detections are near no object, and need not be tried at each level.
  std::vector<size_t> near;
  for (size_t i = 0; i < detections.size(); ++i) {
    if (best_match(detections[i], objects, found, 0.5F, likeness) >= 0) near.push_back(i);
  }
  for (int level = 0; level < levels; ++level) {
    std::vector<bool> taken(objects.size());
    for (const size_t i : near) {
      const int match = best_match(detections[i], objects, taken, 0.5F + 0.05F * level, likeness);
      if (match < 0) continue;
      (likeness.ignores(objects[match]) ? stats.hits[i].ignored : stats.hits[i].right) |= 1U
                                                                                          << level;
      taken[match] = !objects[match].minor;
      if (level == 0 && detections[i].score >= threshold) found[match] = true;
    }
  }
  for (size_t i = 0; i < objects.size(); ++i) {
    if (!likeness.is_to_find(objects[i])) continue;
    stats.counts.push_back({objects[i].label, size_class(objects[i].box.area() * truth.pixel_area),
                            1, found[i] ? 1U : 0U});
  }
  return stats;
}

void add_reported(const Annotation& truth, const std::vector<Object>& reported,
                  MatchStats& matches) {
  for (MatchStats::Hit& hit : matches.hits) hit.ignored |= MatchStats::Hit::kOnlyRanked;
  for (MatchStats::Hit hit : match_boxes(truth, reported, 0, {}, 1).hits) {
    hit.ignored |= MatchStats::Hit::kOnlyReported;
    matches.hits.push_back(hit);
  }
}

MatchStats reported_boxes(const MatchStats& matches, float threshold) {
  MatchStats reported;
  const auto of_class = [&](int32_t label) -> MatchStats::Count& {
    const auto known = std::ranges::find(reported.counts, label, &MatchStats::Count::label);
    return known != reported.counts.end() ? *known : reported.counts.emplace_back(label);
  };
  for (const MatchStats::Count& count : matches.counts)
    of_class(count.label).truths += count.truths;
  for (const MatchStats::Hit& hit : matches.hits) {
    if (hit.score < threshold || (hit.ignored & (1U | MatchStats::Hit::kOnlyRanked)) != 0) continue;
    MatchStats::Count& count = of_class(hit.label);
    ++count.predicted;
    count.found += hit.right & 1U;
  }
  return reported;
}

}  // namespace nnfuzz
