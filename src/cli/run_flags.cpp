#include "cli/run_flags.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "flags/model_flags.h"
#include "flags/values.h"
#include "report/label_sheet.h"
#include "report/sweep_text.h"
#include "runtime/crashes.h"
#include "setup/measure.h"

namespace nnfuzz {

void BudgetFlags::add_to(Command& command) {
  command.add("--runs", &runs, "N", "Stop after N inputs in all");
  command.add("--time", &time, "T", "End the whole command in about this long, such as 90s or 10m");
}

Budget BudgetFlags::budget() const {
  constexpr double kDefaultSeconds = 60;
  Budget result{.runs = runs};
  if (!time.empty()) result.seconds = parse_duration("--time", time);
  if (!given()) result.seconds = kDefaultSeconds;
  return result;
}

namespace {

void add_search_gates(Command& command, GateFlags& flags) {
  command.section("Gates (exit 1 when one fails, or has too little to judge by)");
  command.add("--max-broken", &flags.max_broken, "PCT", "The share of seeds that may break");
  command.add(
      "--max-disagreement", &flags.max_disagreement, "PCT",
      "The rate at which an --against model may disagree, on clean images or unguided mutants");
}

}  // namespace

void GateFlags::add_for_search(Command& command) {
  add_search_gates(command, *this);
  command.add("--max-lost", &max_lost, "PCT",
              "The share of the images that may be unreadable or set aside. Default: 40");
}

void GateFlags::add_for_check(Command& command) {
  command.add("--tolerance", &tolerance, "POINTS",
              "The accuracy that a check lets the new model lose. Default: 1");
  command.add("--ignore-output", &ignored_outputs, "NAME",
              "Let the models differ in this output, which a check cannot judge; repeatable");
  command.add("--max-lost", &max_lost, "PCT",
              "The share of the images that may be unreadable, or wrong when clean. Default: 50 "
              "for a check, else 40");
}

void GateFlags::add_to(Command& command) {
  add_search_gates(command, *this);
  add_for_check(command);
}

void VerdictFiles::add_to(Command& command) {
  command.add("--junit", &junit, "FILE", "Also write the verdicts as JUnit XML");
  command.add("--markdown", &markdown, "FILE", "Also write a check's verdict for a pull request");
  command.add("--to-label", &to_label, "FILE.csv",
              "List the images whose labels would settle a check, with a page that shows them");
}

void VerdictFiles::claim(const RunFolder& run, const RunKind& kind) const {
  if (!(markdown + to_label).empty() && &kind != &kCheckRun)
    throw InputError("{}: is for a run of `nnfuzz check`; leave the flag out",
                     markdown.empty() ? "--to-label" : "--markdown");
  std::set<fs::path> named;
  for (const std::string& file :
       {junit, markdown, to_label, to_label.empty() ? "" : label_page(to_label).string()}) {
    if (file.empty()) continue;
    if (!named.insert(fs::weakly_canonical(fs::absolute(file))).second)
      throw InputError(
          "{}: is given for two of --junit, --markdown, --to-label and its page; name two files",
          file);
    require_replaceable(file);
    if (run.is_own(file))
      throw InputError("{}: is one of the run's own files; choose another name", file);
    claim_output_file(file, true);
  }
  if (!to_label.empty()) require_no_labels(to_label);
}

void VerdictFiles::write(const RunStore& store, const Summary& summary, Console& console) const {
  if (!junit.empty()) write_file(junit, summary_junit(summary));
  if (!markdown.empty()) write_file(markdown, check_markdown(summary));
  if (to_label.empty()) return;
  const size_t images = write_label_list(store, to_label);
  console.note(fmt::format(
      "{} lists {} to label, the most useful first, and {} shows them. Give it back as --labels",
      to_label, counted(images, "image"), label_page(to_label).string()));
  if (!std::ranges::all_of(store.jobs(), &Job::met_all_images))
    console.warn(
        "the check stopped before it had met every image, so the list lacks the others; run it "
        "with --to-label, and with no --runs or --time");
}

Gates GateFlags::gates(const RunKind& kind) const {
  Gates result{.ignored_outputs = ignored_outputs};
  if (!max_broken.empty()) result.max_broken = parse_percent("--max-broken", max_broken);
  if (!max_disagreement.empty()) {
    result.max_disagreement = parse_percent("--max-disagreement", max_disagreement);
  }
  if (!max_lost.empty()) result.max_lost = parse_percent("--max-lost", max_lost);
  if (!tolerance.empty()) result.tolerance = parse_percent("--tolerance", tolerance);
  if ((result.tolerance || !ignored_outputs.empty()) && &kind != &kCheckRun) {
    throw InputError("{}: is for a run of `nnfuzz check`; leave the flag out",
                     result.tolerance ? "--tolerance" : "--ignore-output");
  }
  if (kind.swept && (result.max_broken || result.max_disagreement)) {
    throw InputError(
        "--max-broken and --max-disagreement judge a search, not a {}; use `nnfuzz check` and its "
        "--tolerance",
        kind.name);
  }
  if (result.max_broken && !kind.seeded) {
    throw InputError("--max-broken: a generated run has no seeds; leave the flag out");
  }
  if (result.max_disagreement && kind.failure != Failure::kDisagreement) {
    throw InputError(
        "--max-disagreement: there is no second model; fuzz with --against OTHER.onnx");
  }
  return result;
}

void CoverageFlags::add_layers(Command& command) {
  command
      .add("--layers", &layers, "A,B",
           "The tensors to read neurons from, in place of the default layers")
      .commas();
}

void CoverageFlags::add_to(Command& command) {
  const std::string outer = command.section("Coverage");
  add_layers(command);
  command.add("--nc-threshold", &settings.nc_threshold, "T", "NC's threshold").range(0, 1);
  command.add("--kmnc-sections", &settings.kmnc_sections, "K", "KMNC's sections").range(1, 1e6);
  command.add("--top-k", &settings.top_k, "K", "For TKNC and BKNC").range(1, 1e6);
  command.section(outer);
}

ProfileSource profile_source(const std::string& profile, const std::string& train) {
  if (profile.empty()) return {.train = train};
  if (!train.empty()) {
    throw InputError("--profile and --train both give the neurons' ranges; give one of them");
  }
  return {parse_profile(read_text(profile), profile), profile};
}

Model load_model(const ModelSpec& spec, const Taps& taps, ProfileSource& source) {
  return source.profile ? load_profiled_model(spec, taps, *source.profile, source.profile_name)
                        : Model(spec, taps);
}

void RunFlags::add_to(Command& command) {
  command.add("--out", &out, "RUN", "The folder to make for the run").required();
  command.add("--force", &force, "", "Replace a run that is there");
  budget.add_to(command);
  command.add("--seed", &seed, "S", "The random seed");
  command.add("--shard", &shard, "I/N", "Do part I of N, for `nnfuzz merge` to unite");
}

RunPlan RunFlags::plan(Context& context) const {
  RunPlan plan{.folder = RunFolder(out)};
  plan.job.request.random_seed = seed;
  std::tie(plan.job.request.shard, plan.job.request.shards) = parse_shard("--shard", shard);
  plan.job.request.budget = budget.budget();
  plan.deadline = context.deadline =
      Deadline(plan.job.request.budget.seconds.value_or(INFINITY), context.clock);
  plan.set_up = context.set_up = plan.job.request.shards > 1 ? Deadline() : plan.deadline;
  plan.job.request.command = context.arguments;
  plan.job.request.command.at(0) = "nnfuzz";
  plan.folder.check_new(force);
  keep_crashes_in(plan.folder.crashes(), false);
  return plan;
}

void SearchFlags::add_to(Command& command) {
  std::vector<std::string> trackable = criterion_names();
  trackable.insert(trackable.end(), {"all", "none"});
  run.add_to(command);
  command.add("--referee", &referee, "MODEL", "A second model that checks each finding's label");
  command.add("--referee-preprocess", &referee_preprocess, "SPEC",
              "Default: its own metadata, else the main model's");
  command.add("--referee-runtime", &referee_runtime, "R", "Default: by its file");
  command.add("--referee-onnxruntime", &referee_onnxruntime, "PATH", "Default: the main model's");
  const std::string outer = command.section("Coverage");
  command
      .add("--track", &track, "CRITERIA",
           "Criteria to measure without being guided by them; `all` leaves out nlc")
      .commas()
      .several()
      .choices(trackable);
  command.add("--train", &train, "DATA", "Training images to take each neuron's range from");
  command.section(outer);
  coverage.add_to(command);
}

RunPlan SearchFlags::plan(Context& context, const std::vector<std::string>& guides) const {
  RunPlan plan = run.plan(context);
  for (const std::string& name : criterion_names()) {
    const auto has = [](const auto& names, const std::string& wanted) {
      return std::ranges::count(names, wanted) > 0;
    };
    if (has(guides, name)) plan.settings.search.guides.push_back(name);
    if (has(guides, name) || has(track, name) || (has(track, "all") && name != kNlc))
      plan.settings.search.criteria.push_back(name);
  }
  plan.settings.search.layers = coverage.layers;
  plan.settings.search.coverage = coverage.settings;
  return plan;
}

std::optional<Model> SearchFlags::load_referee(const Model& main) const {
  if (referee.empty()) return std::nullopt;
  if (main.task().parts.values)
    throw InputError("--referee: confirms a label, and {} is {}; leave it out", main.name(),
                     main.task().words.model);
  return without_names_of(main, Model(second_model_spec(referee, referee_preprocess, main,
                                                        referee_runtime, referee_onnxruntime)));
}

void add_selection_flags(Command& command, Selection& selection,
                         const std::string& usual_per_bucket) {
  command.add(
      "--per-bucket", &selection.per_bucket, "K",
      "Take the best K findings of each bucket, or all for 0. Default: " + usual_per_bucket);
  command.add("--referee-kept", &selection.referee_kept_only, "",
              "Leave out findings that the referee doubts");
  command.add("--marks", &selection.marks, "FILE",
              "Leave out findings marked invalid in the report. Default: RUN/marks.json");
}

}  // namespace nnfuzz
