#include "errors/classes.h"

namespace nnfuzz {

ClassStudy study_classes(const Census& census) {
  ClassStudy study;
  std::map<int32_t, CreditTally> tallies;
  std::map<int32_t, uint64_t> false_reports;
  std::map<std::pair<int32_t, int32_t>, uint64_t> cells;
  for (const ReviewedImage& image : census.images) {
    for (const Pairing& one : image.review.pairings) {
      if (one.count > 0) cells[{one.label, one.predicted}] += one.count;
      if (one.error && one.predicted >= 0) ++false_reports[one.predicted];
      if (!is_rated(one, Over::kLabelled)) continue;
      tallies[one.label].add(image, one.credit);
      study.all.add(image, one.credit);
    }
  }
  const double whole = study.all.statistic().value();
  const double risk = ratio(kEachTail, tallies.size());
  for (const auto& [label, tally] : tallies) {
    const Statistic figure = tally.statistic();
    const Estimate rate = figure.estimate();
    study.classes.push_back(
        {label, tally.things(), false_reports[label], rate,
         rate.high < whole && figure.bound(1, risk, Unseen::kAnything) < whole});
  }
  std::ranges::stable_sort(study.classes, {},
                           [&](const ClassErrors& one) { return weakest_first(one.rate, whole); });
  for (const auto& [cell, count] : cells) study.cells.push_back({cell.first, cell.second, count});
  std::ranges::stable_sort(study.cells, std::greater{}, &ConfusionCell::count);
  return study;
}

}  // namespace nnfuzz
