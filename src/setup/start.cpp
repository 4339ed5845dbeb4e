#include "setup/start.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "campaign/pace.h"
#include "setup/measure.h"
#include "setup/range_check.h"
#include "setup/seed_checks.h"
#include "setup/survey.h"

namespace nnfuzz {
namespace {

void record_data(RunPlan& plan, const fs::path& path, const Dataset& data) {
  const Samples& samples = data.samples;
  uint64_t hash = hash_bytes(samples.images.pixels);
  for (size_t i = 0; i < samples.size(); ++i)
    hash = split_key(hash, samples.rows[i], samples.labels[i]);
  plan.settings.seeds_hash = to_hex(hash);
  plan.settings.data =
      plan.folder.record(path, fs::is_regular_file(path) ? to_hex(hash_file(path)) : "");
  plan.settings.class_names = data.info.class_names;
  plan.settings.labelled = data.info.labelled;
  plan.job.skipped_images = data.info.skipped;
}

Profile obtain_profile(RunPlan& plan, const Model& model, const ProfileSource& source,
                       const DataOptions& options, ImageSpan seeds, WorkerPool& pool,
                       Console& console) {
  Profile profile;
  if (!needs_profile(plan.settings.criteria)) return profile;
  if (source.profile) {
    profile = *source.profile;
    plan.job.profile_source = source.profile_name;
  } else if (!source.train.empty()) {
    const auto reader = open_data(source.train, options, pool, console);
    profile = profile_model(model, blocks_of(*reader, console, "Profiling"), pool);
    plan.job.profile_source = source.train.string();
    console.note(fmt::format("Profiled {} on {}", counted(model.neurons(), "neuron"),
                             counted(profile.images, "training image")));
  } else {
    console.note(
        "With no --profile or --train, neuron ranges are profiled on the seeds; KMNC, NBC and SNAC "
        "will read higher than against the training set");
    profile = profile_model(model, blocks_of(seeds, console, "Profiling"), pool);
    plan.job.profile_source = "the seeds";
  }
  plan.settings.profile_hash = to_hex(profile.hash());
  return profile;
}

RunStore create_run(const RunPlan& plan, const Profile& profile, const CoverageMap& covered,
                    const std::function<void(RunStore&)>& add_rows) {
  return RunStore::create(plan.folder, plan.settings, [&](RunStore& store) {
    if (!profile.layers.empty()) store.put(stored::kProfile, serialize_profile(profile));
    store.put(stored::kInitialCoverage, covered.bytes());
    store.put(stored::kCoverage, covered.bytes());
    store.put_jobs({plan.job});
    add_rows(store);
  });
}

}  // namespace

void record_models(RunPlan& plan, const RunModels& models, Console& console) {
  const auto record = [&](const Model& model) {
    plan.job.runtimes.push_back(model.runtime_record());
    for (const std::string& caution : model.cautions()) {
      if (std::ranges::count(plan.job.cautions, caution) == 0)
        console.warn(plan.job.cautions.emplace_back(caution));
    }
    // Where it makes no difference, as format 1 had it, so that runs of both can be merged.
    ModelSpec spec = model.spec();
    spec.exact_float16 = !model.session_settings().halves.empty();
    return ModelRecord{plan.folder.record(model.spec().path, to_hex(model.hash())), spec};
  };
  RunSettings& settings = plan.settings;
  settings.model = record(models.main);
  for (const Model& other : models.others) settings.against.push_back(record(other));
  if (models.referee) settings.referee = record(*models.referee);
  settings.shape = models.main.shape();
  settings.classes = models.main.classes();
  settings.layers = models.main.layer_names();
  settings.layer_sizes = models.main.layer_sizes();
  set_pace(models.main, settings);
  plan.job.version = NNFUZZ_VERSION;
  const RuntimeRecord& own = plan.job.runtimes[0];
  plan.job.runtime =
      fmt::format("{} {}", own.name == kOnnxRuntime ? "ONNX Runtime" : own.name, own.version);
  plan.job.cpu = cpu_features();
}

RunStore start_mutation_run(RunPlan plan, const RunModels& models, const SeedSource& seeds,
                            const ProfileSource& profile, std::optional<uint64_t> sample,
                            WorkerPool& pool, Console& console) {
  const RunSettings& settings = plan.settings;
  record_models(plan, models, console);
  const FeatureSpace space = feature_space(settings);
  const Dataset data = load_data(seeds.path, seeds.options, pool, console, seeds.limit);
  record_data(plan, seeds.path, data);
  if (!settings.labelled && models.others.empty()) {
    console.warn(seeds.path.string() +
                 " has no labels, so the model's own answers stand in for them");
  }
  check_ranges(settings.mutation, data.samples.images.span(), console);
  Screening screening = screen_seeds(models, data.samples, plan.job, pool, console);
  check_accuracy(models.plain, seeds, screening.seeds, plan, pool, console);
  std::vector<int32_t> answers;
  answers.reserve(screening.seeds.size());
  for (const Seed& seed : screening.seeds) answers.push_back(seed.opinions.main().label);
  check_answers(models.plain, seeds, data.samples.images.span(), answers, plan, pool, console);
  check_others(models, seeds, screening.seeds, settings.labelled, pool, console);
  // Of all shards' seeds, so that their coverage can be merged.
  const Profile ranges = obtain_profile(plan, models.main, profile, seeds.options,
                                        data.samples.images.span(), pool, console);
  const std::vector<Observation> observations =
      sample_unguided(models, settings, data.samples, screening.seeds,
                      sample.value_or(sample_size(models.main, settings, plan.job)),
                      plan.job.random_seed, pool, console);

  Images used{settings.shape, {}};
  std::vector<CorpusEntry> corpus;
  for (Seed& seed : screening.seeds) {
    if (!seed.used) {
      seed.pixels = {};
      continue;
    }
    used.add(seed.pixels);
    corpus.push_back({{hash_bytes(seed.pixels), seed.row}, true});
  }
  const CoverageMap covered =
      settings.criteria.empty()
          ? CoverageMap()
          : measure_coverage(models.main, Criteria(space, ranges),
                             blocks_of(used.span(), console, "Measuring the seeds' coverage"),
                             pool);
  return create_run(plan, ranges, covered, [&](RunStore& store) {
    store.add(screening.seeds);
    store.add(screening.findings);
    store.add(corpus);
    store.add(observations);
  });
}

RunStore start_generated_run(RunPlan plan, const RunModels& models, const ProfileSource& profile,
                             WorkerPool& pool, Console& console) {
  record_models(plan, models, console);
  if (needs_profile(plan.settings.criteria) && profile.train.empty()) {
    throw InputError("--track: kmnc, nbc and snac need neuron ranges; give --train");
  }
  const DataOptions options{.shape = models.main.shape(),
                            .framing = models.main.preprocess().framing};
  const Profile ranges = obtain_profile(plan, models.main, profile, options, {}, pool, console);
  return create_run(plan, ranges, CoverageMap(feature_space(plan.settings).size()),
                    [](RunStore&) {});
}

std::string cpu_features() {
  std::string features = "x86-64";
  if (__builtin_cpu_supports("avx2")) features += " avx2";
  if (__builtin_cpu_supports("avxvnni")) features += " avxvnni";
  if (__builtin_cpu_supports("avx512f")) features += " avx512f";
  if (__builtin_cpu_supports("avx512vnni")) features += " avx512vnni";
  return features;
}

}  // namespace nnfuzz
