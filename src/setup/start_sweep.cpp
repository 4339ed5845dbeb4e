#include "setup/start_sweep.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "campaign/sweep_images.h"
#include "data/image_list.h"
#include "data/order.h"
#include "graph/quantize.h"
#include "setup/data_survey.h"
#include "setup/given_labels.h"

namespace nnfuzz {
namespace {

constexpr uint64_t kOrderBranch = 0x4f72646572;

WeightRelation relation_of(const Model& a, const Model& b) {
  const auto way = [](const Model& model) {
    const ModelSpec& spec = model.spec();
    return std::tuple(
        spec.preprocess, model.head().tensors, model.input().layout(), model.shape().text(),
        spec.device.text(), spec.device.tf32, spec.optimization, spec.exact_int8,
        spec.exact_float16, runtime_of(spec).name, runtime_of(spec).option, spec.class_map,
        spec.decode, spec.score_threshold, spec.iou_threshold,
        runtime_of(spec).name == kOnnxRuntime ? runtime_build(spec.onnxruntime).file : "");
  };
  if (way(a) != way(b) || a.graph().nodes().size() != b.graph().nodes().size())
    return WeightRelation::kNone;
  // A Python function need not run the file that it is given.
  if (runtime_of(a.spec()).name == kPython) return WeightRelation::kNone;
  if (a.hash() == b.hash()) return WeightRelation::kIdentical;
  return a.has_graph() && b.has_graph() && differ_only_by_rounding(a.graph(), b.graph())
             ? WeightRelation::kRounded
             : WeightRelation::kNone;
}

// By row; kNoLabel where neither the data nor the user gives one.
std::vector<int32_t> all_labels(const DataReader& reader,
                                const std::map<uint32_t, int32_t>& given) {
  std::vector<int32_t> labels(reader.labels().begin(), reader.labels().end());
  labels.resize(reader.info().rows, kNoLabel);
  for (const auto [row, label] : given) labels[row] = label;
  return labels;
}

// Of all the shards together. The user's own labels have no part in it, since they are no fair
// sample.
std::vector<uint32_t> order_of(const DataReader& reader, const SeedSource& source,
                               const std::map<uint32_t, int32_t>& given,
                               const JobRequest& request) {
  std::vector<uint32_t> rows =
      stratified_order(all_labels(reader, {}), split_key(request.random_seed, kOrderBranch));
  if (!source.skipped.empty()) {
    std::set<uint32_t> skipped;
    for (const ListedImage& image : read_image_list(source.skipped, reader, false))
      skipped.insert(image.row);
    std::erase_if(rows, [&](uint32_t row) { return skipped.contains(row); });
    if (rows.empty())
      throw InputError("{}: lists every image of {}; leave some to be run", source.skipped,
                       source.path.string());
  }
  if (!source.labels.empty() && !source.options.parts.label) {
    std::erase_if(rows, [&](uint32_t row) { return !given.contains(row); });
    if (rows.empty())
      throw InputError(
          "{}: marks no image as labelled; write `done` in the label column of each that is",
          source.labels[0]);
  }
  if (source.limit > 0U && source.limit < rows.size()) rows.resize(source.limit.value_or(0));
  return rows;
}

// One for each of pair_outputs().
std::vector<UnjudgedOutput> unjudged_outputs(const Model& main, const Model& baseline) {
  std::vector<UnjudgedOutput> all;
  for (const auto [ours, theirs] : pair_outputs(main.passed_over(), baseline.passed_over())) {
    const PassedOver& one =
        ours ? main.passed_over()[*ours] : baseline.passed_over().at(theirs.value_or(0));
    all.push_back({one.output, one.text(), !ours && !one.restates});
  }
  return all;
}

void prepare_check(RunPlan& plan, const RunModels& models, const DataReader& reader,
                   std::span<const uint32_t> rows, WorkerPool& pool, Console& console) {
  Job& job = plan.job;
  // To name the task of a detector that has masks or key points too is to ask for its boxes alone.
  const bool boxes_alone = models.main.task().parts.boxes && !models.main.task().parts.figures() &&
                           models.main.spec().task_given;
  plan.settings.sweep.weights = relation_of(models.main, models.others[0]);
  job.unjudged_outputs = unjudged_outputs(models.main, models.others[0]);
  for (const std::string& name : job.request.gates.ignored_outputs) {
    if (std::ranges::count(job.unjudged_outputs, name, &UnjudgedOutput::output) > 0) continue;
    throw InputError(
        "--ignore-output {}: names no output that the check passes over; the outputs of {} are {}",
        name, models.main.name(), describe_ports(models.main.graph().outputs()));
  }
  for (const UnjudgedOutput& one : job.unjudged_outputs) {
    // A transformer gives both its tokens and what it pools from them, beside any embedding.
    const bool is_source = models.main.task().parts.values &&
                           (one.output == "last_hidden_state" || one.output == "pooler_output");
    if (boxes_alone || is_source) job.request.gates.ignored_outputs.push_back(one.output);
  }
  const Model& baseline = models.others[0];
  job.guessed_order = baseline.task().parts.label && baseline.class_names().from.empty();
  const Model& main = models.main;
  // A quantized copy, or a model of the same build, is all but sure to be fed in the same way.
  job.guessed_preprocess = baseline.inherits_preprocess() && !baseline.is_recorded() &&
                           main.cost().low_precision == baseline.cost().low_precision &&
                           baseline.graph().nodes().size() != main.graph().nodes().size();
  if (main.signature().batch_dependent && !baseline.signature().batch_dependent &&
      !main.cost().low_precision) {
    console.warn(job.cautions.emplace_back(fmt::format(
        "{}: its result for an image depends on the rest of the batch, unlike the baseline's; the "
        "verdict holds only for one image at a time",
        main.name())));
  }
  job.unknown_classes = reader.info().unknown_classes;
  if (plan.settings.classless) return;
  const auto classes = count_classes(reader, rows, plan.settings.classes,
                                     seconds_to_survey(job.request.budget), pool);
  job.classes = classes.value_or(plan.settings.classes);
  job.classes_counted = classes.has_value();
}

}  // namespace

RunStore start_sweep(RunPlan plan, const RunModels& models, const SeedSource& source,
                     const DataReader& reader, WorkerPool& pool, Console& console) {
  RunSettings& settings = plan.settings;
  record_models(plan, models, console);
  settings.mutation.constraint = kNoConstraint;
  settings.data = plan.folder.record(source.path, identity_of(source.path, reader));
  const DataOptions& options = source.options;
  if (!options.images.empty()) settings.sweep.images = plan.folder.record(options.images, "");
  if (!options.masks.empty()) settings.sweep.masks = plan.folder.record(options.masks, "");
  settings.sweep.label_offset = options.label_offset;
  settings.sweep.named_by_user = !options.names_are_hints;
  if (settings.classless && (!source.labels.empty() || settings.sweep.every_image)) {
    throw InputError(
        "--to-label and --labels: are not for {}, which is judged without labels; leave them out",
        models.main.task().words.model);
  }
  const std::map<uint32_t, int32_t> given =
      read_given_labels(source.labels, reader, options, settings.classes, console);
  const std::vector<int32_t> labels = all_labels(reader, given);
  uint64_t hash = hash_text(settings.data.hash);
  for (const int32_t label : reader.labels()) hash = split_key(hash, label);
  for (const auto [row, label] : given) hash = split_key(hash, row, label);
  if (!source.skipped.empty()) hash = split_key(hash, hash_file(source.skipped));
  settings.seeds_hash = to_hex(hash);
  settings.class_names = reader.info().class_names;
  settings.labelled = reader.info().labelled;
  settings.sweep.few_labels = !given.empty() && !(options.parts.label && settings.labelled);
  if (settings.sweep.every_image && !given.empty() && !options.parts.label) {
    throw InputError(
        "--to-label: would list nothing, since --labels runs only the labelled images of such a "
        "model; go on with the first list");
  }
  settings.sweep.every_image |= settings.sweep.few_labels;
  const bool check = settings.kind->failure == Failure::kRegression;
  check_class_scores(models, source, settings.has_any_labels(), console);
  if (!settings.has_any_labels() && !settings.classless) {
    console.warn(
        fmt::format("{} has no labels, so this measures agreement with {} answer for the clean "
                    "image, not accuracy",
                    source.path.string(), check ? "the baseline's" : "each model's own"));
  }
  const JobRequest& request = plan.job.request;
  const std::vector<uint32_t> rows = order_of(reader, source, given, request);
  std::vector<SweptRow> order;
  for (size_t i = request.shard - 1; i < rows.size(); i += request.shards)
    order.push_back({rows[i], labels[rows[i]]});
  if (order.empty()) {
    throw InputError("{}: has too few images for shard {}/{}; use fewer shards",
                     source.path.string(), plan.job.request.shard, plan.job.request.shards);
  }
  plan.job.images = rows.size();
  plan.job.advised = false;
  plan.job.fingerprint = fingerprint_for(source.path, reader, rows, request, pool);
  if (check) prepare_check(plan, models, reader, rows, pool, console);
  return RunStore::create(plan.folder, settings, [&](RunStore& store) {
    store.put(stored::kOrder, encode_order(order));
    store.put_jobs({plan.job});
  });
}

}  // namespace nnfuzz
