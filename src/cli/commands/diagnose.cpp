#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "explain/diagnosis.h"
#include "explain/photos.h"
#include "flags/other_model_flags.h"

namespace nnfuzz {
namespace {

struct DiagnoseFlags {
  ModelFlags model;
  OtherModelFlags others{"--baseline"};
  std::string data;
  std::string out;
  std::string only;
  uint64_t max_images = 0;
  uint64_t seed = 0;
  bool force = false;
};

Study study_of(Context& context, const DiagnoseFlags& flags, Depth depth) {
  const auto [copy, others] = flags.others.open(flags.model, flags.data, context,
                                                [](const ModelSpec& spec) { return Model(spec); });
  const Model& reference = others[0];
  copy.warn(context.console);
  reference.warn(context.console);
  ModelFlags own = flags.model;
  own.size.clear();
  own.classes =
      flags.others.value(0, "classes", copy.classes() == reference.classes() ? own.classes : "");
  const size_t most = flags.max_images > 0 ? flags.max_images : photos_to_study(reference);
  std::vector<Photo> photos = read_photos(flags.data, own.data_options(reference), most, flags.seed,
                                          context.pool, context.console);
  const size_t given = photos.size();
  const size_t fewest = depth == Depth::kCauses ? kFewestToDiagnose : 1;
  if (given < fewest) {
    throw InputError(
        "{}: gives {}, too few to choose a cause and then confirm it; give at least {}, and best "
        "{}",
        flags.data, counted(given, "different image"), fewest, photos_to_study(reference));
  }
  context.console.status("Running both models");
  // A list of classes that only the copy has is for both, as in a check.
  const bool named =
      !flags.others.value(0, "classes").empty() || !reference.class_names().value.empty();
  Study study(reference, named ? with_class_list(copy, flags.model.classes) : copy,
              std::move(photos), context.pool, depth == Depth::kCauses);
  if (const size_t finite = study.size() + study.overflowing().size(); finite < fewest)
    throw InputError(
        "{}: its outputs are NaN or infinite for {} of {}; check it and --baseline-preprocess",
        reference.name(), given - finite, counted(given, "image"));
  return study;
}

int diagnose(Context& context, const DiagnoseFlags& flags) {
  if (flags.others.paths.size() > 1)
    throw InputError("--baseline: is given {} times; give one", flags.others.paths.size());
  const fs::path page = fs::path(flags.out) / "diagnosis.html";
  const fs::path file = fs::path(flags.out) / "diagnosis.json";
  if (!flags.out.empty()) {
    for (const fs::path& path : {page, file}) claim_output_file(path, flags.force);
  }
  const Depth depth = flags.only.empty()       ? Depth::kCauses
                      : flags.only == "layers" ? Depth::kLayers
                                               : Depth::kDifference;
  const Diagnosis diagnosis =
      diagnose_copy(study_of(context, flags, depth), depth, context.console);
  Json json = diagnosis_json(diagnosis);
  std::string text = diagnosis_text(diagnosis);
  if (!flags.out.empty()) {
    json["page"] = page.string();
    write_file(page, diagnosis_page(diagnosis));
    write_file(file, json_text(json, 2) + "\n");
    text += fmt::format("\nLook:      {}\n", one_line(page.string()));
  }
  context.print(json, text);
  return kExitOk;
}

}  // namespace

void add_diagnose(Program& program) {
  Command& command = program.add_command(
      "diagnose", "Why does a copy differ from its reference? It needs no labels",
      "nnfuzz diagnose int8.onnx --baseline model.onnx --data photos/ --out why");
  auto& flags = command.on_run(diagnose);
  command.add("--data", &flags.data, "DATA", "Some dozens of images").required();
  command.add("--out", &flags.out, "DIR", "Also write a page and the JSON there");
  command.add("--force", &flags.force, "", "Replace those files");
  command
      .add("--only", &flags.only, "PART",
           "Look for no cause: only measure the difference, or also rank the layers")
      .choices({"difference", "layers"});
  command.add("--max-images", &flags.max_images, "N", "Take N images at random. Default: up to 64");
  command.add("--seed", &flags.seed, "S", "Chooses those images");
  flags.model.add_to(command);
  command.section("Baseline");
  flags.others.add_to(command, "The reference that it is a copy of").required();
  command.set_usual(
      {"--out", "--preprocess", "--baseline-preprocess", "--classes", "--runtime", "--force"});
}

}  // namespace nnfuzz
