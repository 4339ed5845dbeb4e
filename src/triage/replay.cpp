#include "triage/replay.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "model/class_order.h"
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

void warn_of_framing(const RunStore& store, const Model& model, Console& console) {
  const RunSettings& settings = store.settings();
  const Framing stored = settings.main_view().framing;
  const Framing own = model.view().framing;
  if (settings.whole_photos() || (stored.kind == own.kind && stored.share == own.share)) return;
  bool known = true;
  store.each_seed([&](const Seed& seed) { known = known && seed.photo.is_known(); }, false);
  if (known && stored.kind != Framing::kCrop && stored.share == 0) return;
  console.warn(
      fmt::format("{}: frames photos otherwise than {} did, and {}; to compare them on whole "
                  "photos, use `nnfuzz check`",
                  model.name(), settings.model.file.given,
                  known ? "the run keeps only the part of each that its own model saw"
                        : "a run of an earlier release cannot frame its images anew"));
}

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
  const RunSettings& settings = seeds.store().settings();
  if (settings.classless && settings.kind->failure != Failure::kWrongLabel) {
    throw InputError(
        "--model: cannot replay findings in which two embedders differ, since the run does not "
        "keep the "
        "reference's outputs; use `nnfuzz check`");
  }
  const Model mapped = in_run_classes(model, settings.class_names, settings.classes);
  warn_of_framing(seeds.store(), model, console);
  std::vector<Predictor> predictors;
  predictors.reserve(pool.size());
  for (int worker = 0; worker < pool.size(); ++worker) predictors.emplace_back(mapped, 1);
  ModelSpec spec = model.spec();
  if (std::exchange(spec.task, settings.model.spec.task) != settings.model.spec.task) {
    console.warn(fmt::format("{0}: gives no {1}s, so every finding about a {1} still fails",
                             model.name(), task_of(spec).words.figure));
  }
  const std::unique_ptr<const Task> task =
      make_task(spec, settings.classless ? Failure::kWrongLabel : Failure::kRegression);
  return replay_each(
      findings, seeds, pool, console,
      [&](int worker, const Seed* seed, const Finding& finding, ImageSpan image) {
        // An embedder is held to its own output for the seed.
        std::optional<Seed> own;
        if (settings.classless) {
          const ImageSpan clean{settings.shape, seed->pixels.data(), 1, &seed->photo};
          task->survey(own.emplace(*seed), {std::array{&predictors[worker].predict(clean)}, 0});
        }
        const int32_t answer = finding.kind == FindingKind::kDisagreement
                                   ? finding.predictions.main().code()
                                   : finding.right_answer();
        return !task->gives(answer, own ? &*own : seed, finding,
                            {&predictors[worker].predict(image), 0});
      });
}

}  // namespace nnfuzz
