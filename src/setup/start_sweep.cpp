#include "setup/start_sweep.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "campaign/sweep_images.h"
#include "data/order.h"
#include "graph/quantize.h"
#include "model/data_options.h"

namespace nnfuzz {
namespace {

constexpr uint64_t kOrderBranch = 0x4f72646572;

// Of what can be known without reading every image of a folder.
std::string identity_of(const fs::path& path, const DataReader& reader) {
  const auto [whole, part] = split_part(path);
  uint64_t hash = fs::is_regular_file(whole) ? hash_file(whole) : 0;
  if (!part.empty()) hash = split_key(hash, hash_text(part));
  for (uint32_t row = 0; row < reader.info().rows; ++row) {
    const std::string* file = reader.file(row);
    hash = split_key(hash, file != nullptr ? hash_text(*file) : 0);
  }
  return to_hex(hash ^ reader.info().annotations_hash);
}

WeightRelation relation_of(const Model& a, const Model& b) {
  const auto way = [](const Model& model) {
    const ModelSpec& spec = model.spec();
    return std::tuple(spec.preprocess, model.head().tensors, model.input().layout(),
                      model.shape().text(), spec.device.text(), spec.device.tf32, spec.optimization,
                      spec.exact_int8, spec.exact_float16, runtime_of(spec).name,
                      runtime_of(spec).option);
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

std::vector<SweptRow> order_of(const DataReader& reader, size_t limit, const JobRequest& request) {
  std::vector<int32_t> labels(reader.labels().begin(), reader.labels().end());
  labels.resize(reader.info().rows, kNoLabel);
  std::vector<uint32_t> rows =
      stratified_order(labels, split_key(request.random_seed, kOrderBranch));
  if (limit > 0 && limit < rows.size()) rows.resize(limit);
  std::vector<SweptRow> order;
  for (size_t i = request.shard - 1; i < rows.size(); i += request.shards)
    order.push_back({rows[i], labels[rows[i]]});
  return order;
}

}  // namespace

Shape swept_shape(const RunModels& models) {
  Shape shape = models.main.shape();
  for (const Model& other : models.others) {
    if (other.shape().size() > shape.size()) shape = other.shape();
  }
  return shape;
}

RunStore start_sweep(RunPlan plan, const RunModels& models, const SeedSource& source,
                     const DataReader& reader, Console& console) {
  RunSettings& settings = plan.settings;
  record_models(plan, models, console);
  settings.shape = reader.info().shape;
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
  if (check) settings.sweep.weights = relation_of(models.main, models.others[0]);
  if (!settings.labelled) {
    console.warn(
        fmt::format("{} has no labels, so this measures agreement with {} answer for the clean "
                    "image, not accuracy",
                    source.path.string(), check ? "the baseline's" : "each model's own"));
  }
  for (const Model& other : models.others) {
    if (other.preprocess().framing == models.main.preprocess().framing) continue;
    console.warn(
        fmt::format("{} is meant to frame photos otherwise than {}, but both get the same images",
                    other.name(), models.main.name()));
  }
  const std::vector<SweptRow> order = order_of(reader, source.limit.value_or(0), plan.job.request);
  if (order.empty()) {
    throw InputError("{}: has too few images for shard {}/{}; use fewer shards",
                     source.path.string(), plan.job.request.shard, plan.job.request.shards);
  }
  std::set<int32_t> classes;
  for (const SweptRow& image : order) classes.insert(image.label);
  plan.job.classes = classes.size();
  return RunStore::create(plan.folder, settings, [&](RunStore& store) {
    store.put(stored::kOrder, encode_order(order));
    store.put_jobs({plan.job});
  });
}

std::unique_ptr<DataReader> reopen_data(const RunStore& store, const Model& model, WorkerPool& pool,
                                        Console& console) {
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
  DataOptions options{.shape = settings.shape,
                      .framing = parse_preprocess(settings.model.spec.preprocess).framing};
  if (!model.task().parts.label) {
    options = data_options_for(model);
    options.shape = settings.shape;
    options.label_offset = settings.sweep.label_offset;
    if (settings.sweep.named_by_user) options.class_names = settings.class_names;
    options.names_are_hints = !settings.sweep.named_by_user;
    options.masks = place_of(settings.sweep.masks);
  }
  options.images = place_of(settings.sweep.images);
  auto reader = open_data(path, options, pool, console);
  if (identity_of(path, *reader) != settings.data.hash) {
    throw InputError(
        "{}: has changed since run {} was made; put the old images back, or start a new run",
        path.string(), store.folder().path().string());
  }
  return reader;
}

}  // namespace nnfuzz
