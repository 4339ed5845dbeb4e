#include "triage/minimize.h"

#include <utility>
#include "base/hash.h"
#include "base/interrupt.h"
#include "oracle/examiner.h"

namespace nnfuzz {
namespace {

class Minimizer {
 public:
  Minimizer(const SeedIndex& seeds, const RunModels& models, const Deadline& deadline)
      : seeds_(&seeds),
        task_(models.task.get()),
        rebuilder_(seeds),
        examiner_(models, 1),
        deadline_(deadline) {}

  // A warp gives way first, since it moves an image much further from its seed than other steps do.
  void minimize(Finding& finding, size_t tries) {
    tries_left_ = tries;
    const size_t warp =
        std::ranges::find_if(finding.recipe.steps(), is_warp) - finding.recipe.steps().begin();
    const bool warped = warp < finding.recipe.count && !drop(finding, warp);
    if (tries < kTriesToMinimize) {
      if (warped) weaken(finding, true, std::min<size_t>(tries / 2, 3));
      weaken(finding, false, 2);
    } else if (warped) {
      shrink(finding, warp, &Step::amount);
      shrink(finding, warp, &Step::amount_y);
    }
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
    if (tries_left_ == 0 || deadline_.passed()) return false;
    const auto [image, change] = rebuilder_.render(finding.seed, recipe);
    if (!seeds_->store().settings().mutation.constraint.allows(change, image.shape.size()))
      return false;
    --tries_left_;
    const Seed* seed = rebuilder_.seed();
    Examination seen =
        task_->test({seed->label(), seed, &recipe, {}, &finding}, examiner_.outputs_alone(image));
    if (seen.result.failure != finding.kind) return false;
    finding.recipe = recipe;
    finding.hash = hash_bytes(image[0]);
    finding.change = change.total;
    static_cast<Mistake&>(finding) = std::move(*seen.mistake);
    return true;
  }

  bool drop(Finding& finding, size_t index) {
    Recipe shorter = finding.recipe;
    shorter.remove(index);
    return adopt(finding, shorter);
  }

  // Until no single step can go.
  void drop_steps(Finding& finding) {
    for (size_t i = finding.recipe.count; i > 0;)
      i = drop(finding, i - 1) ? finding.recipe.count : i - 1;
  }

  // Bisects the warp, or all other steps at once, so many times.
  void weaken(Finding& finding, bool warp, size_t times) {
    const Recipe whole = finding.recipe;
    double share = 0.5;
    for (double stride = 0.25; times-- > 0; stride /= 2) {
      Recipe milder = whole;
      for (Step& step : milder.steps()) {
        const int notch = step.transform->scale.notch;
        for (int16_t* amount : {&step.amount, &step.amount_y}) {
          if (is_warp(step) == warp && std::abs(*amount) > notch)
            *amount = static_cast<int16_t>(std::lround(*amount * share / notch) * notch);
        }
      }
      if (std::ranges::equal(milder.steps(), finding.recipe.steps())) return;
      share += adopt(finding, milder) ? -stride : stride;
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
  const Task* task_;
  Rebuilder rebuilder_;
  Examiner examiner_;
  Deadline deadline_;
  size_t tries_left_ = 0;
};

}  // namespace

size_t minimize(std::span<Finding> findings, const SeedIndex& seeds, const RunModels& models,
                WorkerPool& pool, Console& console, MinimizeEffort effort) {
  std::vector<uint8_t> done(findings.size());
  std::vector<Minimizer> minimizers;
  minimizers.reserve(pool.size());
  for (int worker = 0; worker < pool.size(); ++worker)
    minimizers.emplace_back(seeds, models, effort.deadline);
  pool.run(findings.size(), [&](int worker, size_t i) {
    throw_if_interrupted();
    if (worker == 0) console.progress("Minimizing", i, findings.size());
    if (effort.deadline.passed()) return;
    if (findings[i].seed != kNoSeed) minimizers[worker].minimize(findings[i], effort.tries);
    done[i] = effort.deadline.passed() ? 0 : 1;
  });
  return std::ranges::find(done, 0) - done.begin();
}

}  // namespace nnfuzz
