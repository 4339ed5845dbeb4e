#include "triage/replay.h"

#include "base/interrupt.h"
#include "oracle/examiner.h"

namespace nnfuzz {
namespace {

template <typename Fails>
std::vector<uint8_t> replay_each(std::span<const Finding> findings, const SeedIndex& seeds,
                                 WorkerPool& pool, Console& console, Fails fails) {
  std::vector<Rebuilder> rebuilders(pool.size(), Rebuilder(seeds));
  std::vector<uint8_t> failing(findings.size());
  pool.run(findings.size(), [&](int worker, size_t i) {
    throw_if_interrupted();
    if (worker == 0) console.progress("Replaying", i, findings.size());
    const ImageSpan image = rebuilders[worker].image(findings[i]);
    failing[i] = fails(worker, rebuilders[worker].seed(), findings[i], image) ? 1 : 0;
  });
  return failing;
}

}  // namespace

std::vector<uint8_t> replay(std::span<const Finding> findings, const SeedIndex& seeds,
                            const RunModels& models, WorkerPool& pool, Console& console) {
  std::vector<Examiner> examiners;
  examiners.reserve(pool.size());
  for (int worker = 0; worker < pool.size(); ++worker) examiners.emplace_back(models, 1);
  return replay_each(findings, seeds, pool, console,
                     [&](int worker, const Seed* seed, const Finding& finding, ImageSpan image) {
                       const TestCase again{seed != nullptr ? seed->label() : finding.expected,
                                            seed,
                                            &finding.recipe,
                                            {},
                                            &finding};
                       return models.task->test(again, examiners[worker].outputs_alone(image))
                           .result.failure.has_value();
                     });
}

std::vector<uint8_t> replay_on(std::span<const Finding> findings, const SeedIndex& seeds,
                               const Model& model, WorkerPool& pool, Console& console) {
  const Model mapped = model.in_classes(seeds.store().settings().classes);
  std::vector<Predictor> predictors;
  predictors.reserve(pool.size());
  for (int worker = 0; worker < pool.size(); ++worker) predictors.emplace_back(mapped, 1);
  const std::unique_ptr<const Task> task = make_task(model.spec());
  return replay_each(findings, seeds, pool, console,
                     [&](int worker, const Seed* seed, const Finding& finding, ImageSpan image) {
                       const int32_t answer = finding.kind == FindingKind::kDisagreement
                                                  ? finding.predictions.main().code()
                                                  : finding.right_answer();
                       return !task->gives(answer, seed, finding,
                                           {&predictors[worker].predict(image), 0});
                     });
}

}  // namespace nnfuzz
