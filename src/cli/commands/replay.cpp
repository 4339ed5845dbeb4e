#include "triage/replay.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/run_flags.h"
#include "flags/model_flags.h"
#include "flags/runtime_flags.h"
#include "flags/values.h"
#include "verdict/gates.h"

namespace nnfuzz {
namespace {

struct ReplayFlags {
  std::string run;
  std::string model;
  std::string preprocess;
  std::string output;
  std::string device;
  std::string max_still_failing;
  std::string int8;
  std::string float16;
  std::string decode;
  std::string size;
  std::string classes;
  std::optional<double> score_threshold;
  RuntimeFlags runtimes;
  Selection selection;
};

void set_arithmetic(const ReplayFlags& flags, ModelSpec& spec) {
  if (!flags.int8.empty()) spec.exact_int8 = flags.int8 == "exact";
  if (!flags.float16.empty()) spec.exact_float16 = flags.float16 == "exact";
}

// The new model is run like the one that it replaces, unless a flag or its metadata differs.
Model load_replacement(const ReplayFlags& flags, const RunSettings& settings) {
  const bool second = settings.kind->failure == Failure::kDisagreement;
  const ModelRecord& record = second ? settings.against[0] : settings.model;
  const ModelSpec& replaced = record.spec;
  const Shape shape = settings.main_view().shape;
  ModelSpec spec{.path = flags.model,
                 .preprocess = flags.preprocess,
                 .output = flags.output,
                 .height = shape.height,
                 .width = shape.width,
                 .device = parse_device(flags.device.empty() ? "cpu" : flags.device),
                 .runtime = flags.runtimes.engines.main,
                 .exact_int8 = replaced.exact_int8,
                 .task = settings.model.spec.task,
                 .decode = flags.decode,
                 .score_threshold =
                     static_cast<float>(flags.score_threshold.value_or(replaced.score_threshold)),
                 .iou_threshold = replaced.iou_threshold,
                 .min_similarity = replaced.min_similarity,
                 .runtime_given = true,
                 .inherited = replaced.for_copies()};
  if (runtime_of(spec).name == kOnnxRuntime)
    spec.onnxruntime = flags.runtimes.library_in_place_of(record, second);
  set_arithmetic(flags, spec);
  spec.inherited.gives_size = flags.size.empty();
  if (!flags.size.empty()) std::tie(spec.height, spec.width) = parse_size("--size", flags.size);
  return with_class_list(Model(spec), flags.classes);
}

RunModels load_own_models(const ReplayFlags& flags, const RunStore& store, Console& console) {
  if (!(flags.preprocess + flags.output + flags.size + flags.classes).empty() ||
      flags.score_threshold) {
    throw InputError(
        "--preprocess, --output, --size, --classes and --score-threshold describe another model; "
        "give it as --model");
  }
  RunSettings settings = flags.runtimes.applied_to(store.settings(), true);
  set_arithmetic(flags, settings.model.spec);
  for (ModelRecord& other : settings.against) set_arithmetic(flags, other.spec);
  if (!flags.device.empty()) {
    settings.model.spec.device = parse_device(flags.device);
    for (ModelRecord& other : settings.against) other.spec.device = settings.model.spec.device;
  }
  RunModels models = load_models(store.folder(), settings, false);
  for (const std::string& caution : models.changed_versions(store.jobs().at(0)))
    console.warn(caution);
  return models;
}

int replay_run(Context& context, const ReplayFlags& flags) {
  const bool gated = !flags.max_still_failing.empty();
  const double limit = gated ? parse_percent("--max-still-failing", flags.max_still_failing) : 1;
  const RunStore store = RunStore::open(flags.run);
  Selection selection = flags.selection;
  selection.per_bucket = selection.per_bucket.value_or(0);
  const std::vector<Finding> findings = select_findings(store, selection);
  const SeedIndex seeds(store);
  const std::vector<uint8_t> failing =
      flags.model.empty() ? replay(findings, seeds, load_own_models(flags, store, context.console),
                                   context.pool, context.console)
                          : replay_on(findings, seeds, load_replacement(flags, store.settings()),
                                      context.pool, context.console);

  Rate still;
  for (size_t i = 0; i < findings.size(); ++i) {
    still.add(findings[i].seed == kNoSeed ? i : findings[i].seed, failing[i] != 0);
  }
  GateResult gate{"max-still-failing", "", still.estimate(), "finding", limit};
  if (findings.empty()) {
    gate.missing.emplace_back(
        store.finding_count() == 0
            ? "the run has no findings to replay; test the new model with `nnfuzz fuzz "
              "--max-broken`"
            : "the marks or --referee-kept leave out every finding; drop that filter");
  }
  const std::string& model = flags.model.empty() ? store.settings().model.file.given : flags.model;
  Json json{{"model", model},
            {"replayed", still.trials()},
            {"still_failing", still.events()},
            {"rate", rate_json(gate.rate)}};
  std::string text =
      fmt::format("{}: {} of {} still fail: {}\n", one_line(model), with_commas(still.events()),
                  counted(still.trials(), "finding"), share_text(gate.rate));
  if (gated) {
    json.update({{"complete", gate.complete()},
                 {"passed", gate.passed()},
                 {"gates", Json::array({gate_json(gate)})}});
    text += gate_lines(gate);
  }
  context.print(json, text);
  return !gated || gate.passed() ? kExitOk : kExitGateFailed;
}

}  // namespace

void add_replay(Program& program) {
  Command& command =
      program.add_command("replay", "Run a run's findings again, on its model or the next one",
                          "nnfuzz replay run --model next.onnx --max-still-failing 20");
  auto& flags = command.on_run(replay_run);
  command.add("RUN", &flags.run, "", "The run's folder").required();
  command.add(
      "--model", &flags.model, "OTHER.onnx",
      "Replay on this model; in a search --against another it takes the second model's place");
  command.add("--max-still-failing", &flags.max_still_failing, "PCT",
              "Exit 1 if more than this still fail");
  add_selection_flags(command, flags.selection, "all");
  command.add("--preprocess", &flags.preprocess, "SPEC",
              "For --model. Default: its metadata, else the run's");
  command.add("--output", &flags.output, "NAME", "The output of --model that holds the scores");
  command.add("--size", &flags.size, "HxW",
              "For --model, if it takes any. Default: its metadata, else the run's");
  command.add("--classes", &flags.classes, "FILE",
              "The class names of --model, in its order. Default: its metadata");
  command.add("--score-threshold", &flags.score_threshold, "T", "For --model. Default: the run's")
      .range(0.001, 0.999);
  command.add("--decode", &flags.decode, "NAME",
              "The head of --model, where its outputs do not settle it");
  command.add("--device", &flags.device, "DEVICE", "cpu, cuda or cuda:N");
  command.add("--int8", &flags.int8, "MODE", "Default: the run's").choices({"native", "exact"});
  command.add("--float16", &flags.float16, "MODE", "Default: the run's, or exact for --model")
      .choices({"exact", "native"});
  flags.runtimes.add_to(command);
  command.set_usual({"--model", "--preprocess", "--max-still-failing", "--per-bucket"});
}

}  // namespace nnfuzz
