#include "base/error.h"
#include "base/hash.h"
#include "cli/commands.h"
#include "cli/commands/sweep.h"
#include "cli/gradient_guide.h"
#include "cli/outcome.h"
#include "cli/run_flags.h"
#include "flags/runtime_flags.h"
#include "runtime/crashes.h"
#include "setup/reopen.h"

namespace nnfuzz {
namespace {

struct ResumeFlags {
  std::string run;
  BudgetFlags budget;
  RuntimeFlags runtimes;
};

[[noreturn]] void refuse_changed(const fs::path& file, const RunStore& store) {
  throw InputError(
      "{}: has changed since run {} was made; put the old file back, or start a new run",
      file.string(), store.folder().path().string());
}

// The run holds its own copy of the seeds, so their file may be gone; it may not be different.
void check_data(const RunStore& store) {
  const FileRecord& data = store.settings().data;
  const fs::path file = data.hash.empty() ? fs::path() : store.folder().locate(data);
  if (!file.empty() && to_hex(hash_file(file)) != data.hash) refuse_changed(file, store);
}

std::optional<Generator> load_generator(const RunStore& store, const Model& model) {
  const RunSettings& settings = store.settings();
  if (settings.search.generator.given.empty()) return std::nullopt;
  const fs::path file = store.folder().locate(settings.search.generator);
  Generator generator(file.empty() ? fs::path(settings.search.generator.absolute) : file,
                      model.spec());
  if (to_hex(generator.hash()) != settings.search.generator.hash) refuse_changed(file, store);
  return generator;
}

// A run that names an ONNX Runtime is held to it. Any other follows the default one.
void note_versions(Job& job, const RunModels& models, RunStore& store, Console& console) {
  for (const std::string& caution : models.changed_versions(job)) {
    console.warn(caution);
    if (std::ranges::count(job.cautions, caution) > 0) continue;
    job.cautions.push_back(caution);
    store.writing(console, [&] { store.put_jobs({job}); });
  }
}

int resume(Context& context, const ResumeFlags& flags) {
  if (RunStore::open(flags.run).settings().search.gradients) require_learner(context);
  RunStore store = RunStore::open_to_write(flags.run);
  if (!store.get(stored::kMerged).empty()) {
    throw InputError("{}: is a merged run; resume the runs that it was made from, and merge again",
                     flags.run);
  }
  Job job = store.jobs().at(0);
  const bool swept = store.settings().kind->swept;
  const double earlier_seconds = job.progress.opening_seconds + job.progress.seconds;
  std::optional<Budget> budget;
  if (flags.budget.given()) {
    budget = flags.budget.budget();
    if (job.progress.stop != Stop::kCoverage) budget->coverage = job.request.budget.coverage;
    if (budget->seconds.value_or(INFINITY) <= earlier_seconds)
      context.console.warn(
          "--time is the run's total, and it has had that already; give a larger one");
    if (!budget->runs && job.request.gates.any() && !swept) {
      throw InputError("{}: has a gate, which needs a budget of inputs; give --runs", flags.run);
    }
  } else if (job.progress.stop == Stop::kDone) {
    context.console.note("The run has taken every image under every condition");
  } else if (job.progress.stop == Stop::kSettled) {
    context.console.note("The verdict is settled; give --runs or --time to measure more");

  } else if (!is_cut_short(job.progress.stop)) {
    context.console.note("The run has spent its budget; give --runs or --time for a larger total");
  }
  if (job.cpu != cpu_features() || job.version != NNFUZZ_VERSION) {
    context.console.warn(
        fmt::format("the run began with nnfuzz {} on {}; it goes on here, but its digest may not "
                    "be reproducible",
                    job.version, job.cpu));
  }
  // Resuming a run that has ended is a request for what its time cut off, and so has no deadline.
  const bool goes_on = budget || is_cut_short(job.progress.stop);
  if (const auto total = budget.value_or(job.request.budget).seconds; total && goes_on)
    context.deadline = Deadline(std::max(*total - earlier_seconds, 0.0), context.clock);
  keep_crashes_in(store.folder().crashes(), true);
  const RunSettings settings = flags.runtimes.applied_to(store.settings());
  if (swept) {
    job.request.budget = budget.value_or(job.request.budget);
    if (goes_on) {
      const RunModels models = load_models(store.folder(), settings, false);
      note_versions(job, models, store, context.console);
      const SeedSource source = recorded_source(store, models);
      const auto reopen = [&] {
        return reopen_data(store, source, job, context.pool, context.console);
      };
      // A run of an earlier release does not say whether it needs its data again.
      auto reader = job.images > 0 && !job.met_all_images ? reopen() : nullptr;
      job.advised = job.advised || !fs::exists(split_part(source.path).first);
      sweep(
          context, store, models, source, [&] { return reader ? std::move(reader) : reopen(); },
          job);
    }
    return exit_code(present(context, store));
  }
  check_data(store);
  const RunModels models = load_models(store.folder(), settings, true);
  note_versions(job, models, store, context.console);
  const std::optional<Generator> generator = load_generator(store, models.main);
  const auto gradients = open_gradients(settings, models.main);
  search(context, store, models, {generator ? &*generator : nullptr, gradients.get()}, budget);
  return exit_code(present(context, store));
}

}  // namespace

void add_resume(Program& program) {
  Command& command =
      program.add_command("resume", "Continue a run, to its own budget or to a new total",
                          "nnfuzz resume run --runs 2000000");
  auto& flags = command.on_run(resume);
  command.add("RUN", &flags.run, "", "The run's folder").required();
  flags.budget.add_to(command);
  flags.runtimes.add_to(command);
}

}  // namespace nnfuzz
