#include "errors/suspects.h"

#include "base/hash.h"
#include "base/random.h"

namespace nnfuzz {

std::string Suspect::id() const {
  return to_hex(split_key(image->hash, doubt->label, doubt->suggested, std::lround(doubt->box.x1),
                          std::lround(doubt->box.y1)));
}

std::vector<Suspect> find_suspects(const Census& census) {
  constexpr double kSaturated = 1 - 1e-6;
  // The sum and number of the right answers' scores, by class. Those of all are under kNoThing.
  std::map<int32_t, std::pair<double, size_t>> sums;
  for (const ReviewedImage& image : census.images) {
    for (const Pairing& one : image.review.pairings) {
      if (one.credit == 0) continue;
      for (const int32_t label : {one.label, kNoThing})
        sums[label] = {sums[label].first + one.score, sums[label].second + 1};
    }
  }
  const auto usual_score = [&](int32_t label) {
    const auto [sum, count] = sums[label].second >= kFewestOfAClass ? sums[label] : sums[kNoThing];
    // Scores that are all 1, as one-hot outputs are, say nothing of how sure the model is.
    return count > 0 &&
                   sums[kNoThing].first < kSaturated * static_cast<double>(sums[kNoThing].second)
               ? ratio(sum, count)
               : INFINITY;
  };
  std::vector<Suspect> all;
  for (const ReviewedImage& image : census.images) {
    for (const Doubt& doubt : image.review.doubts)
      all.push_back({&image, &doubt, doubt.confidence >= usual_score(doubt.suggested)});
  }
  std::ranges::stable_sort(all, {}, [](const Suspect& one) {
    return std::pair(one.doubt->belief, -one.doubt->confidence);
  });
  return all;
}

}  // namespace nnfuzz
