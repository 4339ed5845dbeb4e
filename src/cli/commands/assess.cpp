// nnfuzz assess: the quality of a generator.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "cli/commands.h"
#include "flags/model_flags.h"
#include "generator/assessment.h"
#include "generator/sample.h"
#include "record/coverage_settings.h"

namespace nnfuzz {
namespace {

struct AssessFlags {
  ModelFlags model;
  std::string generator;
  std::string data;
  std::string judge;
  std::string judge_preprocess;
  std::string judge_runtime;
  std::string judge_onnxruntime;
  std::vector<std::string> layers;
  uint64_t images = 2000;
  uint64_t tests = 1000;
  uint64_t trials = 5;
  uint64_t seed = 0;
  double threshold = kFuzzGanThreshold;
  std::string grid;
  bool force = false;
};

Model open_judge(const AssessFlags& flags, const Model& model, const Generator& generator,
                 Console& console) {
  const ModelSpec spec = second_model_spec(flags.judge, flags.judge_preprocess, model,
                                           flags.judge_runtime, flags.judge_onnxruntime);
  const ModelFile file = open_model_file(spec);
  Model judge(file, spec, file.runtime ? Taps{} : judge_taps(file.graph.inlined()));
  if (judge.classes() != model.classes()) {
    throw InputError("{}: it has {} classes, and the model {}; give a judge with the same classes",
                     flags.judge, judge.classes(), model.classes());
  }
  const std::string hash = to_hex(judge.hash());
  if (hash == generator.info().model_hash ||
      hash == Graph::load(flags.generator).metadata(kRefereeHashKey)) {
    console.warn(fmt::format(
        "{} took part in the generator's training, so its verdicts are no evidence of validity; "
        "give a separately trained judge",
        flags.judge));
  }
  return judge;
}

int assess(Context& context, const AssessFlags& flags) {
  if (!flags.grid.empty()) claim_output_file(flags.grid, flags.force);
  const Generator generator(flags.generator, flags.model.spec());
  const Model model = generator.open_model(flags.model.spec(), flags.layers);
  std::optional<Model> judge;
  if (!flags.judge.empty()) judge.emplace(open_judge(flags, model, generator, context.console));
  const Dataset real = load_labelled(flags.data, flags.model.data_options(model), context.pool,
                                     context.console, 10 * flags.images);

  std::string sheet;
  const Json result = assess_generator({generator,
                                        model,
                                        judge ? &*judge : nullptr,
                                        real,
                                        flags.images,
                                        {flags.threshold, flags.tests, flags.trials, flags.seed}},
                                       sheet, context.pool, context.console);
  if (!flags.grid.empty()) write_file(flags.grid, sheet);
  context.print(result, assessment_text(result));
  return kExitOk;
}

}  // namespace

void add_assess(Program& program) {
  Command& command = program.add_command(
      "assess", "Measure a generator's errors, validity, variety and coverage",
      "nnfuzz assess M.onnx --generator G.onnx --data test.npz --judge J.onnx --grid samples.png");
  auto& flags = command.on_run(assess);
  command.add("--generator", &flags.generator, "G.onnx", "From train-generator").required();
  command.add("--data", &flags.data, "DATA", "Labelled real images to compare with").required();
  command.add("--judge", &flags.judge, "MODEL", "A classifier that had no part in the training");
  command.add("--judge-preprocess", &flags.judge_preprocess, "SPEC", "The judge's preprocessing");
  command.add("--judge-runtime", &flags.judge_runtime, "R", "Default: by its file");
  command.add("--judge-onnxruntime", &flags.judge_onnxruntime, "PATH", "Default: the model's");
  command.add("--images", &flags.images, "N", "Images to draw, and real ones to set beside them")
      .range(10, 1e6);
  command.add("--images-in", &flags.model.images, "DIR", "Where the images are that a table lists");
  command.add("--seed", &flags.seed, "S", "Decides every random choice");
  command.add("--grid", &flags.grid, "FILE.png", "Write the first images of each class here");
  command.add("--force", &flags.force, "", "Replace the --grid file");
  command.section("Coverage");
  command.add("--nc-threshold", &flags.threshold, "T", "The scaled value that activates a neuron")
      .range(0, 1);
  command.add("--tests", &flags.tests, "N", "The largest suite to grow").range(1, 1e6);
  command.add("--trials", &flags.trials, "N", "Suites to take the median of").range(1, 1000);
  command.add("--layers", &flags.layers, "A,B", "Must be the generator's, the default").commas();
  command.section("Model");
  flags.model.add_to(command);
  command.set_usual({"--judge", "--images", "--grid", "--preprocess"});
}

}  // namespace nnfuzz
