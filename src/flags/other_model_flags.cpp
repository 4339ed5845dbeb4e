#include "flags/other_model_flags.h"

#include "base/error.h"
#include "flags/model_flags.h"
#include "flags/values.h"

namespace nnfuzz {
namespace {

float parse_threshold(const std::string& flag, const std::string& text) {
  const double value = parse_number(text).value_or(0);
  if (value >= 0.001 && value <= 0.999) return static_cast<float>(value);
  throw InputError("{}: '{}' is no threshold; give a number from 0.001 to 0.999", flag, text);
}

}  // namespace

Flag OtherModelFlags::add_to(Command& command, const std::string& help) {
  std::vector<std::string> levels;
  for (const auto& [name, level] : kOptimizations) levels.emplace_back(name);
  const auto add = [&](const std::string& name, const char* value, const char* own_help) {
    return command.add(flag + "-" + name, &options[name], value, own_help);
  };
  const Flag models = command.add(flag, &paths, "MODEL", help);
  add("preprocess", "SPEC", "Default: its own metadata, else the main model's");
  add("device", "DEVICE", "Default: --device");
  add("optimization", "LEVEL", "How far ONNX Runtime may rewrite its graph. Default: all")
      .choices(levels);
  add("output", "NAME", "Its output that holds the scores");
  add("layout", "ORDER", "Where its graph leaves it open. Default: the main model's")
      .choices({"nchw", "nhwc"});
  add("size", "HxW", "If it takes any. Default: its own metadata, else the main model's");
  add("classes", "FILE", "Its class names, in its order. Default: its own metadata");
  add("score-threshold", "T", "The lowest score that it reports. Default: the main model's");
  add("iou-threshold", "T",
      "The overlap at which its boxes are suppressed. Default: the main model's");
  add("decode", "NAME", "Its head, where its outputs do not settle it").choices(decoder_names());
  add("runtime", "R", "Default: by its file");
  add("int8", "MODE", "Default: --int8").choices({"native", "exact"});
  add("float16", "MODE", "Default: --float16").choices({"exact", "native"});
  command
      .add("--optimization", &own_optimization, "LEVEL",
           "How far ONNX Runtime may rewrite the main model's graph")
      .choices(levels);
  return models;
}

std::vector<Model> OtherModelFlags::load(const Model& main) const {
  if (paths.size() > kMaxOthers)
    throw InputError("{}: give at most {} models to one run", flag, kMaxOthers);
  std::vector<Model> others;
  for (size_t i = 0; i < paths.size(); ++i) {
    const auto value = [&](const char* name, const std::string& fallback = "") {
      const std::vector<std::string> values =
          options.contains(name) ? options.at(name) : std::vector<std::string>();
      if (values.size() > 1 && values.size() != paths.size()) {
        throw InputError("{}-{}: has {} values for {}; give one for all, or one for each", flag,
                         name, values.size(), counted(paths.size(), flag + " model"));
      }
      return values.empty() ? fallback : values[i % values.size()];
    };
    ModelSpec spec = second_model_spec(paths[i], value("preprocess"), main, value("runtime"));
    spec.device = parse_device(value("device", spec.device.text()));
    spec.device.tf32 = spec.device.cuda && main.spec().device.tf32;
    if (!value("size").empty()) {
      std::tie(spec.height, spec.width) = parse_size(flag + "-size", value("size"));
      spec.inherited.gives_size = false;
    }
    for (const auto [name, threshold] : {std::pair("score-threshold", &spec.score_threshold),
                                         {"iou-threshold", &spec.iou_threshold}}) {
      if (!value(name).empty()) *threshold = parse_threshold(flag + "-" + name, value(name));
    }
    if (!value("int8").empty()) spec.exact_int8 = value("int8") == "exact";
    if (!value("float16").empty()) spec.exact_float16 = value("float16") == "exact";
    spec.optimization = optimization_named(value("optimization", "all"));
    spec.output = value("output");
    spec.layout = value("layout");
    spec.decode = value("decode");
    others.push_back(with_class_list(without_names_of(main, Model(spec)), value("classes")));
  }
  return others;
}

}  // namespace nnfuzz
