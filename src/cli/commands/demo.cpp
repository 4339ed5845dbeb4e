#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/commands/fuzz.h"
#include "cli/commands/sweep.h"
#include "cli/outcome.h"

namespace nnfuzz {
namespace embedded {
std::string_view demo_model();
std::string_view demo_seeds();
std::string_view demo_train();
}  // namespace embedded

namespace {

constexpr uint64_t kDemoInputs = 100'000;

struct DemoFlags {
  std::string out;
  bool force = false;
  uint64_t seed = 0;
};

std::string free_name() {
  std::string name = "nnfuzz-demo";
  for (int n = 2; fs::exists(name); ++n) name = fmt::format("nnfuzz-demo-{}", n);
  return name;
}

int demo(Context& context, const DemoFlags& flags) {
  const fs::path out = flags.out.empty() ? free_name() : flags.out;
  RunFolder(out).check_new(flags.force);
  // The run keeps its inputs, so that it can be replayed and the commands below work.
  const auto unpack = [&](const char* name, std::string_view bytes) {
    write_file(out / name, bytes);
    return (out / name).string();
  };
  FuzzFlags run;
  run.model.path = unpack("demo-lenet.onnx", embedded::demo_model());
  run.seeds = unpack("demo-seeds.npz", embedded::demo_seeds());
  run.search.train = unpack("demo-train.npz", embedded::demo_train());
  run.search.run.out = out.string();
  run.search.run.force = true;
  run.search.run.seed = flags.seed;
  run.search.run.budget = {kDemoInputs, "8s"};
  context.console.note("Testing a small LeNet with MNIST digits (LeCun, Cortes and Burges)");
  SweepFlags sweep{.model = run.model, .run = run.search.run, .data = run.seeds};
  sweep.run.out = (out / "sweep").string();
  sweep.run.budget = {};
  const Summary swept = write_up(context, start_and_sweep(context, sweep).value());
  if (swept.stopped == Stop::kInterrupted) throw Interrupted();
  const std::string advice =
      fmt::format("\nUnder real conditions, {}\nLook:      {}\n", summary_text(swept),
                  one_line(RunFolder(sweep.run.out).report().string())) +
      fmt::format(
          "\nTry next\n"
          "  DeepHunter's coverage guidance:\n"
          "    nnfuzz fuzz {0} --seeds {1} --guide kmnc --time 10s --out run-kmnc\n"
          "  Is its float16 copy worse?\n"
          "    nnfuzz quantize {0} --weights fp16 --out half.onnx\n"
          "    nnfuzz check half.onnx --baseline {0} --data {1} --out run-half\n"
          "  Your own model:\n"
          "    nnfuzz inspect MODEL.onnx --data IMAGES\n"
          "    nnfuzz sweep MODEL.onnx --data IMAGES --out sweep\n"
          "    nnfuzz fuzz MODEL.onnx --seeds IMAGES --out run\n",
          shell_word(run.model.path), shell_word(run.seeds));
  context.clock = {};
  return fuzz(context, run, {advice, {{"sweep", swept}}});
}

}  // namespace

void add_demo(Program& program) {
  Command& command = program.add_command(
      "demo", "Sweep and fuzz a built-in digit classifier, in a few seconds", "nnfuzz demo");
  auto& flags = command.on_run(demo);
  command.add("--out", &flags.out, "RUN", "The folder to make. Default: nnfuzz-demo");
  command.add("--force", &flags.force, "", "Replace a run that is there");
  command.add("--seed", &flags.seed, "S", "The random seed");
}

}  // namespace nnfuzz
