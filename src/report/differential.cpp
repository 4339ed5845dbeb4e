#include "report/differential.h"

namespace nnfuzz {

void Comparison::add(int64_t seed, int32_t label, int32_t main, int32_t other) {
  // Two models that both give NaN agree on nothing.
  disagreement.add(seed, main != other || other == code_of(Status::kNonFinite));
  accuracy_change.add(seed, main == label, other == label);
}

void Differential::count(const Finding& finding) {
  const Prediction& main = finding.predictions.main();
  const Prediction& own = finding.predictions.others()[other];
  if (finding.kind != FindingKind::kDisagreement || main.code() == own.code()) return;
  ++findings;
  seeds.insert(finding.seed);
  if (is_confident_flip(main, own)) {
    ++confident_flips;
    confident_seeds.insert(finding.seed);
  }
  regressions += main.code() == finding.right_answer() ? 1 : 0;
  fixes += own.code() == finding.right_answer() ? 1 : 0;
}

void Differential::measure(const std::vector<Seed>& clean_seeds,
                           const std::vector<Observation>& sample) {
  auto labels = labels_by_row(clean_seeds);
  // For the intervals, copies of an image are one image. Only seeds in use have their pixels.
  std::map<uint32_t, int64_t> sources;
  for (const Seed& seed : clean_seeds)
    sources[seed.row] = static_cast<int64_t>(seed.used ? seed.checksum : seed.row);
  const auto add = [&](Comparison& to, uint32_t row, const Predictions& predictions) {
    to.add(sources[row], labels[row], predictions.main().code(),
           predictions.others()[other].code());
  };
  for (const Seed& seed : clean_seeds) {
    if (!seed.is_comparable()) continue;
    add(clean.all, seed.row, seed.predictions);
    add(clean.by_class[seed.label()], seed.row, seed.predictions);
  }
  for (const Observation& seen : sample) {
    const bool whole = seen.transform == nullptr;
    add(whole ? unguided.all : by_transform[seen.transform->id], seen.seed, seen.predictions);
    if (whole) add(unguided.by_class[labels[seen.seed]], seen.seed, seen.predictions);
  }
}

}  // namespace nnfuzz
