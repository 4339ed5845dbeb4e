#include "oracle/run_models.h"

#include "base/error.h"
#include "base/hash.h"
#include "model/class_order.h"
#include "model/predictor.h"

namespace nnfuzz {
namespace {

Model load_recorded(const RunFolder& folder, const ModelRecord& record, const Taps& taps = {}) {
  ModelSpec spec = record.spec;
  if (!spec.onnxruntime_given) spec.onnxruntime.clear();
  spec.path = folder.locate(record.file).string();
  if (spec.path.empty()) {
    throw InputError("{}: the model of run {} is gone; put it back there", record.file.absolute,
                     folder.path().string());
  }

  if (to_hex(hash_model(spec)) != record.file.hash) {
    throw InputError(
        "{}: has changed since run {} was made; put the old file back, or test the new one with "
        "`nnfuzz replay --model`",
        spec.path, folder.path().string());
  }
  return Model(spec, taps);
}

}  // namespace

RunModels::RunModels(const RunKind& kind, Model tapped, std::vector<Model> against,
                     std::optional<Model> referee_model)
    : main(std::move(tapped)),
      plain(main.unmodified()),
      others(std::move(against)),
      referee(std::move(referee_model)),
      task(make_task(main.spec(), kind.failure)) {
  const auto bring_in = [&](Model& model) {
    if (model.spec().class_map.empty()) model = in_run_classes(model, {}, main.run_classes());
    model = model.at_threshold(main.spec().score_threshold);
  };
  for (const Model* model : compared()) {
    if (model->is_recorded() && !kind.swept) refuse_changed_images(*model);
  }
  std::ranges::for_each(others, bring_in);
  if (referee) bring_in(*referee);
  if (&kind != &kCheckRun) return;
  main = main.reading_passed_over();
  for (Model& other : others) other = other.reading_passed_over();
}

std::vector<const Model*> RunModels::compared() const {
  std::vector<const Model*> all{&main};
  for (const Model& other : others) all.push_back(&other);
  return all;
}

std::vector<std::string> RunModels::changed_versions(const Job& job) const {
  std::vector<const Model*> all = compared();
  if (referee) all.push_back(&*referee);
  std::vector<std::string> changes;
  for (size_t i = 0; i < std::min(all.size(), job.runtimes.size()); ++i) {
    const RuntimeRecord now = all[i]->runtime_record();
    const RuntimeRecord& then = job.runtimes[i];
    const std::string text =
        fmt::format("the run began on {} {} and goes on with {}, whose results may differ slightly",
                    now.name, then.version, now.version);
    if (now.name == then.name && now.version != then.version &&
        std::ranges::count(changes, text) == 0)
      changes.push_back(text);
  }
  return changes;
}

Taps taps_for(const SearchSettings& settings) {
  return {.logits = true,
          .neurons = !settings.criteria.empty(),
          .layers = settings.layers,
          .absolute = settings.absolute};
}

RunModels load_models(const RunFolder& folder, const RunSettings& settings, bool search) {
  ModelRecord record = settings.model;
  // Release 1 took a column input for a picture one pixel wide, and its runs keep that reading.
  if (std::min(settings.shape.height, settings.shape.width) == 1 && !settings.whole_photos()) {
    record.spec.height = settings.shape.height;
    record.spec.width = settings.shape.width;
  }
  Model main = load_recorded(folder, record, search ? taps_for(settings.search) : Taps{});
  std::vector<Model> others;
  others.reserve(settings.against.size());
  for (const ModelRecord& other : settings.against) others.push_back(load_recorded(folder, other));
  std::optional<Model> referee;
  if (search && settings.referee) referee = load_recorded(folder, *settings.referee);
  return {*settings.kind, std::move(main), std::move(others), std::move(referee)};
}

}  // namespace nnfuzz
