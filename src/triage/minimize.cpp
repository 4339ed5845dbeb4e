#include "triage/minimize.h"

#include "base/hash.h"
#include "base/interrupt.h"

namespace nnfuzz {
namespace {

class Minimizer {
 public:
  Minimizer(const SeedIndex& seeds, const RunModels& models)
      : seeds_(&seeds), rebuilder_(seeds), examiner_(models, 1) {}

  void minimize(Finding& finding) {
    drop_steps(finding);
    for (size_t i = 0; i < finding.recipe.count; ++i) {
      shrink(finding, i, &Step::amount);
      shrink(finding, i, &Step::amount_y);
    }
    drop_steps(finding);
  }

 private:
  // Takes the recipe for the finding's own if it still fails.
  bool adopt(Finding& finding, const Recipe& recipe) {
    const auto [image, change] = rebuilder_.render(finding.seed, recipe);
    if (!seeds_->store().settings().mutation.constraint.allows(change, image.shape.size()))
      return false;
    const Examination result = examiner_.confirm(image, finding.expected);
    if (result.verdict.failure != finding.kind) return false;
    finding.recipe = recipe;
    finding.hash = hash_bytes(image[0]);
    finding.change = change.total;
    finding.opinions = result.opinions;
    return true;
  }

  // Until no single step can go.
  void drop_steps(Finding& finding) {
    for (size_t i = finding.recipe.count; i > 0;) {
      Recipe shorter = finding.recipe;
      shorter.remove(i - 1);
      i = adopt(finding, shorter) ? finding.recipe.count : i - 1;
    }
  }

  // Bisects over round amounts, so that the description in words is short and exact.
  void shrink(Finding& finding, size_t index, int16_t Step::* parameter) {
    const Step step = finding.recipe.slots[index];
    const int notch = step.transform->scale.notch * (step.*parameter < 0 ? -1 : 1);
    int low = 0;
    int high = step.*parameter / notch + 1;
    if ((high - 1) * notch == step.*parameter) --high;
    while (low < high) {
      const int middle = (low + high) / 2;
      Recipe milder = finding.recipe;
      milder.slots[index].*parameter = static_cast<int16_t>(middle * notch);
      if (adopt(finding, milder)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
  }

  const SeedIndex* seeds_;
  Rebuilder rebuilder_;
  Examiner examiner_;
};

}  // namespace

void minimize(std::span<Finding> findings, const SeedIndex& seeds, const RunModels& models,
              WorkerPool& pool, Console& console) {
  std::vector<Minimizer> minimizers;
  minimizers.reserve(pool.size());
  for (int worker = 0; worker < pool.size(); ++worker) minimizers.emplace_back(seeds, models);
  pool.run(findings.size(), [&](int worker, size_t i) {
    throw_if_interrupted();
    if (worker == 0) console.progress("Minimizing", i, findings.size());
    if (findings[i].seed != kNoSeed) minimizers[worker].minimize(findings[i]);
  });
}

}  // namespace nnfuzz
