#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/hash.h"
#include "cli/commands.h"
#include "cli/inspect_task.h"
#include "cli/run_flags.h"
#include "flags/model_flags.h"
#include "runtime/overflow.h"
#include "runtime/runner.h"
#include "setup/advice.h"
#include "setup/measure.h"
#include "stats/gates.h"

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
          {"transposed", preprocess.transposed},
          {"divisor", preprocess.divisor},
          {"mean", std::span(preprocess.mean).first(input.shape.channels)},
          {"std", std::span(preprocess.deviation).first(input.shape.channels)}};
}

std::string describe_model(const Model& model, Json& json) {
  constexpr const char* kKinds[] = {"logits", "probabilities", "log-probabilities"};
  const char* kind = kKinds[static_cast<int>(model.output().kind)];
  const ImageInput& input = model.input();
  const Graph& graph = model.graph();
  const RuntimeRecord runtime = model.runtime_record();
  json = {{"model", graph.name()},
          {"hash", to_hex(model.hash())},
          {"task", words_for(model.task()).name},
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
          {"class_names", model.output().class_names},
          {"class_names_from",
           model.output().names_from.empty() ? Json() : Json(model.output().names_from)},
          {"feed", feed_json(model)},
          {"scores", {{"tensor", model.output().tensor}, {"kind", kind}}},
          {"classes", model.classes()},
          {"batch_dependent", model.signature().batch_dependent},
          {"multiply_adds", model.has_graph() ? Json(model.cost().multiply_adds) : Json()},
          {"runtime", runtime},
          {"cautions", model.cautions()}};
  std::string text = one_line(graph.name()) + "\n";
  text += inspect_row(
      "input", fmt::format("{}: {} {}, {}x{} {}, {}", input.name, type_name(input.type),
                           dims_text(graph.inputs()[0].dims), input.shape.height, input.shape.width,
                           input.shape.channels == 1 ? "grey" : "colour", input.layout()));
  if (!model.size_from().empty()) text += inspect_row("size", "from " + model.size_from());
  text += inspect_row(
      "preprocess", fmt::format("{} (from {})", model.preprocess().spec, model.preprocess_from()));
  text += model.head() != nullptr
              ? describe_head(model, json)
              : inspect_row("output", fmt::format("{}: {} for {}", model.output().tensor, kind,
                                                  counted(model.classes(), "class")));
  if (const auto& names = model.output().class_names; !names.empty())
    text += inspect_row("classes", fmt::format("{:?} to {:?} (from {})", names.front(),
                                               names.back(), model.output().names_from));
  if (model.output().reversed)
    text += inspect_row("", "its two scores are the other way round, as its label output shows");
  if (input.fixed_batch > 1)
    text += inspect_row("batch",
                        fmt::format("the graph has a batch of {} built in", input.fixed_batch));
  if (const auto [scale, zero_point] = input.scale; scale > 0)
    text += inspect_row("quantized",
                        fmt::format("fed by scale {:g} and zero point {}", scale, zero_point));
  text += inspect_row("runtime",
                      fmt::format("{} {} ({})", runtime.name, runtime.version, runtime.precision));
  if (model.has_graph())
    text += inspect_row("graph",
                        fmt::format("{} at opset {}; {} multiply-adds an image",
                                    counted(graph.nodes().size(), "node"), graph.opset(),
                                    with_commas(static_cast<size_t>(model.cost().multiply_adds))));
  if (model.signature().batch_dependent)
    text += inspect_row("batch", "results depend on the batch, so images are run one at a time");
  return text;
}

