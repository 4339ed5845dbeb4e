#include "cli/commands/fuzz.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/outcome.h"
#include "flags/values.h"

namespace nnfuzz {
namespace {

std::vector<std::string> optimization_names() {
  std::vector<std::string> names;
  for (const auto& [name, level] : kOptimizations) names.emplace_back(name);
  return names;
}

std::vector<Model> load_others(const FuzzFlags& flags, const Model& main) {
  const size_t count = flags.against.size();
  if (count > kMaxOthers)
    throw InputError("--against: give at most {} models to one run", kMaxOthers);
  const auto value = [&](const char* flag, const std::vector<std::string>& values, size_t i,
                         const std::string& fallback) {
    if (values.size() > 1 && values.size() != count) {
      throw InputError("{}: has {} values for {}; give one for all, or one for each", flag,
                       values.size(), counted(count, "--against model"));
    }
    return values.empty() ? fallback : values[i % values.size()];
  };
  std::vector<Model> others;
  for (size_t i = 0; i < count; ++i) {
    ModelSpec spec = second_model_spec(
        flags.against[i], value("--against-preprocess", flags.against_preprocess, i, ""), main);
    spec.device =
        parse_device(value("--against-device", flags.against_device, i, flags.model.device));
    spec.optimization =
        optimization_named(value("--against-optimization", flags.against_optimization, i, "all"));
    spec.output = value("--against-output", flags.against_output, i, "");
    spec.layout = value("--against-layout", flags.against_layout, i, "");
    others.emplace_back(spec);
  }
  return others;
}

RunPlan plan_run(const Context& context, FuzzFlags& flags) {
  if (flags.guides.empty()) {
    flags.guides = {"margin"};
    if (flags.search.track.empty()) flags.search.track = {"all"};
  }
  if (flags.guides.size() > 1 && std::ranges::count(flags.guides, "none") > 0) {
    throw InputError("--guide: none goes with no other guide; to measure a criterion, use --track");
  }
  const RunKind& kind = flags.against.empty() ? kMutationRun : kDifferentialRun;
  const Gates gates = flags.gates.gates(kind);
  if (flags.gates.given() && !flags.search.budget.runs) {
    throw InputError(
        "a --max-... gate needs --runs N, so that its verdict does not depend on the machine's "
        "speed");
  }
  RunPlan plan = flags.search.plan(context, flags.guides);
  plan.settings.kind = &kind;
  std::vector<std::string>& searches = plan.settings.searches;
  if (!plan.settings.guides.empty()) searches.emplace_back(kCorpusSearch);
  if (std::ranges::count(flags.guides, "margin") > 0) searches.emplace_back(kMarginSearch);
  if (searches.empty()) searches.emplace_back(kRandomSearch);
  plan.job.gates = gates;
  return plan;
}

void add_against_flags(Command& command, FuzzFlags& flags) {
  command.section("Differential testing (an --against-... flag is given once, or once a model)");
  command.add("--against", &flags.against, "OTHER.onnx",
              "Find where this model disagrees; repeatable");
  command.add("--against-preprocess", &flags.against_preprocess, "SPEC",
              "Default: its own metadata, else the main model's");
  command.add("--against-device", &flags.against_device, "DEVICE", "Default: --device");
  command
      .add("--against-optimization", &flags.against_optimization, "LEVEL",
           "How far ONNX Runtime may rewrite its graph. Default: all")
      .choices(optimization_names());
  command.add("--against-output", &flags.against_output, "NAME",
              "Its output that holds the scores");
  command
      .add("--against-layout", &flags.against_layout, "ORDER",
           "Where its graph leaves it open. Default: the main model's")
      .choices({"nchw", "nhwc"});
  command.add("--optimization", &flags.optimization, "LEVEL", "The same for the main model")
      .choices(optimization_names());
}

}  // namespace

int fuzz(Context& context, FuzzFlags flags, const std::string& advice) {
  RunPlan plan = plan_run(context, flags);
  ModelSpec spec = flags.model.spec();
  spec.optimization = optimization_named(flags.optimization);
  ProfileSource profile = profile_source(flags.profile, flags.search.train);
  const Model model = load_model(spec, taps_for(plan.settings), profile);
  plan.settings.mutation = flags.mutation.settings(model.shape());
  const RunModels models(*plan.settings.kind, model, load_others(flags, model),
                         flags.search.load_referee(model));
  const SeedSource seeds{flags.seeds, flags.model.data_options(model), flags.max_seeds,
                         parse_percent("--min-accuracy", flags.min_accuracy)};
  if (flags.list_inputs) {
    std::vector<SeedSource> data{seeds};
    if (!profile.train.empty()) data.push_back({profile.train, seeds.options});
    return list_inputs(context, data);
  }
  RunStore store = start_mutation_run(std::move(plan), models, seeds, profile, flags.sample,
                                      context.pool, context.console);
  search(context, store, models);
  return exit_code(present(context, store, {}, advice));
}

void add_fuzz(Program& program) {
  Command& command = program.add_command(
      "fuzz", "Mutate seed images until the model gets them wrong",
      "nnfuzz fuzz model.onnx --seeds test.npz --out run\n"
      "  nnfuzz fuzz model.onnx --seeds test.npz --train train.npz --guide kmnc --time 30s --out "
      "run\n"
      "  nnfuzz fuzz model.onnx --against int8.onnx --seeds photos/ --runs 100000 --out run");
  auto& flags = command.hold<FuzzFlags>();
  std::vector<std::string> guides = criterion_names();
  guides.insert(guides.end(), {"margin", "none"});
  command.add("--seeds", &flags.seeds, "DATA", "The images to start from").required();
  command
      .add("--guide", &flags.guides, "GUIDES",
           "What steers the search, one or several. Default: margin, with --track all")
      .commas()
      .several()
      .choices(guides);
  flags.search.add_to(command);
  command.add("--max-seeds", &flags.max_seeds, "N", "Take N images, evenly spread, or all for 0");
  command.add("--min-accuracy", &flags.min_accuracy, "PCT",
              "Refuse if fewer seeds than this are usable");
  command.add("--sample", &flags.sample, "N", "Unguided mutants to measure rates on").range(0, 1e7);
  add_list_inputs_flag(command, flags.list_inputs);
  command.section("Coverage");
  command.add("--profile", &flags.profile, "P.json", "Each neuron's range, from `nnfuzz profile`");
  flags.model.add_to(command);
  add_against_flags(command, flags);
  flags.mutation.add_to(command);
  flags.gates.add_to(command);
  command.on_run([&flags](Context& context) { return fuzz(context, flags); });
}

}  // namespace nnfuzz
