#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/outputs.h"
#include "cli/commands.h"
#include "data/dataset.h"
#include "data/writer.h"
#include "flags/condition_flags.h"
#include "flags/model_flags.h"
#include "transform/renderer.h"

namespace nnfuzz {
namespace {

struct ConvertFlags {
  std::string data;
  std::string out;
  std::string channels;
  ModelFlags model;
  std::vector<std::string> conditions;
  uint64_t seed = 0;
  uint64_t max_images = 0;
  bool crop = false;
  bool force = false;
};

DataOptions options_for_model(Context& context, const ConvertFlags& flags, Json& json) {
  if (flags.crop || !flags.channels.empty())
    throw InputError(
        "--model: decides the channels and the crop itself; leave out --channels and --crop");
  const Model model =
      flags.model.open(flags.data, context, [](const ModelSpec& spec) { return Model(spec); });
  json["model"] = {{"task", model.task().name},
                   {"decode", model.spec().decode},
                   {"preprocess", model.preprocess().spec},
                   {"size", fmt::format("{}x{}", model.shape().height, model.shape().width)}};
  return flags.model.data_options(model);
}

DataOptions options_for(Context& context, const ConvertFlags& flags, Json& json) {
  if (!flags.model.path.empty()) return options_for_model(context, flags, json);
  if (!(flags.model.preprocess + flags.model.output + flags.model.layout).empty())
    throw InputError("--preprocess, --output and --layout describe a model; add --model");
  if (flags.crop && flags.model.size.empty())
    throw InputError("--crop: has no size to crop to; add --size");
  DataOptions options = flags.model.own_data_options();
  options.framing = {flags.crop ? Framing::kCrop : Framing::kStretch};
  options.for_model = false;
  if (!flags.channels.empty()) options.shape.channels = std::stoi(flags.channels);
  return options;
}

std::vector<NamedColumn> columns_of(const Dataset& data) {
  const Samples& samples = data.samples;
  const auto copy = [&samples](size_t i, Pixels image) {
    std::ranges::copy(samples.images[i], image.begin());
  };
  std::vector<NamedColumn> columns = {{"x", ImageStream{data.info.shape, samples.size(), copy}}};
  if (data.info.labelled && samples.annotations.empty()) {
    columns.push_back({"y", std::vector<int64_t>(samples.labels.begin(), samples.labels.end())});
  }
  if (samples.size() < data.info.rows)
    columns.push_back({"row", std::vector<int64_t>(samples.rows.begin(), samples.rows.end())});
  if (!samples.names.empty()) columns.push_back({"file", samples.names});
  return columns;
}

using Dosage = std::pair<const Transform*, int>;

void apply_condition(const Dosage& dose, uint64_t seed, Samples& samples, WorkerPool& pool) {
  std::vector<Renderer> renderers(pool.size(), Renderer(samples.images.shape));
  pool.run(samples.size(), [&](int worker, size_t i) {
    throw_if_interrupted();
    const std::vector<uint8_t> clean(samples.images[i].begin(), samples.images[i].end());
    Recipe recipe{.window = photo_window(&samples.images.photos[i], samples.images.shape)};
    recipe.add(swept_step(*dose.first, dose.second, seed, samples.rows[i]));
    renderers[worker].render(clean, recipe, samples.images[i]);
  });
}

int convert(Context& context, const ConvertFlags& flags) {
  if (!flags.out.ends_with(".npz"))
    throw InputError("{}: is not named as an .npz file; add .npz", flags.out);
  claim_output_file(flags.out, flags.force);
  std::vector<Dosage> doses;
  doses.reserve(flags.conditions.size());
  for (const std::string& text : flags.conditions) doses.push_back(parse_dose("--condition", text));
  Json json = Json::object();
  Dataset data = load_data(flags.data, options_for(context, flags, json), context.pool,
                           context.console, flags.max_images);
  for (const Dosage& dose : doses) apply_condition(dose, flags.seed, data.samples, context.pool);
  write_npz(flags.out, columns_of(data));

  const DataInfo& info = data.info;
  const std::vector<int32_t>& labels = data.samples.labels;
  const size_t classes = info.labelled ? std::set(labels.begin(), labels.end()).size() : 0;
  std::string text = fmt::format(
      "Wrote {} of {} {} to {}\n", counted(labels.size(), "image"), info.shape.text(),
      info.labelled ? "in " + counted(classes, "class") : "without labels", one_line(flags.out));
  if (info.skipped > 0)
    text += fmt::format("Skipped {}\n", counted(info.skipped, "unreadable image"));
  json.update({{"images", labels.size()},
               {"rows", info.rows},
               {"skipped_images", info.skipped},
               {"shape", {info.shape.height, info.shape.width, info.shape.channels}},
               {"classes", classes},
               {"class_names", info.class_names},
               {"out", flags.out}});
  context.print(json, text);
  return kExitOk;
}

}  // namespace

void add_convert(Program& program) {
  Command& command =
      program.add_command("convert", "Save any DATA as one .npz, as nnfuzz reads it",
                          "nnfuzz convert photos/ --size 224 --crop --out photos.npz");
  auto& flags = command.on_run(convert);
  command.add("DATA", &flags.data, "", "Images, in any form that nnfuzz reads").required();
  command.add("--out", &flags.out, "X.npz", "Where to write x, y and each image's file").required();
  command
      .add("--condition", &flags.conditions, "NAME:SEVERITY",
           "Put the images under a real condition, such as fog:3; several apply in turn")
      .commas();
  command.add("--seed", &flags.seed, "S",
              "Gives the images that `nnfuzz sweep` has with this seed");
  command.add("--size", &flags.model.size, "HxW",
              "Resize to this. Default: the first image's size");
  command.add("--channels", &flags.channels, "1|3", "Grey or RGB. Default: as the data is")
      .choices({"1", "3"});
  command.add("--crop", &flags.crop, "",
              "Resize and crop the centre, as --preprocess imagenet does");
  command.add("--classes", &flags.model.classes, "FILE", "Class names, one a line, in label order");
  add_images_flag(command, flags.model.images);
  command.add("--label-offset", &flags.model.label_offset, "N", "Add N to every label");
  command.add("--max-images", &flags.max_images, "N", "Take N images, evenly spread, or all for 0");
  command.add("--force", &flags.force, "", "Replace an existing --out");
  command.section("For a model");
  command.add("--model", &flags.model.path, "MODEL",
              "Size, crop and label the images as this model gets them");
  command.add("--preprocess", &flags.model.preprocess, "SPEC", "The model's");
  command.add("--onnxruntime", &flags.model.onnxruntime, "PATH", "The one that loads it");
  command.add("--task", &flags.model.task, "TASK", "The model's");
  command.add("--masks", &flags.model.masks, "DIR", "A segmenter's labels");
  command.add("--decode", &flags.model.decode, "NAME", "The model's");
  command.add("--output", &flags.model.output, "NAME", "The model's");
  command.add("--layout", &flags.model.layout, "ORDER", "The model's").choices({"nchw", "nhwc"});
}

}  // namespace nnfuzz
