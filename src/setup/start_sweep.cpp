#include "setup/start_sweep.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "campaign/sweep_images.h"
#include "data/order.h"
#include "graph/quantize.h"
#include "model/data_options.h"
#include "setup/data_survey.h"
#include "setup/line_up.h"

namespace nnfuzz {
namespace {

constexpr uint64_t kOrderBranch = 0x4f72646572;

WeightRelation relation_of(const Model& a, const Model& b) {
  const auto way = [](const Model& model) {
    const ModelSpec& spec = model.spec();
    return std::tuple(spec.preprocess, model.head().tensors, model.input().layout(),
                      model.shape().text(), spec.device.text(), spec.device.tf32, spec.optimization,
                      spec.exact_int8, spec.exact_float16, runtime_of(spec).name,
                      runtime_of(spec).option, spec.class_map, spec.decode, spec.score_threshold,
                      spec.iou_threshold);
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

// Of all the shards together.
std::vector<uint32_t> order_of(const DataReader& reader, size_t limit, const JobRequest& request) {
  std::vector<int32_t> labels(reader.labels().begin(), reader.labels().end());
  labels.resize(reader.info().rows, kNoLabel);
  std::vector<uint32_t> rows =
      stratified_order(labels, split_key(request.random_seed, kOrderBranch));
  if (limit > 0 && limit < rows.size()) rows.resize(limit);
  return rows;
}

// For each look at all the data, which a small budget must not wait for.
double seconds_to_survey(const Budget& budget) {
  constexpr double kShareOfTime = 0.05;
  return budget.seconds ? kShareOfTime * *budget.seconds : INFINITY;
}

// A shard's is of all the images, so that merge can compare it. Any other run's is of as many as it
// can reach, and of more while that is quick.
Fingerprint fingerprint_for(const fs::path& path, const DataReader& reader,
                            std::vector<uint32_t> rows, const JobRequest& request,
                            WorkerPool& pool) {
  constexpr double kQuick = 1;
  const Budget& budget = request.budget;
  if (request.shards > 1) {
    rows = spread_rows(reader.info().rows, reader.info().rows, {});
    return take_fingerprint(path, reader, rows, rows.size(), 0, pool);
  }
  if (budget.seconds)
    return take_fingerprint(path, reader, rows, 1, seconds_to_survey(budget), pool);
  return take_fingerprint(path, reader, rows, budget.runs.value_or(rows.size()), kQuick, pool);
}

// The main model's first, in their order.
std::vector<UnjudgedOutput> unjudged_outputs(const Model& main, const Model& baseline) {
  std::vector<UnjudgedOutput> all;
  for (const PassedOver& one : main.passed_over()) all.push_back({one.output, one.text()});
  const auto places = counterparts(main.passed_over(), baseline.passed_over());
  for (size_t i = 0; i < baseline.passed_over().size(); ++i) {
    const PassedOver& one = baseline.passed_over()[i];
    if (std::ranges::count(places, std::optional(i)) == 0)
      all.push_back({one.output, one.text(), true});
  }
  return all;
}

void prepare_check(RunPlan& plan, const RunModels& models, const DataReader& reader,
                   std::span<const uint32_t> rows, WorkerPool& pool) {
  Job& job = plan.job;
  // To name the task of a detector that has masks or key points too is to ask for its boxes alone.
  const bool boxes_alone = models.main.task().parts.boxes && models.main.spec().task_given;
  plan.settings.sweep.weights = relation_of(models.main, models.others[0]);
  job.unjudged_outputs = unjudged_outputs(models.main, models.others[0]);
  for (const std::string& name : job.request.gates.ignored_outputs) {
    if (std::ranges::count(job.unjudged_outputs, name, &UnjudgedOutput::output) > 0) continue;
    throw InputError(
        "--ignore-output {}: names no output that the check passes over; the outputs of {} are {}",
        name, models.main.name(), describe_ports(models.main.graph().outputs()));
  }
  for (const UnjudgedOutput& one : job.unjudged_outputs) {
    if (boxes_alone) job.request.gates.ignored_outputs.push_back(one.output);
  }
  job.unknown_classes = reader.info().unknown_classes;
  job.classes = count_classes(reader, rows, plan.settings.classes,
                              seconds_to_survey(job.request.budget), pool);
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
  uint64_t hash = hash_text(settings.data.hash);
  for (const int32_t label : reader.labels()) hash = split_key(hash, label);
  settings.seeds_hash = to_hex(hash);
  settings.class_names = reader.info().class_names;
  settings.labelled = reader.info().labelled;
  const bool check = settings.kind->failure == Failure::kRegression;
  check_class_scores(models, source, settings.labelled, console);
  if (!settings.labelled) {
    console.warn(
        fmt::format("{} has no labels, so this measures agreement with {} answer for the clean "
                    "image, not accuracy",
                    source.path.string(), check ? "the baseline's" : "each model's own"));
  }
  const JobRequest& request = plan.job.request;
  const std::vector<uint32_t> rows = order_of(reader, source.limit.value_or(0), request);
  std::vector<SweptRow> order;
  for (size_t i = request.shard - 1; i < rows.size(); i += request.shards)
    order.push_back({rows[i], settings.labelled ? reader.labels()[rows[i]] : kNoLabel});
  if (order.empty()) {
    throw InputError("{}: has too few images for shard {}/{}; use fewer shards",
                     source.path.string(), plan.job.request.shard, plan.job.request.shards);
  }
  plan.job.images = rows.size();
  plan.job.fingerprint = fingerprint_for(source.path, reader, rows, request, pool);
  if (check) prepare_check(plan, models, reader, rows, pool);
  return RunStore::create(plan.folder, settings, [&](RunStore& store) {
    store.put(stored::kOrder, encode_order(order));
    store.put_jobs({plan.job});
  });
}

std::unique_ptr<DataReader> reopen_data(const RunStore& store, const RunModels& models, Job& job,
                                        WorkerPool& pool, Console& console) {
  const RunSettings& settings = store.settings();
  const auto place_of = [&](const FileRecord& record) -> fs::path {
    const fs::path moved = store.folder().path() / record.relative;
    return !record.given.empty() && !fs::exists(split_part(record.absolute).first) &&
                   fs::exists(split_part(moved).first)
               ? moved
               : fs::path(record.absolute);
  };
  const fs::path path = place_of(settings.data);
  // The run has its own list of class labels.
  DataOptions options{.shape = settings.shape, .framing = settings.main_view().framing};
  if (const Model& first = *models.compared().at(settings.sweep.labels_follow);
      !first.task().parts.label) {
    options.parts = first.task().parts;
    options = with_classes_of(first, options);
    options.label_offset = settings.sweep.label_offset;
    const auto added =
        settings.class_names.end() -
        std::clamp<int>(settings.classes - first.classes(), 0, std::ssize(settings.class_names));
    if (settings.sweep.named_by_user) options.class_names = {settings.class_names.begin(), added};
    options.added_classes = {added, settings.class_names.end()};
    options.names_are_hints = !settings.sweep.named_by_user;
    options.masks = place_of(settings.sweep.masks);
  }
  options.images = place_of(settings.sweep.images);
  if (settings.whole_photos()) read_whole_photos(models, settings.shape, true, options);
  auto reader = open_data(path, options, pool, console);

  std::vector<uint32_t> rows = spread_rows(reader->info().rows, reader->info().rows, {});
  if (job.request.shards == 1) {
    rows.clear();
    for (const SweptRow& image : stored_order(store)) rows.push_back(image.row);
  }
  const auto taken = std::span(rows).first(std::min<size_t>(job.fingerprint.images, rows.size()));
  if (identity_of(path, *reader) != settings.data.hash ||
      (!taken.empty() &&
       take_fingerprint(path, *reader, taken, taken.size(), 0, pool) != job.fingerprint)) {
    throw InputError(
        "{}: has changed since run {} was made; put the old images back, or start a new run",
        path.string(), store.folder().path().string());
  }
  if (taken.size() < rows.size() && job.request.shards == 1) {
    job.fingerprint =
        std::max(job.fingerprint, fingerprint_for(path, *reader, rows, job.request, pool),
                 [](const auto& a, const auto& b) { return a.images < b.images; });
  }
  return reader;
}

}  // namespace nnfuzz
