#include "flags/other_model_flags.h"

#include "base/error.h"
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
  add("decode", "NAME", "How to read its head. Default: what fits the images");
  add("runtime", "R", "Default: by its file");
  add("onnxruntime", "PATH", "The ONNX Runtime that runs it. Default: the main model's");
  add("int8", "MODE", "Default: --int8").choices({"native", "exact"});
  add("float16", "MODE", "Default: --float16").choices({"exact", "native"});
  command
      .add("--optimization", &own_optimization, "LEVEL",
           "How far ONNX Runtime may rewrite the main model's graph")
      .choices(levels);
  return models;
}

std::string OtherModelFlags::value(size_t model, const std::string& name,
                                   const std::string& fallback) const {
  if (!options.contains(name) || options.at(name).empty()) return fallback;
  const std::vector<std::string>& values = options.at(name);
  if (values.size() > 1 && values.size() != paths.size()) {
    throw InputError("{}-{}: has {} values for {}; give one for all, or one for each", flag, name,
                     values.size(), counted(paths.size(), flag + " model"));
  }
  return values[model % values.size()];
}

ModelSpec OtherModelFlags::spec(size_t model, const Model& main) const {
  ModelSpec spec = with_own_flags(
      model, second_model_spec(paths[model], value(model, "preprocess"), main,
                               value(model, "runtime"), value(model, "onnxruntime")));
  spec.device.tf32 = spec.device.cuda && main.spec().device.tf32;
  return spec;
}

ModelSpec OtherModelFlags::with_own_flags(size_t model, ModelSpec spec) const {
  const auto own = [&](const char* name, const std::string& fallback = "") {
    return value(model, name, fallback);
  };
  spec.device = parse_device(own("device", spec.device.text()));
  if (!own("size").empty()) {
    std::tie(spec.height, spec.width) = parse_size(flag + "-size", own("size"));
    spec.inherited.gives_size = false;
  }
  for (const auto [name, threshold] : {std::pair("score-threshold", &spec.score_threshold),
                                       {"iou-threshold", &spec.iou_threshold}}) {
    if (!own(name).empty()) *threshold = parse_threshold(flag + "-" + name, own(name));
  }
  if (!own("int8").empty()) spec.exact_int8 = own("int8") == "exact";
  if (!own("float16").empty()) spec.exact_float16 = own("float16") == "exact";
  spec.optimization = optimization_named(own("optimization", "all"));
  spec.output = own("output");
  spec.layout = own("layout");
  spec.decode = own("decode");
  return spec;
}

OpenedModel OtherModelFlags::open_one(size_t model, const ModelSpec& spec,
                                      const ModelFlags& main_flags, const std::string& data,
                                      Context& context) const {
  const auto options = [&main_flags, classes = value(model, "classes")](const Model& opened) {
    ModelFlags own = main_flags;
    own.size.clear();
    // Its class numbers have to fit the main model's list, unless it has its own.
    if (!classes.empty() || !opened.head().open_classes) own.classes = classes;
    return own.data_options(opened);
  };
  return {spec, data, [](const ModelSpec& own) { return Model(own); }, options, context};
}

std::optional<OpenedModel> OtherModelFlags::open_source(const ModelFlags& main_flags,
                                                        const std::string& data,
                                                        Context& context) const {
  ModelSpec spec = main_flags.spec();
  if (paths.empty() || !is_predictions(spec)) return std::nullopt;
  spec.path = paths[0];
  spec.runtime = value(0, "runtime");
  spec.preprocess = value(0, "preprocess", spec.preprocess);
  spec.onnxruntime = value(0, "onnxruntime", spec.onnxruntime);
  if (is_predictions(spec)) return std::nullopt;
  return open_one(0, with_own_flags(0, spec), main_flags, data, context);
}

