#include "cli/commands/sweep.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "campaign/sweep.h"
#include "cli/commands.h"
#include "cli/set_up_check.h"
#include "data/large_photos.h"
#include "flags/condition_flags.h"
#include "model/predictor.h"
#include "setup/line_up.h"
#include "setup/start_sweep.h"

namespace nnfuzz {
namespace {

SweepSettings sweep_settings(const SweepFlags& flags) {
  SweepSettings settings;
  if (flags.conditions.size() == 1 && lower_case(trim(flags.conditions[0])) == "none")
    return settings;
  for (const Transform* condition : parse_conditions("--conditions", flags.conditions)) {
    settings.conditions.emplace_back(plain_name(*condition));
  }
  std::set<int> levels;
  for (const std::string& text : flags.severities)
    levels.insert(parse_severity("--severities", text));
  if (flags.severities.empty())
    levels = flags.kind == &kCheckRun ? std::set{100, 300, 500} : std::set{100, 200, 300, 400, 500};
  if (*levels.rbegin() == 0)
    throw InputError(
        "--severities: 0 is the clean image, which is always run; give a higher one, or "
        "--conditions none");
  settings.severities.assign(levels.upper_bound(0), levels.end());
  return settings;
}

int sweep_and_present(Context& context, const SweepFlags& flags) {
  const std::optional<RunStore> store = start_and_sweep(context, flags);
  if (!store) return kExitOk;
  const Summary summary = present(context, *store);
  flags.files.write(*store, summary, context.console);
  return exit_code(summary);
}

SweepFlags& add_flags(Command& command, const std::string& usual_severities) {
  auto& flags = command.on_run(sweep_and_present);
  command.add("--data", &flags.data, "DATA", "The images, best with labels").required();
  add_conditions_flag(command, flags.conditions, "; or none, for clean images alone");
  command.add("--severities", &flags.severities, "A,B", "From 0 to 5. Default: " + usual_severities)
      .commas();
  flags.run.add_to(command);
  command.add("--max-images", &flags.max_images, "N",
              "Take N images at random, with each class in its share, or all for 0");
  command.add(
      "--skip-images", &flags.skipped, "FILE.csv",
      "Leave out the images in its `image` or `row` column, such as those of a calibration");
  add_list_inputs_flag(command, flags.list_inputs);
  flags.model.add_to(command);
  return flags;
}

}  // namespace

void sweep(Context& context, RunStore& store, const RunModels& models, const SeedSource& source,
           OpenData open, Job job) {
  Sweep rounds(store, models, std::move(open), context.pool.size());
  job.progress.opening_seconds += context.clock.seconds();
  WorkerPool& pool = context.pool;
  Console& console = context.console;
  job = run_rounds(rounds, std::move(job), store, pool, console, {context.deadline, next_look(0)});
  if (!job.advised && job.progress.stop != Stop::kInterrupted) {
    const Stopwatch clock;
    check_set_up({store, models, source, pool, context.deadline}, job, console);
    job.progress.opening_seconds += clock.seconds();
    store.writing(console, [&] { store.put_jobs({job}); });
  }
  if (source.options.large_photos) source.options.large_photos->close();
  if (job.progress.stop != Stop::kUnfinished) return;
  run_rounds_to_end(rounds, std::move(job), store, pool, console, {context.deadline, 0}, [&] {
    const Stopwatch clock;
    summarize(store);
    return clock.seconds();
  });
}

std::optional<RunStore> start_and_sweep(Context& context, const SweepFlags& flags) {
  if (flags.kind == &kCheckRun && flags.others.paths.size() > 1) {
    throw InputError(
        "--baseline: is given {} times; give one, or compare several with `nnfuzz sweep --against`",
        flags.others.paths.size());
  }
  RunPlan plan = flags.run.plan(context);
  if (!flags.run.budget.given()) {
    plan.job.request.budget = {};
    plan.deadline = plan.set_up = context.deadline = context.set_up = {};
  }
  plan.job.request.gates = flags.gates.gates(*flags.kind);
  plan.settings.kind = flags.kind;
  plan.settings.sweep = sweep_settings(flags);
  for (const std::string& list : flags.labels) require_file(list);
  if (!flags.skipped.empty()) require_file(flags.skipped);
  flags.files.claim(plan.folder, *flags.kind);
  const auto [model, others] = flags.others.open(flags.model, flags.data, context,
                                                 [](const ModelSpec& spec) { return Model(spec); });
  const auto recorded = std::ranges::find_if(others, &Model::is_recorded);
  if (model.is_recorded() || recorded != others.end()) {
    if (!plan.settings.sweep.conditions.empty() &&
        !(flags.conditions.empty() && flags.severities.empty()))
      refuse_changed_images(model.is_recorded() ? model : *recorded);
    plan.settings.sweep = {};
  }
  plan.settings.sweep.every_image = !flags.files.to_label.empty();
  SeedSource source{.path = flags.data,
                    .options = flags.model.data_options(model),
                    .limit = flags.max_images,
                    .skipped = flags.skipped,
                    .labels = flags.labels};
  const RunModels models = line_up(plan, model, others, {}, source, context.pool, context.console);
  if (flags.list_inputs) {
    list_inputs(context, {source});
    return std::nullopt;
  }
  auto reader = open_data(source.path, source.options, context.pool, context.console);
  RunStore store =
      start_sweep(std::move(plan), models, source, *reader, context.pool, context.console);
  sweep(context, store, models, source, [&] { return std::move(reader); }, store.jobs().at(0));
  return store;
}

void add_sweep(Program& program) {
  Command& command = program.add_command(
      "sweep", "Measure accuracy under real conditions, such as fog and motion blur",
      "nnfuzz sweep model.onnx --data photos/ --preprocess imagenet --out run\n"
      "  nnfuzz sweep model.onnx --against other.onnx --data test.npz --conditions imagenet-c "
      "--time 5m --out run\n\n"
      "With no --runs or --time it takes every image under every condition. Cut short, it is still "
      "a fair sample.");
  SweepFlags& flags = add_flags(command, "1,2,3,4,5");
  command.set_usual({"--conditions", "--severities", "--time", "--runs", "--max-images",
                     "--against", "--preprocess", "--classes", "--masks", "--force"});
  command.section("Other models (an --against-... flag is given once, or once a model)");
  flags.others.add_to(command, "Measure this model too, on the same images; repeatable");
}

void add_check(Program& program) {
  Command& command = program.add_command(
      "check", "Is a new model worse than the old? Exits 1 unless it is shown not to be",
      "nnfuzz check new.onnx --baseline old.onnx --data test.npz --markdown check.md --out run\n\n"
      "With no --runs or --time it goes on until the verdict is settled, or the images run out.");
  SweepFlags& flags = add_flags(command, "1,3,5");
  flags.kind = &kCheckRun;
  flags.others.flag = "--baseline";
  command.set_usual({"--tolerance", "--conditions", "--severities", "--time", "--runs", "--junit",
                     "--markdown", "--to-label", "--labels", "--preprocess",
                     "--baseline-preprocess", "--classes", "--masks", "--force"});
  command.section("Baseline");
  flags.others.add_to(command, "The model that it is to replace").required();
  command.section("Verdict");
  flags.gates.add_for_check(command);
  flags.files.add_to(command);
  command.add("--labels", &flags.labels, "FILE.csv",
              "That list, with some or all of its labels filled in; repeatable");
}

}  // namespace nnfuzz
