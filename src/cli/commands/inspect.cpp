#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "advice/sample.h"
#include "advice/survey_data.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run_flags.h"
#include "flags/model_flags.h"
#include "model/overflow.h"

namespace nnfuzz {
namespace {

struct InspectFlags {
  ModelFlags model;
  CoverageFlags coverage;
  std::string data;
  bool tensors = false;
};

Json ports_json(const std::vector<Port>& ports) {
  Json json = Json::array();
  for (const Port& port : ports) {
    json.push_back({{"name", port.name}, {"type", type_name(port.type)}, {"shape", port.dims}});
  }
  return json;
}

// All that another program needs in order to feed the model as nnfuzz does.
Json feed_json(const Model& model) {
  const ImageInput& input = model.input();
  const Preprocess& preprocess = model.preprocess();
  return {{"input", input.name},
          {"shape", input.dims(std::max<size_t>(model.signature().forced_batch,
                                                std::max(input.fixed_batch, 1)))},
          {"batched", input.batched},
          {"channels_first", input.planar},
          {"bgr", preprocess.bgr},
          {"transposed", preprocess.is_transposed()},
          {"faulty", preprocess.is_faulty()},
          {"divisor", preprocess.divisor},
          {"mean", std::span(preprocess.mean).first(input.shape.channels)},
          {"std", std::span(preprocess.deviation).first(input.shape.channels)}};
}

std::string describe_reading(const Model& model, Json& json) {
  const Reading& reading = model.head().reading;
  if (reading.name.empty()) return "";
  const std::string reason = !model.reading_reason().empty() ? model.reading_reason()
                             : model.head().rivals.empty()
                                 ? "its flags, metadata and outputs allow no other"
                                 : "that is likeliest for such outputs; --data tests it on images";
  json.update(
      {{"decode", reading.name}, {"reading", {{"decode", reading.decode}, {"reason", reason}}}});
  return text_row("decoded as", fmt::format("{}, since {}", reading.decode, reason));
}

std::string describe_model(const Model& model, Json& json) {
  const Head& head = model.head();
  const auto& [names, names_from] = model.class_names();
  const ImageInput& input = model.input();
  const Graph& graph = model.graph();
  const RuntimeRecord runtime = model.runtime_record();
  json = {{"model", graph.name()},
          {"hash", to_hex(model.hash())},
          {"task", model.task().name},
          {"opset", graph.opset()},
          {"inputs", ports_json(graph.inputs())},
          {"outputs", ports_json(graph.outputs())},
          {"image",
           {{"height", input.shape.height},
            {"width", input.shape.width},
            {"channels", input.shape.channels},
            {"layout", input.layout()}}},
          {"preprocess", model.preprocess().spec},
          {"preprocess_from", model.preprocess_from()},
          {"size_from", model.size_from().empty() ? Json() : Json(model.size_from())},
          {"class_names", names},
          {"class_names_from", names_from.empty() ? Json() : Json(names_from)},
          {"feed", feed_json(model)},
          {"scores", {{"tensor", head.tensors[0]}, {"kind", head.score_kind}}},
          {"head",
           {{"tensors", head.tensors},
            {"score_threshold", model.spec().score_threshold},
            {"iou_threshold", model.spec().iou_threshold}}},
          {"classes", head.open_classes ? Json() : Json(head.classes)},
          {"batch_dependent", model.signature().batch_dependent},
          {"multiply_adds", model.has_graph() ? Json(model.cost().multiply_adds) : Json()},
          {"runtime", runtime},
          {"cautions", model.cautions()}};
  std::string text = one_line(graph.name()) + "\n";
  text += text_row(
      "input", fmt::format("{}: {} {}, {}x{} {}, {}", input.name, type_name(input.type),
                           dims_text(graph.inputs()[0].dims), input.shape.height, input.shape.width,
                           input.shape.channels == 1 ? "grey" : "colour", input.layout()));
  if (!model.size_from().empty()) text += text_row("size", "from " + model.size_from());
  text += text_row("preprocess",
                   fmt::format("{} (from {})", model.preprocess().spec, model.preprocess_from()));
  text += text_row("output",
                   fmt::format("{}: {}{}", fmt::join(head.tensors, ", "), head.gives,
                               head.open_classes ? "" : " for " + counted(head.classes, "class")));
  text += text_row("task", model.task().name) + describe_reading(model, json);
  if (!names.empty())
    text += text_row(
        "classes",
        fmt::format("{:?}{} (from {})", names.front(),
                    names.size() > 1 ? fmt::format(" to {:?}", names.back()) : "", names_from));
  for (const std::string& remark : head.remarks) text += text_row("", remark);
  json["not_judged"] = Json::array();
  for (const PassedOver& one : model.passed_over()) {
    if (one.restates) continue;
    json["not_judged"].push_back(one.text());
    text += text_row("not judged", one.text());
  }
  if (input.fixed_batch > 1)
    text +=
        text_row("batch", fmt::format("the graph has a batch of {} built in", input.fixed_batch));
  if (const auto [scale, zero_point] = input.scale; scale > 0)
    text += text_row("quantized",
                     fmt::format("fed by scale {:g} and zero point {}", scale, zero_point));
  text += text_row("runtime",
                   fmt::format("{} {} ({})", runtime.name, runtime.version, runtime.precision));
  if (model.has_graph())
    text += text_row("graph",
                     fmt::format("{} at opset {}; {} multiply-adds an image",
                                 counted(graph.nodes().size(), "node"), graph.opset(),
                                 with_commas(static_cast<size_t>(model.cost().multiply_adds))));
  if (model.signature().batch_dependent)
    text += text_row("batch", "results depend on the batch, so images are run one at a time");
  return text;
}

std::string describe_layers(const Model& model, Json& json) {
  json.update({{"layers", Json::array()}, {"neurons", 0}});
  if (!model.has_graph())
    return text_row("neurons", "none can be read, so it takes no coverage criterion");
  std::string text = fmt::format("\n{} in {}\n", counted(model.neurons(), "neuron"),
                                 counted(model.layers().size(), "layer"));
  for (const Layer& layer : model.layers()) {
    json["layers"].push_back(
        {{"name", layer.site.name}, {"neurons", layer.neurons}, {"nodes", layer.site.nodes}});
    text += fmt::format("  {:>6}  {}\n", layer.neurons, one_line(layer.site.name));
  }
  json["neurons"] = model.neurons();
  return text;
}

std::string describe_tensors(const Graph& graph, Json& json) {
  std::string text = "\nTensors that --layers can name\n";
  for (const Node& node : graph.nodes()) {
    if (!graph.is_activation(node.outputs[0])) continue;
    json["tensors"].push_back({{"name", node.outputs[0]}, {"op", node.op}});
    text += fmt::format("  {:<22} {}\n", one_line(node.op), one_line(node.outputs[0]));
  }
  return text;
}

std::string describe_metric(const Metric& metric, const std::vector<std::string>& names,
                            Json& json) {
  constexpr size_t kMostClassRows = 10;
  const MetricInfo& info = metric.info();
  const MetricValue figures = metric.value(0, kCleanImages);
  json.update(
      {{info.key, figures.all.value()}, {info.key + "_rate", rate_json(figures.all.estimate())}});
  std::string text = text_row(info.title, rate_text(figures.all.estimate()));
  if (info.class_key.empty()) return text;
  Json& by_class = json["by_class"];
  const bool is_first = by_class.is_null();
  if (is_first) by_class = Json::array();
  for (const auto& [label, figure] : figures.by_class) {
    const std::string name = name_or_number(names, label);
    const auto known = std::ranges::find(
        by_class, label, [](const Json& one) { return one["class"].get<int32_t>(); });
    Json& entry = known != by_class.end()
                      ? *known
                      : by_class.emplace_back(Json{{"class", label}, {"name", name}});
    entry.update({{info.class_key, figure.value()}, {"images", figure.images()}});
    if (figures.by_class.size() <= kMostClassRows)
      text += text_row("", fmt::format("class {}: {}", name, rate_text(figure.estimate())));
  }
  if (!is_first) return text;
  for (size_t size = 0; size < kSizes.size(); ++size) {
    const Estimate found = figures.by_size[size].estimate();
    if (found.images == 0) continue;
    json["by_size"].push_back({{"size", kSizes[size]}, {"found", rate_json(found)}});
    text += text_row("", fmt::format("{}: it finds {}", kSizes[size], share_text(found)));
  }
  return text;
}

std::string describe_data(Context& context, const InspectFlags& flags, const Model& model,
                          Json& json) {
  DataOptions options = flags.model.data_options(model);
  const fs::path data = flags.data;
  prepare_for_advice(std::array{&model}, data, options);
  // A model that says how it is fed is believed, until its results say otherwise.
  const bool as_described = model.preprocess().spec == model.described_preprocess();
  const auto reader = open_data(data, as_described ? options : options_for_sample(model, options),
                                context.pool, context.console);
  const DataInfo& info = reader->info();
  const RunSettings settings{.model = {.spec = model.spec()}, .labelled = info.labelled};
  const std::unique_ptr<const Task> task = make_task(model.spec());
  Metrics metrics(settings, true);
  AdviceRequest request{model, data, options, info.labelled, context.pool};
  AdviceSample sample(request, *reader);
  size_t sure = 0;
  size_t flat = 0;
  std::optional<Overflow> overflow;
  survey_data(
      model, *reader, 0, context.pool, context.console,
      [&, traced = false](const Seed& seed, ImageSpan image) mutable {
        metrics.update(seed);
        sure += task->breakable(seed);
        flat += is_flat(info.shape, image[0]) ? 1 : 0;
        if (!seed.predictions.main().finite() && !std::exchange(traced, true))
          overflow = find_overflow(model, image);
      },
      as_described ? nullptr : &sample);
  const Evidence evidence = metrics.completed({settings, {Job()}});
  const size_t images = evidence.seeds.given;
  const MetricInfo& main = metrics.main().info();
  json.update({{"images", images},
               {"skipped_images", info.skipped},
               {"accuracy", nullptr},
               {main.key, nullptr},
               {"sure", sure},
               {"class_names", info.class_names}});
  std::string text =
      fmt::format("\n{}\n", one_line(flags.data)) + text_row("images", images_read(images, info));
  if (info.labelled) {
    for (const auto& metric : metrics.each())
      text += describe_metric(*metric, info.class_names, json);
    task->extend_inspection(model.head(), json);
  } else if (!model.task().parts.values) {
    text += text_row(main.title, "unknown, since the data has no labels");
  }
  text += text_row("to fuzz",
                   counted(sure, model.task().words.object) + " that a search can try to break");
  if (evidence.non_finite_seeds > 0)
    text += text_row("non-finite",
                     counted(evidence.non_finite_seeds, "image") + " with NaN or infinite scores");
  if (overflow) {
    json["overflow"] = overflow->text;
    return text + text_row("", overflow->text);
  }
  if (2 * flat > images) {
    context.console.warn(fmt::format("{}: {} of its {} are all one colour; {}", flags.data,
                                     with_commas(flat), counted(images, "image"),
                                     explain_flat_images(data, options, context.pool)));
  }
  if (evidence.one_answer) text += text_row("answers", "nearly all the same");
  const double score = info.labelled ? metrics.main().value(0, kCleanImages).all.value() : 1;
  const bool believed = as_described && !evidence.one_answer && 2 * sure >= images &&
                        !is_suspicious({score, score, score}, model);
  if (believed || (info.labelled && score > 0.97)) return text;
  context.console.status("Trying other set-ups");
  if (info.labelled) request.figure = score;
  const Advice advice = as_described ? advise(request) : advise(sample);
  if (advice.text.empty()) return text;
  json["advice"] = {{"flags", advice.flags}, {"text", advice.text}};
  if (context.json) context.console.warn(advice.text);
  return text + text_row("advice", advice.text);
}

int inspect(Context& context, const InspectFlags& flags) {
  const bool wants_layers = flags.tensors || !flags.coverage.layers.empty();
  const Model model = flags.model.open(flags.data, context, [&](const ModelSpec& spec) {
    return Model(spec, {.neurons = wants_layers || has_readable_graph(spec),
                        .layers = flags.coverage.layers});
  });
  model.warn(context.console);
  Json json;
  std::string text = describe_model(model, json);
  text += describe_layers(model, json);
  if (flags.tensors) text += describe_tensors(model.graph(), json);
  if (!flags.data.empty()) text += describe_data(context, flags, model.unmodified(), json);
  context.print(json, text);
  return kExitOk;
}

}  // namespace

void add_inspect(Program& program) {
  Command& command = program.add_command(
      "inspect", "Show a model's input, output and layers, and check its set-up",
      "nnfuzz inspect model.onnx --data photos/ --preprocess imagenet");
  auto& flags = command.on_run(inspect);
  command.add("--data", &flags.data, "DATA",
              "Measure accuracy on these images, and advise if another set-up does better");
  command.add("--tensors", &flags.tensors, "", "List every tensor that --layers can name");
  flags.coverage.add_layers(command);
  flags.model.add_to(command);
  command.set_usual({"--data", "--preprocess", "--classes", "--size", "--task", "--decode",
                     "--masks", "--runtime"});
}

}  // namespace nnfuzz
