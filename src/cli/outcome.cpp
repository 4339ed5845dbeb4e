#include "cli/outcome.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "data/archive.h"
#include "flags/runtime_flags.h"
#include "report/pages.h"
#include "setup/time_plan.h"
#include "store/showcase.h"
#include "triage/triage.h"

namespace nnfuzz {
namespace {

// Of a search's time: the least for its report, and for its triage.
constexpr double kShareForReport = 0.01;
constexpr double kShareForTriage = 0.03;
// With fewer inputs, the size of a run adds little to the time of its report.
constexpr uint64_t kFirstRehearsal = 10'000;

// Triage and the two pages each choose the findings to show, which takes a pass over all of them.
double seconds_to_close(const RunStore& store) {
  const Stopwatch clock;
  summarize(store);
  const double summary = clock.seconds();
  showcase(store);
  return summary + 3 * (clock.seconds() - summary);
}

// Pictures are worth a small overrun.
Deadline time_for_pictures(const Deadline& command) {
  return Deadline(std::max(command.scaled(1.05).left(), 0.5));
}

// A later command has to name these again.
std::string library_flags(RunSettings settings) {
  const std::vector<ModelRecord*> models = settings.models();
  const std::string& main = models[0]->spec.onnxruntime;
  const auto is_own = [&](const ModelRecord& other) { return other.spec.onnxruntime != main; };
  // The flag for the other models is given for all of them, or for none.
  const bool others_differ = std::ranges::any_of(settings.against, is_own);
  std::string flags;
  for (size_t i = 0; i < models.size(); ++i) {
    const bool wanted = i == 0                         ? !main.empty()
                        : i <= settings.against.size() ? others_differ
                                                       : is_own(*models[i]);
    if (wanted)
      flags += fmt::format(" {}onnxruntime {}", flag_prefix(settings, i),
                           shell_word(models[i]->spec.onnxruntime));
  }
  return flags;
}

std::string next_steps(const RunStore& store, const Summary& summary) {
  const std::string run = one_line(shell_word(store.folder().path().string()));
  const std::string libraries = one_line(library_flags(summary.settings));
  std::string text = "\n";
  if (!summary.sweep.diagnose.empty())
    text += fmt::format("Why:       {}\n", one_line(summary.sweep.diagnose));
  if (summary.sweep.verdict && !is_cut_short(summary.stopped))
    return text + fmt::format("Look:      {}\n", one_line(store.folder().report().string()));
  if (is_cut_short(summary.stopped)) {
    text += fmt::format("Continue:  nnfuzz resume {}{}\n", run, libraries);
  }
  text += fmt::format("Look:      {}\n           {}\n", one_line(store.folder().report().string()),
                      one_line(store.folder().contact_sheet().string()));
  if (summary.findings > 0) {
    text += fmt::format(
        "Export:    nnfuzz export {0} --out findings.npz\n"
        "Replay:    nnfuzz replay {0}{1}\n",
        run, libraries);
  }
  if (!libraries.empty() && (summary.findings > 0 || is_cut_short(summary.stopped)))
    text +=
        "Note:      these commands load the ONNX Runtime that the run names; use them only if you "
        "trust that path\n";
  return text;
}

}  // namespace

void search(Context& context, RunStore& store, const RunModels& models, SearchAids aids,
            const std::optional<Budget>& budget) {
  Job job = store.jobs().at(0);
  const Deadline& deadline = context.deadline;
  if (budget || is_cut_short(job.progress.stop)) {
    job.request.budget = budget.value_or(job.request.budget);
    Campaign campaign(store, models, aids, context.pool.size());
    if (deadline.is_set()) {
      // A resumed run may have another budget than that was worked out for.
      job.progress.closing_seconds = std::clamp(
          job.progress.closing_seconds, (kShareForReport + kShareForTriage) * deadline.whole(),
          kMostClosingShare * deadline.whole());
    }
    const RoundLimits limits{.deadline = deadline, .pause_at = kFirstRehearsal};
    job.progress.opening_seconds += context.clock.seconds();
    run_rounds_to_end(campaign, job, store, context.pool, context.console, limits,
                      [&] { return seconds_to_close(store); });
  }
  const Deadline own(std::max(deadline.scaled(1 - kShareForReport).left(),
                              kShareForTriage / 2 * deadline.whole()));
  triage(store, models, context.pool, context.console, own);
}

Summary write_up(Context& context, const RunStore& store, const Gates& gates) {
  Summary summary = summarize(store, gates);
  if (summary.rejected > summary.inputs / 4) {
    context.console.warn(
        fmt::format("the constraint refused {}, beside {} run; narrow the ranges, or raise --beta",
                    counted(summary.rejected, "mutant"), with_commas(summary.inputs)));
  }
  // The run itself is safe by now, so a read-only or full folder must not cost the user its result.
  try {
    write_contact_sheet(store, summary);
    const Deadline pictures = time_for_pictures(context.deadline);
    write_html_report(store, summary, context.pool, context.console, pictures);
    if (pictures.passed())
      context.console.note(
          "The report may lack some pictures, to fit the time; `nnfuzz report` draws them all");
  } catch (const IoError& error) {
    context.console.warn(error.what());
  } catch (const DecodedOtherwise& error) {
    context.console.warn(fmt::format("the report's pages are not written: {}", error.what()));
  }
  return summary;
}

Summary present(Context& context, const RunStore& store, const Gates& gates,
                const Postscript& postscript) {
  Summary summary = write_up(context, store, gates);
  Json json = summary_json(summary);
  for (const auto& [key, other] : postscript.runs) json[key] = summary_json(other);
  context.print(json, summary_text(summary) + next_steps(store, summary) + postscript.text);
  return summary;
}

void add_list_inputs_flag(Command& command, bool& wanted) {
  command.add("--list-inputs", &wanted, "",
              "Only list the files that the run needs, as for another machine");
}

int list_inputs(Context& context, const std::vector<SeedSource>& data) {
  for (const SeedSource& source : data)
    open_data(source.path, source.options, context.pool, context.console);
  std::vector<std::string> files = protected_inputs();
  std::erase_if(files, is_unpacked);
  std::string text;
  for (const std::string& file : files) text += one_line(file) + "\n";
  context.print({{"inputs", files}}, text);
  return kExitOk;
}

int exit_code(const Summary& summary) {
  if (summary.stopped == Stop::kInterrupted) return kExitInterrupted;
  return summary.gates_pass() ? kExitOk : kExitGateFailed;
}

}  // namespace nnfuzz
