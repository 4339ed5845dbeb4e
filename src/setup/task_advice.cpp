#include "setup/task_advice.h"

#include "data/order.h"
#include "oracle/scene_oracle.h"
#include "runtime/runner.h"
#include "setup/alternatives.h"
#include "setup/measure.h"

namespace nnfuzz {

Graded grade_data(const Model& model, const std::filesystem::path& data, const DataOptions& options,
                  WorkerPool& pool, Console& console, size_t limit) {
  const auto reader = open_data(data, options, pool, console);
  const size_t all = reader->info().rows;
  const std::vector<uint32_t> rows = spread_rows(all, limit == 0 ? all : std::min(limit, all), {});
  const std::shared_ptr<const Task> task = make_task(model.spec());
  ParallelRunner runner(model, pool);
  Graded graded;
  Samples batch;
  for (size_t first = 0, step = block_size(model, pool); first < rows.size(); first += step) {
    console.progress("Measuring", first, rows.size());
    reader->read_rows(std::span(rows).subspan(first, std::min(step, rows.size() - first)), batch);
    const Results results = runner.run(batch.images.span());
    for (size_t i = 0; i < batch.size(); ++i) {
      const Annotation* answer = &results.answers[i];
      const Scene scene = survey_scene(*task, Failure::kWrongLabel, batch.annotations[i],
                                       reader->info().labelled, {&answer, 1}, batch.images.shape);
      const Grade& grade = graded.grades.emplace_back(task->grade(scene.truth, *answer));
      graded.non_finite += answer->finite ? 0 : 1;
      graded.sure += std::ranges::count(scene.targets, false, &Target::absent);
      graded.exact +=
          std::ranges::all_of(
              grade.counts, [](const Grade::Count& count) { return count.truths == count.answers; })
              ? 1
              : 0;
    }
  }
  graded.info = reader->info();
  return graded;
}

Advice advise_task(const Model& model, const std::filesystem::path& data,
                   const DataOptions& options, WorkerPool& pool) {
  constexpr double kFalseAlarm = 0.002;
  // About as much work as a classifier's advice, and no fewer images than can show a gain.
  const size_t images =
      std::clamp<size_t>(static_cast<size_t>(4e10 / (model.cost().multiply_adds + 1)), 8, 40);
  Console silent = Console::silent();
  const auto measure = [&](const std::string& spec) {
    const Model fed = model.with_preprocess(spec);
    DataOptions framed = options;
    framed.framing = fed.preprocess().framing;
    return grade_data(fed, data, framed, pool, silent, images);
  };
  const auto score = [&](const Graded& graded) {
    return score_grades(model.task(), graded.grades).all;
  };

  const Graded now = measure(model.preprocess().spec);
  if (now.grades.empty()) return {};
  const bool labelled = now.info.labelled;
  const auto worth = [&](const Graded& graded) {
    return labelled ? score(graded).value() : static_cast<double>(graded.sure);
  };
  std::string chosen = model.preprocess().spec;
  Graded best = now;
  for (int change = 0; change < 2; ++change) {
    const std::string start = chosen;
    for (const std::string& spec : other_specs(model.with_preprocess(start))) {
      Graded other = measure(spec);
      if (other.grades.size() != now.grades.size() || worth(other) <= 1.05 * worth(best)) continue;
      best = std::move(other);
      chosen = spec;
    }
    if (chosen == start) break;
  }
  const bool helps =
      labelled ? (score(best) - score(now)).bound(-1, kFalseAlarm, Resampled::kSmallPseudoCount) > 0.02
               : best.sure >= 3 * now.sure + now.grades.size() / 2;
  if (!helps) return {};
  const std::string gain =
      labelled ? fmt::format("its {} is then {:.2f}, and now {:.2f}",
                             words_for(model.task()).measure, worth(best), worth(now))
               : fmt::format("it is then sure of {}, and now of {}",
                             counted(best.sure, words_for(model.task()).object), now.sure);
  return {"--preprocess " + chosen, chosen,
          fmt::format("try --preprocess {}: on a sample of {}, {}", chosen,
                      counted(now.grades.size(), "image"), gain)};
}

}  // namespace nnfuzz
