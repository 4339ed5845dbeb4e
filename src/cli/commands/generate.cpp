#include "base/hash.h"
#include "cli/commands.h"
#include "cli/outcome.h"
#include "cli/run_flags.h"
#include "flags/model_flags.h"
#include "flags/values.h"
#include "record/coverage_settings.h"

namespace nnfuzz {
namespace {

struct GenerateFlags {
  ModelFlags model;
  SearchFlags search;
  std::string generator;
  std::string until_coverage;
};

// The one that was trained with the generator, if it still lies beside it.
std::string own_referee(const std::string& path, const GeneratorInfo& info) {
  const fs::path referee = fs::path(path).parent_path() / fs::path(info.referee).filename();
  return fs::is_regular_file(referee) ? referee.string() : "";
}

int generate(Context& context, GenerateFlags flags) {
  flags.search.track.emplace_back("nc");
  RunPlan plan = flags.search.plan(context, {});
  if (!flags.until_coverage.empty()) {
    plan.job.request.budget.coverage = parse_percent("--until-coverage", flags.until_coverage);
  }
  const Generator generator(flags.generator, flags.model.spec());
  const Model model = generator.open_model(flags.model.spec(), plan.settings.search.layers);

  if (flags.search.referee.empty())
    flags.search.referee = own_referee(flags.generator, generator.info());
  const RunModels models(kGeneratedRun, model, {}, flags.search.load_referee(model));
  plan.settings.kind = &kGeneratedRun;
  plan.settings.search.names = {kGeneratorSearch};
  plan.settings.search.generator = plan.folder.record(flags.generator, to_hex(generator.hash()));
  plan.settings.search.absolute = generator.info().absolute;
  plan.settings.class_names = flags.model.data_options(model).class_names;
  RunStore store = start_generated_run(std::move(plan), models, {.train = flags.search.train},
                                       context.pool, context.console);
  search(context, store, models, {.generator = &generator});
  return exit_code(present(context, store));
}

}  // namespace

void add_generate(Program& program) {
  Command& command = program.add_command(
      "generate", "Draw failing images from noise with a trained generator",
      "nnfuzz generate model.onnx --generator generator.onnx --runs 2000 --out run");
  auto& flags = command.on_run(generate);
  flags.search.coverage.settings.nc_threshold = kFuzzGanThreshold;
  command.add("--generator", &flags.generator, "G.onnx", "From `nnfuzz train-generator`")
      .required();
  command.add("--until-coverage", &flags.until_coverage, "PCT",
              "Stop at the image that brings neuron coverage to this");
  flags.search.add_to(command);
  flags.model.add_to(command);
  command.set_usual({"--runs", "--time", "--until-coverage", "--referee", "--seed", "--force"});
}

}  // namespace nnfuzz
