#include "task/embed/neighbour_review.h"

#include "task/embed/gallery.h"
#include "task/embed/neighbour_metrics.h"

namespace nnfuzz {

void review_by_neighbours(std::span<Review* const> reviews) {
  std::vector<std::vector<int32_t>> classes;
  size_t length = 0;
  for (Review* review : reviews) {
    classes.emplace_back();
    for (const Pairing& one : std::exchange(review->pairings, {}))
      classes.back().push_back(one.label);
    length = std::max(length, review->direction.size());
  }
  const std::vector<size_t> places = gallery_places(reviews.size(), reviews.size(), length);
  std::vector<Direction> gallery;
  std::map<int32_t, int> counts;
  for (const size_t place : places) {
    gallery.emplace_back(reviews[place]->direction);
    for (const int32_t label : classes[place]) ++counts[label];
  }
  for (size_t i = 0; i < reviews.size(); ++i) {
    const size_t own = std::ranges::find(places, i) - places.begin();
    const auto label = std::ranges::find_if(
        classes[i], [&](int32_t one) { return counts[one] > (own < places.size() ? 1 : 0); });
    if (label == classes[i].end()) continue;
    const std::vector<Neighbour> nearest =
        find_neighbours(reviews[i]->direction, gallery, own).nearest;
    const auto agrees = [&](const Neighbour& one) {
      return share_a_class(classes[i], classes[places[one.place]]);
    };
    const float score = nearest.empty() ? 0 : std::clamp(nearest[0].cosine, 0.0F, 1.0F);
    if (!nearest.empty() && agrees(nearest[0])) {
      reviews[i]->pairings = {{*label, *label, std::nullopt, score, 1}};
    } else if (nearest.empty() || classes[places[nearest[0].place]].empty()) {
      reviews[i]->pairings = {{*label, kNoThing, ErrorType::kMissed, score}};
    } else {
      const int32_t other = classes[places[nearest[0].place]][0];
      reviews[i]->pairings = {{*label, other, ErrorType::kClass, score}};
      // One neighbour is weak evidence against a label.
      const auto is_other = [&](const Neighbour& one) {
        return share_a_class({&other, 1}, classes[places[one.place]]);
      };
      if (std::ranges::none_of(nearest, agrees) &&
          2 * std::ranges::count_if(nearest, is_other) > std::ssize(nearest))
        reviews[i]->doubts = {{*label, other,
                               1 - ratio(std::ranges::count_if(nearest, is_other), nearest.size()),
                               score}};
    }
  }
  for (Review* review : reviews) review->direction = std::vector<int16_t>();
}

}  // namespace nnfuzz
