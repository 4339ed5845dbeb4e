#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/run_flags.h"
#include "flags/model_flags.h"
#include "setup/measure.h"

namespace nnfuzz {
namespace {

struct ProfileFlags {
  ModelFlags model;
  CoverageFlags coverage;
  std::string data;
  std::string out;
  bool force = false;
};

int profile(Context& context, const ProfileFlags& flags) {
  claim_output_file(flags.out, flags.force);
  const Model model = flags.model.open(flags.data, context, [&](const ModelSpec& spec) {
    return Model(spec, {.neurons = true, .layers = flags.coverage.layers});
  });
  model.warn(context.console);
  const auto reader =
      open_data(flags.data, flags.model.data_options(model), context.pool, context.console);
  const Profile ranges =
      profile_model(model, blocks_of(*reader, context.console, "Profiling"), context.pool);
  write_file(flags.out, serialize_profile(ranges));
  context.print(
      {{"out", flags.out},
       {"images", ranges.images},
       {"skipped_images", reader->info().skipped},
       {"neurons", model.neurons()}},
      fmt::format("Wrote the ranges of {} in {}, over {}, to {}\n",
                  counted(model.neurons(), "neuron"), counted(ranges.layers.size(), "layer"),
                  images_read(ranges.images, reader->info()), one_line(flags.out)));
  return kExitOk;
}

}  // namespace

void add_profile(Program& program) {
  Command& command =
      program.add_command("profile", "Record each neuron's range over the training data",
                          "nnfuzz profile model.onnx --data train.npz --out profile.json");
  auto& flags = command.on_run(profile);
  command.add("--data", &flags.data, "DATA", "The training images").required();
  command.add("--out", &flags.out, "P.json", "The file to write").required();
  command.add("--force", &flags.force, "", "Replace that file");
  flags.coverage.add_layers(command);
  flags.model.add_to(command);
  command.set_usual({"--preprocess", "--layers", "--force"});
}

}  // namespace nnfuzz
