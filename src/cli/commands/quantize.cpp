#include "graph/quantize.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/outputs.h"
#include "cli/commands.h"

namespace nnfuzz {
namespace {

struct QuantizeFlags {
  std::string model;
  std::string weights = "fp16";
  double ratio = 1;
  uint64_t seed = 0;
  std::string out;
  bool force = false;
};

int quantize(Context& context, const QuantizeFlags& flags) {
  if (flags.weights != "fp16") {
    throw InputError(
        "--weights: this command makes fp16 only; for int8, run `python -m nnfuzz.int8 MODEL "
        "--data "
        "DATA --out int8.onnx`, which searches the options of "
        "onnxruntime.quantization.quantize_static");
  }
  claim_output_file(flags.out, flags.force);
  const Quantized result = round_weights_to_half(Graph::load(flags.model), flags.ratio, flags.seed);
  result.graph.save(flags.out);
  context.print({{"out", flags.out}, {"weights", result.weights}, {"rounded", result.rounded}},
                fmt::format("Wrote {} with {} of {} rounded to float16\n", one_line(flags.out),
                            with_commas(result.rounded), counted(result.weights, "weight")));
  return kExitOk;
}

}  // namespace

void add_quantize(Program& program) {
  Command& command =
      program.add_command("quantize", "Round a share of a model's weights to float16",
                          "nnfuzz quantize model.onnx --weights fp16 --ratio 0.5 --out half.onnx");
  auto& flags = command.on_run(quantize);
  command.add("MODEL", &flags.model, "", "An ONNX file").required();
  command.add("--out", &flags.out, "OUT.onnx", "The file to write").required();
  command.add("--force", &flags.force, "", "Replace that file");
  command.add("--weights", &flags.weights, "TYPE", "The precision to round to");
  command.add("--ratio", &flags.ratio, "R", "The share of the weights to round").range(0, 1);
  command.add("--seed", &flags.seed, "S", "Chooses those weights");
}

}  // namespace nnfuzz