std::string describe_layers(const Model& model, Json& json) {
  json.update({{"layers", Json::array()}, {"neurons", 0}});
  if (!model.has_graph())
    return inspect_row("neurons", "none can be read, so it takes no coverage criterion");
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

std::string describe_data(Context& context, const InspectFlags& flags, const Model& model,
                          Json& json) {
  const DataOptions options = flags.model.data_options(model);
  if (model.head() != nullptr) return describe_graded(context, flags.data, options, model, json);
  const auto reader = open_data(flags.data, options, context.pool, context.console);
  const DataInfo& info = reader->info();
  ParallelRunner runner(model, context.pool);
  std::vector<int32_t> predicted;
  std::vector<int32_t> labels;
  Answers known;
  size_t flat = 0;
  std::optional<Overflow> overflow;
  for (Samples batch; reader->next(block_size(model, context.pool), batch);) {
    const std::vector<int32_t> answers = runner.run(batch.images.span()).predicted;
    const size_t lost = std::ranges::find(answers, -1) - answers.begin();
    if (!overflow && lost < answers.size())
      overflow = find_overflow(model, batch.images.span().slice(lost, 1));
    for (size_t i = 0; i < batch.size(); ++i) {
      if (info.rows <= 100 * model.budgets().advice_images) known[batch.rows[i]] = answers[i];
      flat += is_flat(info.shape, batch.images[i]) ? 1 : 0;
    }
    std::ranges::copy(answers, std::back_inserter(predicted));
    std::ranges::copy(batch.labels, std::back_inserter(labels));
    context.console.progress("Measuring accuracy", labels.size(), info.rows);
  }
  const double score = accuracy(predicted, labels);
  json["images"] = labels.size();
  json["skipped_images"] = info.skipped;
  json["accuracy"] = info.labelled ? Json(score) : Json();
  const Estimate rate = from_share(score, labels.size());
  if (info.labelled) json["accuracy_rate"] = rate_json(rate);
  json["class_names"] = info.class_names;
  std::string text = fmt::format("\n{}\n", one_line(flags.data)) +
                     inspect_row("images", images_read(labels.size(), info));
  text += inspect_row("accuracy",
                      info.labelled ? rate_text(rate) : "unknown, since the data has no labels");
  if (const size_t count = std::ranges::count(predicted, -1); count > 0) {
    text += inspect_row("non-finite", counted(count, "image") + " with NaN or infinite scores");
  }
  if (overflow) {
    json["overflow"] = overflow->text;
    return text + inspect_row("", overflow->text);
  }
  if (2 * flat > labels.size()) {
    context.console.warn(fmt::format("{}: {} of its {} are all one colour; {}", flags.data,
                                     with_commas(flat), counted(labels.size(), "image"),
                                     explain_flat_images(flags.data, options, context.pool)));
  }
  const bool one_answer = !info.labelled && is_one_answer(predicted);
  if (one_answer) text += inspect_row("answers", "nearly all the same");
  // A model that says how it is fed is believed, until its results say otherwise.
  const bool believed = model.preprocess().spec == model.described_preprocess() && !one_answer &&
                        !(info.labelled && is_suspicious(score, model));
  if (believed || (info.labelled && score > 0.97)) return text;
  context.console.status("Trying other set-ups");
  const Advice advice = info.labelled
                            ? advise(model, flags.data, options, context.pool, known)
                            : advise_without_labels(model, flags.data, options, context.pool);
  if (advice.text.empty()) return text;
  json["advice"] = {{"flags", advice.flags}, {"text", advice.text}};
  if (context.json) context.console.warn(advice.text);
  return text + inspect_row("advice", advice.text);
}

int inspect(Context& context, const InspectFlags& flags) {
  const ModelSpec spec = flags.model.spec();
  const bool wants_layers = flags.tensors || !flags.coverage.layers.empty();
  const Model model(
      spec, {.neurons = wants_layers || has_readable_graph(spec), .layers = flags.coverage.layers});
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
  auto& flags = command.hold<InspectFlags>();
  command.add("--data", &flags.data, "DATA",
              "Measure accuracy on these images, and advise if another set-up does better");
  command.add("--tensors", &flags.tensors, "", "List every tensor that --layers can name");
  flags.coverage.add_layers(command);
  flags.model.add_to(command);
  command.set_usual({"--data", "--preprocess", "--classes", "--size", "--task", "--decode", "--masks", "--runtime"});
  command.on_run([&flags](Context& context) { return inspect(context, flags); });
}

}  // namespace nnfuzz
