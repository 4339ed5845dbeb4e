#include "flags/model_flags.h"

#include <fmt/ranges.h>

#include <tuple>

#include "base/error.h"
#include "flags/open_model.h"
#include "flags/values.h"
#include "model/data_options.h"
#include "runtime/ort/session.h"

namespace nnfuzz {

void ModelFlags::add_to(Command& command) {
  command
      .add("MODEL", &path, "",
           "The model: .onnx, .ort, .tflite or .xml; or its predictions, as .npz or .json")
      .required();
  add_options(command);
}

void ModelFlags::add_options(Command& command) {
  const std::string outer = command.section("Model and data");
  command.add(
      "--preprocess", &preprocess, "SPEC",
      "unit (x/255), raw, signed, imagenet, caffe, or mean=M:std=S; then :bgr, :crop[=0.95], "
      ":bicubic, :invert and others. Default: the model's metadata or config, else unit");
  command.add("--classes", &classes, "FILE", "Class names, one a line, in the model's order");
  command.add("--label-offset", &label_offset, "N",
              "Add N to every label, as for a model with a background class");
  if (!command.has("--images")) add_images_flag(command, images);
  command.add("--size", &size, "HxW", "The image size, for a model that takes any");
  command.add("--layout", &layout, "ORDER", "Where the graph leaves it open, as for flat inputs")
      .choices({"nchw", "nhwc"});
  command.add("--output", &output, "NAME",
              "The output that holds the scores, if there are several");
  command.add("--device", &device, "DEVICE", "cpu, cuda or cuda:N");
  command.add("--tf32", &tf32, "", "Let a GPU compute in TF32, which is quicker and less exact");
  command.add("--runtime", &runtime, "R",
              "onnxruntime, openvino, litert, pytorch, predictions or python:FILE.py:NAME. "
              "Default: by the file");
  command.add("--onnxruntime", &onnxruntime, "PATH",
              "The ONNX Runtime to load: its shared library, or a Python that has its package");
  command
      .add("--int8", &int8, "MODE",
           "ONNX Runtime's int8 kernels as this CPU runs them, or free of saturation")
      .choices({"native", "exact"});
  command
      .add("--float16", &float16, "MODE",
           "Round every float16 tensor as a device would, or leave it to ONNX Runtime")
      .choices({"exact", "native"});
  command.section("Models other than classifiers");
  command.add("--task", &task, "TASK", "Default: by the model's outputs and metadata")
      .choices(task_names());
  command.add(
      "--decode", &decode, "NAME",
      fmt::format("How to read its head, as in yolov8 or ssd:pixels. Default: what fits the "
                  "images. Heads: {}",
                  fmt::join(decoder_names(), ", ")));
  command.add("--masks", &masks, "DIR",
              "A segmenter's labels: a PNG of class numbers for each image");
  command
      .add("--score-threshold", &score_threshold, "T",
           "From which the model reports a thing. Default: 0.25 for boxes, else 0.5")
      .range(0.001, 0.999);
  command
      .add("--iou-threshold", &iou_threshold, "T",
           "The overlap at which two boxes, or regions, are the same")
      .range(0.05, 0.95);
  command
      .add("--min-similarity", &min_similarity, "S",
           "The cosine under which an embedding or a map counts as changed. Default: 0.98")
      .range(-1, 1);
  command.section(outer);
}

ModelSpec ModelFlags::spec() const {
  ModelSpec result{.path = path,
                   .preprocess = preprocess,
                   .output = output,
                   .layout = layout,
                   .device = parse_device(device),
                   .runtime = runtime,
                   .onnxruntime = onnxruntime,
                   .exact_int8 = int8 == "exact",
                   .exact_float16 = float16 == "exact",
                   .task = task.empty() ? settled_task : task,
                   .decode = decode,
                   .score_threshold = static_cast<float>(score_threshold.value_or(0)),
                   .iou_threshold = static_cast<float>(iou_threshold),
                   .min_similarity = static_cast<float>(min_similarity.value_or(kUsualSimilarity)),
                   .task_given = !task.empty(),
                   .runtime_given = true};
  // A wrong path is refused even where this model runs on another runtime.
  if (!onnxruntime.empty()) runtime_build(onnxruntime);
  result.device.tf32 = tf32 && result.device.cuda;
  if (!size.empty()) std::tie(result.height, result.width) = parse_size("--size", size);
  return result;
}

DataOptions ModelFlags::data_options(const Model& model) const {
  DataOptions options = data_options_for(model);
  options.names_are_hints = options.names_are_hints && classes.empty();
  options.label_offset = label_offset;
  options.images = images;
  options.masks = masks;
  if (!masks.empty() && !options.parts.mask)
    throw InputError("--masks: is for a segmenter, and {} is {}; leave it out", model.name(),
                     model.task().words.model);
  if (min_similarity && !options.parts.values)
    throw InputError(
        "--min-similarity: is for an embedder, and {} is {}; leave it out, or give --task embed",
        model.name(), model.task().words.model);
  if (!size.empty() &&
      parse_size("--size", size) != std::pair(model.shape().height, model.shape().width)) {
    throw InputError("{}: takes only {} images, not --size {}; leave the flag out", model.name(),
                     model.shape().text(), size);
  }
  if (classes.empty()) return options;
  options.class_names = with_class_list(model, classes).class_names().value;
  return options;
}

Model ModelFlags::open(const std::string& data, Context& context,
                       const std::function<Model(const ModelSpec&)>& load) const {
  const auto options = [&](const Model& model) { return data_options(model); };
  return OpenedModel(spec(), data, load, options, context).accept();
}

Model with_class_list(const Model& model, const std::string& file) {
  if (file.empty()) return model;
  std::vector<std::string> names = read_class_names(file);
  const bool background =
      model.classes() == 1001 || model.task().parts.mask || model.head().sparse_classes;
  if (background && std::ssize(names) + 1 == model.classes())
    names.insert(names.begin(), "background");
  if (std::ssize(names) != model.classes() && !model.head().open_classes) {
    throw InputError("{}: names {} classes, and {} has {}; list every class of the model, in order",
                     file, names.size(), model.name(), model.classes());
  }
  return model.with_class_names(std::move(names), file);
}

Model without_names_of(const Model& main, const Model& other) {
  return other.class_names().value == main.class_names().value
             ? other.with_class_names({}, other.class_names().from)
             : other;
}

void add_images_flag(Command& command, std::string& folder) {
  command.add("--images", &folder, "DIR", "Where the images are that a table lists");
}

DataOptions ModelFlags::own_data_options() const {
  DataOptions options{.label_offset = label_offset, .images = images};
  if (!size.empty())
    std::tie(options.shape.height, options.shape.width) = parse_size("--size", size);
  if (!classes.empty()) options.class_names = read_class_names(classes);
  options.classes = static_cast<int>(options.class_names.size());
  return options;
}

ModelSpec second_model_spec(const std::string& path, const std::string& preprocess,
                            const Model& main, const std::string& runtime,
                            const std::string& onnxruntime) {
  ModelSpec spec{.path = path,
                 .preprocess = preprocess,
                 .height = main.shape().height,
                 .width = main.shape().width,
                 .device = main.spec().device,
                 .runtime = runtime,
                 .onnxruntime = onnxruntime.empty() ? main.spec().onnxruntime : onnxruntime,
                 .exact_int8 = main.spec().exact_int8,
                 .exact_float16 = main.spec().exact_float16,
                 .task = main.spec().task,
                 .score_threshold = main.spec().score_threshold,
                 .iou_threshold = main.spec().iou_threshold,
                 .min_similarity = main.spec().min_similarity,
                 .channels = main.shape().channels,
                 .runtime_given = true,
                 .inherited = main.for_copies()};
  spec.inherited.gives_size = true;
  if (runtime_of(spec).name == kOnnxRuntime) return spec;
  if (!onnxruntime.empty()) {
    throw InputError("{}: runs on {}, not on the ONNX Runtime at {}; leave that flag out", path,
                     runtime_of(spec).name, onnxruntime);
  }
  spec.device = {};
  return spec;
}

std::string images_read(size_t count, const DataInfo& info) {
  return counted(count, "image") +
         (info.skipped > 0 ? fmt::format(" ({} unreadable, skipped)", info.skipped) : "");
}

}  // namespace nnfuzz