std::optional<OpenedModel> OtherModelFlags::open_beside_classifier(const Model& main,
                                                                   const ModelFlags& main_flags,
                                                                   const std::string& data,
                                                                   Context& context) const try {
  ModelSpec own = spec(0, main);
  if (is_predictions(own)) return std::nullopt;
  own.task.clear();
  OpenedModel other = open_one(0, own, main_flags, data, context);
  return other.model().task().parts.located() ? std::nullopt : std::optional(std::move(other));
} catch (const InputError&) {
  return std::nullopt;  // it may yet open as a classifier, or else fails with a clearer error
}

ComparedModels OtherModelFlags::open(const ModelFlags& main_flags, const std::string& data,
                                     Context& context, const LoadModel& load_main) const {
  if (paths.size() > kMaxOthers)
    throw InputError("{}: give at most {} models to one run", flag, kMaxOthers);
  ModelSpec main_spec = main_flags.spec();
  main_spec.optimization = optimization_named(own_optimization);
  // A file of predictions does not say what it was made from, so the model beside it does.
  std::optional<OpenedModel> source = open_source(main_flags, data, context);
  if (source) {
    const Model& model = source->model();
    if (main_spec.preprocess.empty()) main_spec.preprocess = model.preprocess().spec;
    if (main_spec.height == 0)
      std::tie(main_spec.height, main_spec.width) =
          std::pair(model.shape().height, model.shape().width);
    main_spec.channels = model.shape().channels;
    main_spec.task = model.spec().task;
    if (model.head().width > 0) main_spec.inherited.output = model.head().tensors[0];
  }
  const auto open_main = [&] {
    return OpenedModel(
        main_spec, data, load_main,
        [&](const Model& model) { return main_flags.data_options(model); }, context);
  };
  OpenedModel main = open_main();
  // A copy that has lost its sigmoid looks like a classifier, so the baseline says what both are.
  if (!source && flag == "--baseline" && !paths.empty() && main_spec.task.empty() &&
      main.model().task().parts.label) {
    source = open_beside_classifier(main.model(), main_flags, data, context);
    if (source && !source->model().task().parts.label) {
      main_spec.task = source->model().spec().task;
      main = open_main();
    }
  }
  std::vector<OpenedModel> others;
  for (size_t i = 0; i < paths.size(); ++i) {
    OpenedModel& other = others.emplace_back(
        i == 0 && source ? *source : open_one(i, spec(i, main.model()), main_flags, data, context));
    // The original is a check's baseline, and otherwise the main model; or the only one that is
    // read.
    if (other.is_read() && (flag == "--baseline" || !main.is_read())) {
      main.read_as_a_copy_of(other, "--decode");
    } else {
      other.read_as_a_copy_of(main, flag + "-decode");
    }
  }
  // Models that do not all give masks, or key points, are compared by their boxes.
  for (const OpenedModel& other : others) {
    const TaskInfo& ours = main.model().task();
    const TaskInfo& theirs = other.model().task();
    if (&ours == &theirs || (ours.base.empty() && theirs.base.empty())) continue;
    const bool ours_has_more = !ours.base.empty();
    const Model& richer = (ours_has_more ? main : other).model();
    const std::string lack =
        fmt::format("{}: gives no {}s, unlike {}", (ours_has_more ? other : main).model().name(),
                    richer.task().words.figure, richer.name());
    if (!main_flags.task.empty() || !main_flags.settled_task.empty())
      throw InputError("{}; give --task {}", lack, richer.task().base);
    context.console.note(lack + ", so only their boxes are compared");
    ModelFlags by_boxes = main_flags;
    by_boxes.settled_task = richer.task().base;
    return open(by_boxes, data, context, load_main);
  }
  ComparedModels models{main.accept()};
  for (size_t i = 0; i < others.size(); ++i) {
    models.others.push_back(
        with_class_list(without_names_of(models.main, others[i].accept()), value(i, "classes")));
  }
  return models;
}

}  // namespace nnfuzz
