#include "report/differential.h"

namespace nnfuzz {
namespace {

class Tally {
 public:
  void add(int64_t seed, int32_t label, int32_t main, int32_t other) {
    // Two models that both give NaN agree on nothing.
    disagreement_.add(seed, main != other || other == code_of(Status::kNonFinite));

    change_.add(seed, main == label, other == label);
  }

  Comparison result() const {
    return {disagreement_.estimate(), disagreement_.events(), change_.estimate()};
  }

 private:
  Rate disagreement_;
  PairedChange change_;
};

class ClassTally {
 public:
  void add(int64_t seed, int32_t label, int32_t main, int32_t other) {
    all_.add(seed, label, main, other);
    by_class_[label].add(seed, label, main, other);
  }

  Breakdown result() const {
    Breakdown breakdown{all_.result()};
    for (const auto& [label, tally] : by_class_) breakdown.by_class[label] = tally.result();
    return breakdown;
  }

 private:
  Tally all_;
  std::map<int32_t, Tally> by_class_;
};

}  // namespace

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
  ClassTally as_they_are;
  for (const Seed& seed : clean_seeds) {
    if (!seed.is_comparable()) continue;
    as_they_are.add(seed.row, seed.label(), seed.predictions.main().code(),
                    seed.predictions.others()[other].code());
  }
  auto labels = labels_by_row(clean_seeds);
  ClassTally whole;
  std::map<int, Tally> alone;
  for (const Observation& seen : sample) {
    const int32_t main = seen.predictions.main().code();
    const int32_t own = seen.predictions.others()[other].code();
    if (seen.transform == nullptr) {
      whole.add(seen.seed, labels[seen.seed], main, own);
    } else {
      alone[seen.transform->id].add(seen.seed, labels[seen.seed], main, own);
    }
  }
  clean = as_they_are.result();
  unguided = whole.result();
  for (const auto& [id, tally] : alone)
    by_transform.emplace_back(transform_with_id(id), tally.result());
}

}  // namespace nnfuzz
