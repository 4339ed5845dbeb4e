#include "model/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "graph/operators.h"
#include "image/exif.h"
#include "runtime/cost.h"
#include "runtime/extra_inputs.h"
#include "runtime/predictions/predictions.h"
#include "runtime/quantized_ports.h"

namespace nnfuzz {
namespace {

ModelSpec with_defaults(ModelSpec spec, const ModelFile& file) {
  if (spec.output.empty() &&
      std::ranges::count(file.ends.outputs(), spec.inherited.output, &Port::name) > 0) {
    spec.output = spec.inherited.output;
  }
  if (spec.decode.empty() && is_predictions(spec)) spec.decode = file.ends.metadata(kDecodeKey);
  spec.unmeasured = split(is_predictions(spec) ? file.ends.metadata(kUnmeasuredKey) : "", ',');
  std::erase(spec.unmeasured, "");
  return spec;
}

bool is_for_colour(const Preprocess& preprocess) {
  return preprocess.apply(1, 0) != preprocess.apply(1, 2);
}

// Nothing shows the last operator of an .ort file or of the user's function.
bool may_hide_a_sigmoid(const ModelSpec& spec, const Head& head, const Trial& trial) {
  const std::string runtime = runtime_of(spec).name;
  return (runtime == kOnnxRuntime || runtime == kPython || runtime == kPredictions) &&
         head.width > 0 && head.fixed_size == 1 &&
         std::ranges::all_of(trial.tensors.at(head.tensors[0]).floats(),
                             [](float score) { return score >= 0 && score <= 1; });
}

}  // namespace

Model::Model(const ModelSpec& spec, const Taps& taps) : Model(open_model_file(spec), spec, taps) {}

Model::Model(const Graph& graph, ModelSpec spec, const Taps& taps)
    : Model(ModelFile{graph, graph}, std::move(spec), taps) {}

Model::Model(ModelFile file, ModelSpec spec, const Taps& taps)
    : file_(std::move(file)),
      graph_(file_.graph.unlinked().inlined()),
      spec_(with_defaults(std::move(spec), file_)) {
  if (taps.neurons) require_graph("has no neurons for coverage or a generator");
  Description description(graph_, spec_.path);
  const std::string given = spec_.preprocess;
  signature_ = {find_input(description)};
  const std::vector<NamedTensor> extras = extra_inputs(graph_, input());
  graph_ = with_inputs_filled(has_graph() ? with_dequantized_maps(graph_) : graph_, extras);
  file_.runtime = with_inputs_filled(file_.runtime, extras);
  const std::shared_ptr<Head> found = find_outputs(description);
  head_ = found;
  choose_preprocess(description, given);
  // An order that the graph left open goes on record, for a run to store and for copies to inherit.
  const bool guessed = input().layout() == "flat" && shape().channels > 1;
  if (guessed || !spec_.inherited.layout.empty()) spec_.layout = input().planar ? "nchw" : "nhwc";
  settings_ = {spec_.onnxruntime, spec_.device, spec_.optimization, spec_.exact_int8};
  const Trial trial =
      has_graph() ? study_graph(taps) : try_out(input(), preprocess_, head().tensors);
  complete_signature(trial);
  found->complete(trial, has_graph() ? &graph_ : nullptr, signature_, preprocess_);
  std::ranges::transform(extras, std::back_inserter(found->remarks), describe_extra_input);
  apply_description(description, given);
  run_threshold_ = spec_.score_threshold;
  passed_over_ = find_passed_over(has_graph() ? graph_ : file_.ends, head());
  for (const auto& [name, restates] : file_.other_outputs)
    passed_over_.push_back(
        {.output = name,
         .restates = restates ? std::optional<std::string>("in PyTorch") : std::nullopt});
  if (has_graph()) {
    open_session(taps);
    return;
  }
  if (may_hide_a_sigmoid(spec_, head(), trial)) {
    cautions_.emplace_back(
        "its one score is read as a logit, so any score above 0 is class 1, yet it lies from 0 to "
        "1 "
        "as a sigmoid's would; if it is one, give the .onnx file on ONNX Runtime, or return the "
        "two "
        "scores 1 - p and p");
  }
  runtime_ = file_.runtime;
  worker_identity_ = hash() ^ hash_text(runtime_of(spec_).name + ":" + runtime_of(spec_).option);
  reads_ = {head().tensors};
  cost_ = guess_cost(graph_, shape());
}

ImageInput Model::find_input(const Description& description) {
  const auto size = description.size();
  const Dims& dims = image_port(graph_).dims;
  const bool open = dims.empty() || std::ranges::count(dims | std::views::drop(1), kDynamic) > 0;
  described_size_ = size.value;
  // A copy that says what its original does has that one's size, which the user may have chosen.
  const bool own = spec_.inherited.gives_size && described_size_ != spec_.inherited.described_size;
  if ((spec_.height == 0 || own) && open && !size.from.empty()) {
    std::tie(spec_.height, spec_.width) = size.value;
    size_from_ = size.from;
  }
  return find_image_input(graph_, spec_, file_.input_scale);
}

Trial Model::try_out(const ImageInput& input, const Preprocess& preprocess,
                     const std::vector<std::string>& tensors) const {
  return has_graph() ? run_trial(spec_.onnxruntime, graph_, input, preprocess, tensors)
                     : run_trial(*file_.runtime, graph_, input, preprocess, tensors);
}

std::shared_ptr<Head> Model::find_outputs(const Description& description) {
  // Boxes and masks are large, and a CPU takes such models one image at a time anyway.
  ImageInput single = input();
  single.fixed_batch = std::max(single.fixed_batch, 1);
  const auto run = [&](const std::vector<std::string>& tensors) {
    return try_out(
        single,
        parse_preprocess(spec_.preprocess.empty() ? usual_preprocess(input()) : spec_.preprocess),
        tensors);
  };
  std::shared_ptr<Head> head;
  std::tie(task_, head) = find_head({graph_, has_graph() ? graph_ : file_.ends, spec_, shape(),
                                     static_cast<int>(description.class_names().value.size()),
                                     description.task(), run});
  if (task().parts.located() &&
      (!spec_.device.cuda || !head->batched || file_.graph.inputs().size() > 1))
    signature_.input = single;
  for (const std::string& tensor : head->tensors) signature_.outputs.push_back({tensor});
  if (!has_graph()) head->logits.clear();
  spec_.task = task().name;
  spec_.decode = head->reading.decode;
  if (spec_.score_threshold == 0) spec_.score_threshold = task().score_threshold;
  return head;
}

void Model::complete_signature(const Trial& trial) {
  if (trial.fixed) signature_.input.fixed_batch = static_cast<int>(trial.batch);
  signature_.batch_dependent = trial.batch_dependent;
  const bool alone = trial.batch == 1 || trial.batch_dependent;
  signature_.forced_batch = trial.fixed ? trial.batch : alone ? 1 : 0;
  if (!std::ranges::all_of(layers_, &Layer::batch_first)) signature_.forced_batch = 1;
  for (Port& output : signature_.outputs) {
    if (head().dequantized) output.type = trial.tensors.at(output.name).type;
  }
  if (!head().logits.empty())
    signature_.logits = {head().logits, trial.tensors.at(head().logits).type};
}

void Model::choose_preprocess(const Description& description, const std::string& given) {
  const auto own = description.preprocess(
      shape(), input().type == ElementType::kUint8 && input().scale.scale == 0);
  described_ = own.value;
  if (!described_.empty() && graph_.metadata(kPreprocessKey).empty() && shape().channels == 1 &&
      is_for_colour(parse_preprocess(described_)))
    described_.clear();
  // A copy that says what its original does is fed as that is, which the user may have corrected.
  const Inherited& main = spec_.inherited;
  const bool same_folder =
      !main.path.empty() && fs::absolute(main.path).parent_path() ==
                                fs::absolute(spec_.path.empty() ? "." : spec_.path).parent_path();
  // Detectors of two families are each fed in their own way.
  const bool other_family = !main.decode.empty() && !head().is_fed_like(head_name(main.decode));
  const bool differs = main.preprocess.empty() || other_family ||
                       (described_ != main.described && !same_folder) ||
                       !graph_.metadata(kPreprocessKey).empty();
  const std::string customary = within_range(head().usual_preprocess, input());
  const Stated<std::string> chosen =
      !given.empty()                              ? Stated<std::string>{given, "--preprocess"}
      : !described_.empty() && differs            ? own
      : !main.preprocess.empty() && !other_family ? Stated<std::string>{main.preprocess, kMainModel}
      : customary.empty()
          ? Stated<std::string>{usual_preprocess(input()), "the default"}
          : Stated<std::string>{customary, "what is usual for " + head().reading.name};
  set_preprocess(chosen.value);
  preprocess_from_ = chosen.from;
}

// Only now is it known how many classes there are, and so whether the files are this model's.
void Model::apply_description(Description& description, const std::string& given) {
  if (!head().open_classes) description.expect_classes(classes());
  choose_preprocess(description, given);
  if (given.empty()) cautions_ = description.cautions();
  class_names_ = head().class_names;
  insists_on_names_ = !graph_.metadata(kClassesKey).empty();
  reduces_labels_ = description.reduces_labels();
  for (const auto& names :
       {Stated<std::vector<std::string>>{labels_in_graph(graph_), "the model's graph"},
        description.class_names()}) {
    if (!names.value.empty() && (std::ssize(names.value) == classes() || head().open_classes))
      class_names_ = names;
    if (task().parts.mask && !head().open_classes && std::ssize(names.value) + 1 == classes()) {
      class_names_ = names;
      class_names_.value.insert(class_names_.value.begin(), "background");
    }
  }
}

// One trial run serves the signature, the cost, the taps and the rounding.
Trial Model::study_graph(const Taps& taps) {
  std::vector<LayerSite> sites = sites_to_tap(graph_, signature_, taps);
  const bool halves = mentions_float16(graph_);
  std::vector<std::string> wanted = head().tensors;
  if (halves) std::ranges::copy(activations(graph_), std::back_inserter(wanted));
  std::ranges::copy(tensors_for_cost(graph_), std::back_inserter(wanted));
  for (const LayerSite& site : sites) wanted.push_back(site.tensor);
  if (!head().logits.empty()) wanted.push_back(head().logits);
  Trial trial = try_out(input(), preprocess_, wanted);
  cost_ = measure_cost(graph_, trial);
  layers_ = measure_layers(graph_, std::move(sites), taps, trial);
  for (const auto& [name, tensor] : trial.tensors) {
    // A GPU computes in float16 by itself.
    if (tensor.type == ElementType::kFloat16 && spec_.exact_float16 && !spec_.device.cuda)
      settings_.halves.push_back(name);
  }
  return trial;
}

void Model::set_preprocess(const std::string& spec) {
  preprocess_ = parse_preprocess(spec);
  spec_.preprocess = preprocess_.spec;
  if (input().shape.channels == 1 && is_for_colour(preprocess_)) {
    throw InputError(
        "{}: takes grey images, and --preprocess {} is for colour; give one mean and std", name(),
        spec);
  }
  if (Turn(preprocess_.orientation).transposed && shape().height != shape().width)
    throw InputError("{}: takes {} images, and :{} is for square ones; leave it out", name(),
                     shape().text(), kOrientationWords[preprocess_.orientation]);
}

void Model::open_session(const Taps& taps) {
  const TappedGraph tapped = add_taps(graph_, signature_, layers_, taps, spec_.device);
  reads_ = tapped.reads;
  runtime_ = std::make_shared<Session>(tapped.graph, settings_);
}

uint64_t Model::hash() const { return has_graph() ? file_.graph.hash() : hash_model(spec_); }

void Model::require_graph(std::string_view lack) const {
  if (has_graph()) return;
  const bool compact = runtime_of(spec_).name == kOnnxRuntime;
  throw InputError(
      "{}: {}, since nnfuzz cannot see inside {}; give the .onnx file on ONNX Runtime, or use "
      "--guide margin, `sweep` or `check`",
      name(), lack, compact ? "an .ort file" : "a model on " + file_.runtime->describe().name);
}

RuntimeRecord Model::runtime_record() const {
  RuntimeRecord record = runtime_->describe();
  record.model = name();
  if (!has_graph()) return record;
  const bool quantized = is_quantized(graph_);
  const bool halves = mentions_float16(graph_);
  record.precision = quantized ? spec_.exact_int8 ? "int8, exact" : "int8, native"
                     : halves  ? ""
                               : "float32";
  if (halves)
    record.precision += fmt::format("{}float16, {}", quantized ? "; " : "",
                                    settings_.halves.empty() ? "native" : "exact");
  if (spec_.device.tf32) record.precision += "; TF32";
  return record;
}

std::vector<std::string> Model::cautions() const {
  std::vector<std::string> all = runtime_->cautions();
  all.insert(all.end(), cautions_.begin(), cautions_.end());
  all.insert(all.end(), head().cautions.begin(), head().cautions.end());
  const bool halves =
      runtime_of(spec_).name == kOnnxRuntime && !spec_.device.cuda && mentions_float16(graph_);
  if (halves && settings_.halves.empty() && (!has_graph() || !spec_.exact_float16)) {
    all.emplace_back(
        "ONNX Runtime's CPU provider computes most of its float16 in float32, which hides "
        "overflows; give the .onnx file, with --float16 exact");
  }
  if (has_graph() && !spec_.device.cuda && !spec_.exact_int8 &&
      int8_saturates(graph_, spec_.onnxruntime)) {
    all.emplace_back(
        "this CPU has no VNNI, so ONNX Runtime's int8 kernels can saturate on its weights, and err "
        "where other processors would not; give --int8 exact, or quantize with reduce_range=True");
  }
  const auto branches = std::ranges::find_if(
      graph_.nodes(), [](const Node& node) { return is_op(node, {"If", "Loop", "Scan"}); });
  if (has_graph() && branches != graph_.nodes().end()) {
    all.push_back(
        fmt::format("any layers inside its {} node are not read, so they have no neurons or "
                    "blame{}; export it without control flow",
                    branches->op, halves ? ", and are not rounded to float16" : ""));
  }
  for (std::string& text : all) text = fmt::format("{}: {}", name(), text);
  return all;
}

void Model::warn(Console& console) const {
  for (const std::string& text : cautions()) console.warn(text);
}

Model Model::unmodified() const {
  Model plain = *this;
  plain.layers_.clear();
  if (reads_.logits >= 0 || reads_.neurons >= 0) plain.open_session({});
  return plain;
}

Model Model::with_logits() const {
  Model tapped = *this;
  tapped.layers_.clear();
  if (!signature_.logits.name.empty()) tapped.open_session({.logits = true});
  return tapped;
}

Model Model::with_preprocess(const std::string& spec) const {
  Model other = *this;
  other.set_preprocess(spec);
  return other;
}

Model Model::outlined_with(std::shared_ptr<const Head> rival) const {
  Model other = *this;
  other.head_ = std::move(rival);
  other.runtime_ = nullptr;
  Description description(graph_, spec_.path);
  other.apply_description(description, preprocess_from_ == "--preprocess" ? spec_.preprocess : "");
  return other;
}

Model Model::read_because(std::string reason, const std::string& doubt, bool hurried) const {
  Model explained = *this;
  explained.reading_is_hurried_ = hurried;
  if (!doubt.empty()) explained.cautions_.push_back(doubt);
  explained.reading_reason_ = std::move(reason);
  return explained;
}

Model Model::with_class_names(std::vector<std::string> names, const std::string& file) const {
  Model named = *this;
  named.class_names_ = {std::move(names), file};
  named.insists_on_names_ = true;
  return named;
}

Model Model::in_classes(std::vector<int32_t> map, int count) const {
  const bool open = head().open_classes || (!task().parts.label && count == kOpenClasses);
  const bool same =
      (open || count == classes()) && std::ranges::equal(map, std::views::iota(0, classes()));
  Model mapped = *this;
  mapped.spec_.class_map = same ? std::vector<int32_t>() : std::move(map);
  mapped.spec_.run_classes = same ? 0 : count;
  return mapped;
}

Model Model::at_threshold(float threshold) const {
  Model moved = *this;
  moved.run_threshold_ = threshold;
  return moved;
}

Model Model::giving(const std::vector<std::string>& outputs) const {
  Model wider = *this;
  Taps taps;
  std::ranges::copy_if(outputs, std::back_inserter(taps.outputs), [&](const std::string& name) {
    return std::ranges::count(head().tensors, name) == 0;
  });
  if (taps.outputs.empty()) return wider;
  if (has_graph()) {
    wider.layers_.clear();
    wider.open_session(taps);
  } else {
    std::ranges::copy(taps.outputs, std::back_inserter(wider.reads_.tensors));
  }
  return wider;
}

Model Model::reading_passed_over() const {
  std::vector<std::string> outputs;
  for (const PassedOver& one : passed_over_) {
    if (one.numeric && !one.columns) outputs.push_back(one.output);
  }
  Model reading = giving(outputs);
  reading.reads_passed_over_ = !passed_over_.empty();
  return reading;
}

std::vector<int> Model::layer_sizes() const {
  const auto sizes = layers_ | std::views::transform(&Layer::neurons);
  return {sizes.begin(), sizes.end()};
}

std::vector<std::string> Model::layer_names() const {
  const auto names = layers_ | std::views::transform([](auto& layer) { return layer.site.name; });
  return {names.begin(), names.end()};
}

int Model::neurons() const {
  int total = 0;
  for (const Layer& layer : layers_) total += layer.neurons;
  return total;
}

size_t Model::good_batch() const {
  // A cheap model of large images gains nothing from a batch that outgrows the cache.
  constexpr size_t kMostBytes = size_t{2} << 20;
  const size_t batch =
      spec_.device.cuda ? budgets().cuda_batch
                        : std::clamp<size_t>(kMostBytes / shape().size(), 1, budgets().cpu_batch);
  const size_t forced = signature_.forced_batch;
  return forced > 1 ? forced * std::max<size_t>(batch / forced, 1) : batch;
}

}  // namespace nnfuzz
