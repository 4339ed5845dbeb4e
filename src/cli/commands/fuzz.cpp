#include "cli/commands/fuzz.h"

#include <algorithm>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/gradient_guide.h"
#include "cli/shared_profile.h"
#include "coverage/space.h"
#include "flags/values.h"
#include "setup/line_up.h"

namespace nnfuzz {
namespace {

bool is_guided_by(const FuzzFlags& flags, std::string_view guide) {
  return std::ranges::count(flags.guides, guide) > 0;
}

void choose_searches(const FuzzFlags& flags, const RunKind& kind, SearchSettings& search) {
  const bool frontier = flags.schedule == kFrontierSearch;
  if (!flags.schedule.empty()) search.schedule = flags.schedule;
  if (frontier && search.guides == std::vector<std::string>{kNlc})
    throw InputError("--schedule frontier: nlc has no neuron to aim at; leave the flag out");
  if (!search.guides.empty()) {
    search.names.emplace_back(frontier ? kFrontierSearch : kCorpusSearch);
  } else if (search.schedule != kDeepHunterSchedule) {
    throw InputError(
        "--schedule {}: is for coverage, and no criterion guides this run; give one, as in --guide "
        "kmnc",
        flags.schedule);
  }
  const bool wrong_labels = &kind == &kMutationRun;
  if (is_guided_by(flags, "margin")) {
    // Two models disagree only at a boundary, which is not where a condition is mildest.
    search.names.emplace_back(flags.mutation.is_real() && wrong_labels ? kSeveritySearch
                                                                       : kMarginSearch);
  }
  search.gradients = is_guided_by(flags, "gradient");
  if (search.gradients && !frontier) search.names.emplace_back(kGradientSearch);
  if (search.names.empty()) search.names.emplace_back(kRandomSearch);
  search.softens = wrong_labels && !flags.mutation.is_real() && !flags.no_softening;
}

RunPlan plan_run(Context& context, FuzzFlags& flags) {
  const bool only_gradient = flags.guides == std::vector<std::string>{"gradient"};
  if (flags.guides.empty() ? !flags.schedule.empty()
                           : only_gradient && flags.schedule == kFrontierSearch)
    std::ranges::copy(share_criteria(), std::back_inserter(flags.guides));
  const bool usual_guide = flags.guides.empty();
  if (usual_guide) {
    flags.guides = {"margin"};
    if (flags.search.track.empty() && has_readable_graph(flags.model.spec()))
      flags.search.track = {"all"};
  }
  if (flags.guides.size() > 1 && is_guided_by(flags, "none")) {
    throw InputError("--guide: none goes with no other guide; to measure a criterion, use --track");
  }
  const RunKind& kind = flags.others.paths.empty() ? kMutationRun : kDifferentialRun;
  const Gates gates = flags.gates.gates(kind);
  if (flags.gates.given() && !flags.search.run.budget.runs) {
    throw InputError(
        "a --max-... gate needs --runs N, so that its verdict does not depend on the machine's "
        "speed");
  }
  RunPlan plan = flags.search.plan(context, flags.guides);
  plan.settings.kind = &kind;
  choose_searches(flags, kind, plan.settings.search);
  // A gate on seeds needs all of its inputs, to give each seed a fair try.
  if (usual_guide && &kind == &kDifferentialRun && !gates.max_broken &&
      needs_profile(plan.settings.search.criteria))
    plan.settings.search.names.emplace_back(kHeadroomSearch);
  plan.job.request.gates = gates;
  if (!flags.search.train.empty() && !needs_profile(plan.settings.search.criteria)) {
    context.console.warn(
        "--train is not read, since this run measures no neuron's range; add --track all for that");
  }
  if (!plan.settings.search.layers.empty() && plan.settings.search.criteria.empty()) {
    context.console.warn(
        "--layers is not used, since this run measures no coverage; add --track all for that");
  }
  return plan;
}

}  // namespace

int fuzz(Context& context, FuzzFlags flags, const Postscript& postscript) {
  if (is_guided_by(flags, "gradient")) require_learner(context);
  const bool usual_tracking = flags.guides.empty() && flags.schedule.empty() &&
                              flags.search.track.empty() && flags.profile.empty() &&
                              flags.search.train.empty() && flags.search.coverage.layers.empty() &&
                              flags.others.paths.empty();
  RunPlan plan = plan_run(context, flags);
  ProfileSource profile = profile_source(flags.profile, flags.search.train);
  auto [model, others] =
      flags.others.open(flags.model, flags.seeds, context, [&](const ModelSpec& spec) {
        return load_model(spec, taps_for(plan.settings.search), profile);
      });
  // Their feature maps are large, and reading them all would cost a sixth of the speed.
  if (usual_tracking && model.task().parts.located()) {
    plan.settings.search.criteria.clear();
    model = model.unmodified();
  }
  // Only with class labels is the share of usable seeds an accuracy.
  const double usual_accuracy = model.task().parts.label ? 0.2 : 0;
  SeedSource seeds{flags.seeds, flags.model.data_options(model), flags.max_seeds,
                   flags.min_accuracy.empty()
                       ? usual_accuracy
                       : parse_percent("--min-accuracy", flags.min_accuracy)};
  const RunModels models = line_up(plan, model, others, flags.search.load_referee(model), seeds,
                                   context.pool, context.console);
  plan.settings.mutation = flags.mutation.settings(plan.settings.shape);
  if (flags.list_inputs) {
    std::vector<SeedSource> data{seeds};
    if (!profile.train.empty()) data.push_back({profile.train, seeds.options});
    return list_inputs(context, data);
  }
  if (!flags.write_profile.empty())
    return write_shared_profile(context, flags.write_profile, plan, models.main, seeds, profile,
                                flags.search.run.force);
  const auto gradients = open_gradients(plan.settings, models.main);
  RunStore store = start_mutation_run(std::move(plan), models, seeds, profile, flags.sample,
                                      context.pool, context.console);
  search(context, store, models, {.gradients = gradients.get()});
  return exit_code(present(context, store, {}, postscript));
}

void add_fuzz(Program& program) {
  Command& command = program.add_command(
      "fuzz", "Mutate seed images until the model gets them wrong",
      "nnfuzz fuzz model.onnx --seeds test.npz --out run\n"
      "  nnfuzz fuzz model.onnx --seeds test.npz --train train.npz --guide kmnc --time 30s --out "
      "run\n"
      "  nnfuzz fuzz model.onnx --against int8.onnx --seeds photos/ --runs 100000 --out run");
  auto& flags = command.on_run(
      +[](Context& context, const FuzzFlags& given) { return fuzz(context, given); });
  std::vector<std::string> guides = criterion_names();
  guides.insert(guides.end(), {"margin", "gradient", "none"});
  command.add("--seeds", &flags.seeds, "DATA", "The images to start from").required();
  command
      .add("--guide", &flags.guides, "GUIDES",
           "What steers the search, one or several. Default: margin")
      .commas()
      .several()
      .choices(guides);
  command
      .add("--schedule", &flags.schedule, "NAME",
           "How a criterion picks what to mutate; frontier covers the most. Default: deephunter")
      .choices({std::begin(kSchedules), std::end(kSchedules)});
  command.add("--no-softening", &flags.no_softening, "",
              "Spend no inputs on making findings milder, as for a comparison with a paper");
  flags.search.add_to(command);
  command.add("--max-seeds", &flags.max_seeds, "N",
              "Take N images, evenly spread, or all for 0. Default: all that --time allows");
  command.add("--min-accuracy", &flags.min_accuracy, "PCT",
              "Refuse if fewer seeds are usable. Default: 20 for a classifier, else 0");
  command.add("--sample", &flags.sample, "N", "Unguided mutants to measure rates on").range(0, 1e7);
  add_list_inputs_flag(command, flags.list_inputs);
  command.section("Coverage");
  command.add("--profile", &flags.profile, "P.json", "Each neuron's range, from `nnfuzz profile`");
  command.add("--write-profile", &flags.write_profile, "P.json",
              "Only write the ranges that this run would measure, for its shards to share");
  flags.model.add_to(command);
  command.section("Differential testing (an --against-... flag is given once, or once a model)");
  flags.others.add_to(command, "Find where this model disagrees; repeatable");
  flags.mutation.add_to(command);
  flags.gates.add_for_search(command);
  command.set_usual({"--time", "--runs", "--guide", "--mutation", "--train", "--against",
                     "--max-broken", "--max-disagreement", "--preprocess", "--classes", "--masks",
                     "--max-seeds", "--seed", "--force"});
}

}  // namespace nnfuzz
