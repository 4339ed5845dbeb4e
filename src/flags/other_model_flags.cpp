#include "flags/other_model_flags.h"

#include "base/error.h"
#include "flags/model_flags.h"
#include "flags/values.h"
#include "record/finding.h"

namespace nnfuzz {

Flag OtherModelFlags::add_to(Command& command, const std::string& help) {
  std::vector<std::string> levels;
  for (const auto& [name, level] : kOptimizations) levels.emplace_back(name);
  const Flag models = command.add(flag, &paths, "MODEL", help);
  command.add(flag + "-preprocess", &preprocess, "SPEC",
              "Default: its own metadata, else the main model's");
  command.add(flag + "-device", &device, "DEVICE", "Default: --device");
  command
      .add(flag + "-optimization", &optimization, "LEVEL",
           "How far ONNX Runtime may rewrite its graph. Default: all")
      .choices(levels);
  command.add(flag + "-output", &output, "NAME", "Its output that holds the scores");
  command
      .add(flag + "-layout", &layout, "ORDER",
           "Where its graph leaves it open. Default: the main model's")
      .choices({"nchw", "nhwc"});
  command.add(flag + "-size", &size, "HxW", "If it takes any. Default: the main model's");
  command.add(flag + "-decode", &decode, "NAME", "Its head, where its outputs do not settle it")
      .choices(decoder_names());
  command.add(flag + "-runtime", &runtime, "R", "Default: by its file");
  command.add(flag + "-int8", &int8, "MODE", "Default: --int8").choices({"native", "exact"});
  command.add(flag + "-float16", &float16, "MODE", "Default: --float16")
      .choices({"exact", "native"});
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
    const auto value = [&](const char* name, const std::vector<std::string>& values,
                           const std::string& fallback = "") {
      if (values.size() > 1 && values.size() != paths.size()) {
        throw InputError("{}-{}: has {} values for {}; give one for all, or one for each", flag,
                         name, values.size(), counted(paths.size(), flag + " model"));
      }
      return values.empty() ? fallback : values[i % values.size()];
    };
    ModelSpec spec = second_model_spec(paths[i], value("preprocess", preprocess), main,
                                       value("runtime", runtime));
    spec.device = parse_device(value("device", device, spec.device.text()));
    spec.device.tf32 = spec.device.cuda && main.spec().device.tf32;
    if (!size.empty())
      std::tie(spec.height, spec.width) = parse_size(flag + "-size", value("size", size));
    if (!int8.empty()) spec.exact_int8 = value("int8", int8) == "exact";
    if (!float16.empty()) spec.exact_float16 = value("float16", float16) == "exact";
    spec.optimization = optimization_named(value("optimization", optimization, "all"));
    spec.output = value("output", output);
    spec.layout = value("layout", layout);
    spec.decode = value("decode", decode);
    others.emplace_back(spec);
  }
  return others;
}

}  // namespace nnfuzz
