#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/run_flags.h"
#include "flags/model_flags.h"
#include "setup/measure.h"

namespace nnfuzz {
namespace {

struct MeasureFlags {
  ModelFlags model;
  CoverageFlags coverage;
  std::string data;
  std::string profile;
  std::string train;
};

Json levels(const Coverage& covered, std::optional<size_t> layer) {
  Json json;
  for (const std::string& name : criterion_names()) {
    json[name] =
        covered.space.has(criterion_named(name)) ? Json(covered.level(name, layer)) : Json();
  }
  return json;
}

std::vector<std::string> criteria_for(const Model& model, Console& console) {
  if (neuron_pairs(model.layer_sizes()) <= kMostNeuronPairs) return criterion_names();
  console.warn(model.name() + ": its layers are too wide for NLC; choose fewer with --layers");
  return share_criteria();
}

std::string table(const Json& result) {
  size_t width = 5;
  for (const Json& layer : result["layers"])
    width = std::max(width, layer["name"].get<std::string>().size());
  std::string text = fmt::format("{:<{}} {:>8}", "layer", width, "neurons");
  for (const std::string& name : criterion_names()) text += fmt::format(" {:>7}", name);
  const auto add_row = [&](const std::string& name, const Json& entry) {
    text += fmt::format("\n{:<{}} {:>8}", one_line(name), width, with_commas(entry["neurons"]));
    for (const auto& [criterion, level] : entry["coverage"].items())
      text += fmt::format(" {:>7}", level.is_null() ? "" : level_text(criterion, level, 2));
  };
  for (const Json& layer : result["layers"]) add_row(layer["name"], layer);
  add_row("total", result);
  return text + "\n";
}

int coverage(Context& context, const MeasureFlags& flags) {
  ProfileSource source = profile_source(flags.profile, flags.train);
  const Model model = flags.model.open(flags.data, context, [&](const ModelSpec& spec) {
    return load_model(spec, {.neurons = true, .layers = flags.coverage.layers}, source);
  });
  model.warn(context.console);
  const auto open = [&](const std::string& path) {
    return open_data(path, flags.model.data_options(model), context.pool, context.console);
  };
  if (!source.profile) {
    if (flags.train.empty())
      context.console.warn(
          "with no --profile or --train, neuron ranges are profiled on --data itself");
    const auto train = open(flags.train.empty() ? flags.data : flags.train);
    source.profile =
        profile_model(model, blocks_of(*train, context.console, "Profiling"), context.pool);
  }
  const Criteria criteria(
      {criteria_for(model, context.console), model.layer_sizes(), flags.coverage.settings},
      *source.profile);
  const auto reader = open(flags.data);
  const Coverage covered = measure_coverage(
      model, criteria, blocks_of(*reader, context.console, "Measuring"), context.pool);

  const DataInfo& info = reader->info();
  Json json{{"coverage", levels(covered, std::nullopt)},
            {"images", info.rows - info.skipped},
            {"skipped_images", info.skipped},
            {"neurons", model.neurons()}};
  for (size_t i = 0; i < model.layers().size(); ++i) {
    json["layers"].push_back({{"name", model.layers()[i].site.name},
                              {"neurons", model.layers()[i].neurons},
                              {"coverage", levels(covered, i)}});
  }
  context.print(json,
                fmt::format("Coverage of {}\n{}", images_read(json["images"], info), table(json)));
  return kExitOk;
}

}  // namespace

void add_coverage(Program& program) {
  Command& command =
      program.add_command("coverage", "Measure every coverage criterion on a dataset",
                          "nnfuzz coverage model.onnx --data test.npz --profile profile.json");
  auto& flags = command.on_run(coverage);
  command.add("--data", &flags.data, "DATA", "The images to measure").required();
  command.add("--profile", &flags.profile, "P.json", "Each neuron's range, from `nnfuzz profile`");
  command.add("--train", &flags.train, "DATA", "Or the training images to take the ranges from");
  flags.coverage.add_to(command);
  flags.model.add_to(command);
  command.set_usual({"--profile", "--train", "--preprocess", "--layers", "--nc-threshold",
                     "--kmnc-sections", "--top-k"});
}

}  // namespace nnfuzz
