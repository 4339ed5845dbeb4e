#include "triage/replay.h"

#include "base/interrupt.h"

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
    failing[i] = fails(worker, findings[i], rebuilders[worker].image(findings[i])) ? 1 : 0;
  });
  return failing;
}

}  // namespace

std::vector<uint8_t> replay(std::span<const Finding> findings, const SeedIndex& seeds,
                            const RunModels& models, WorkerPool& pool, Console& console) {
  std::vector<Examiner> examiners;
  examiners.reserve(pool.size());
  for (int worker = 0; worker < pool.size(); ++worker) examiners.emplace_back(models, 1);
  return replay_each(
      findings, seeds, pool, console, [&](int worker, const Finding& finding, ImageSpan image) {
        const auto scene = models.task ? seeds.at(finding.seed).opinions.scene : nullptr;
        return examiners[worker]
            .confirm(image, {finding.expected, scene.get(), &finding.recipe, {}, &finding})
            .verdict.failure.has_value();
      });
}

std::vector<uint8_t> replay_on(std::span<const Finding> findings, const SeedIndex& seeds,
                               const Model& model, WorkerPool& pool, Console& console) {
  const int shift = label_shift(seeds.store().settings().classes, model);
  std::vector<Runner> runners;
  runners.reserve(pool.size());
  for (int worker = 0; worker < pool.size(); ++worker) runners.emplace_back(model, 1);
  const std::shared_ptr<const Task> task = make_task(model.spec());
  return replay_each(
      findings, seeds, pool, console, [&](int worker, const Finding& finding, ImageSpan image) {
        const Results& results = runners[worker].run(image);
        if (task) {
          const bool right = has_it_right(*task, *seeds.at(finding.seed).opinions.scene, finding,
                                          results.answers[0], image.shape);
          return !results.answers[0].finite ||
                 right != (finding.kind != FindingKind::kDisagreement ||
                           finding.opinions.main().label == finding.right_answer());
        }
        const int32_t label = results.predicted[0];
        const bool differential = finding.kind == FindingKind::kDisagreement;
        return label == kNonFiniteLabel ||
               label + shift != (differential ? finding.opinions.main().label : finding.expected);
      });
}

}  // namespace nnfuzz
