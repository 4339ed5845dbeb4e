#include "setup/start.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "campaign/rounds.h"
#include "coverage/layer_maxima.h"
#include "setup/measure.h"
#include "setup/seed_checks.h"
#include "setup/survey.h"
#include "setup/time_plan.h"

namespace nnfuzz {
namespace {

void record_data(RunPlan& plan, const fs::path& path, const Dataset& data) {
  const Samples& samples = data.samples;
  uint64_t hash = hash_bytes(samples.images.pixels);
  for (size_t i = 0; i < samples.size(); ++i)
    hash = split_key(hash, samples.rows[i], samples.labels[i]);
  plan.settings.seeds_hash = to_hex(hash ^ data.info.annotations_hash);
  plan.settings.data =
      plan.folder.record(path, fs::is_regular_file(path) ? to_hex(hash_file(path)) : "");
  plan.settings.class_names = data.info.class_names;
  plan.settings.labelled = data.info.labelled;
  plan.job.skipped_images = data.info.skipped;
}

Profile profile_training_set(RunPlan& plan, const Model& model, const fs::path& train,
                             const DataOptions& options, const TimePlan& time, WorkerPool& pool,
                             Console& console) {
  const auto reader = open_data(train, options, pool, console);
  const size_t rows = reader->info().rows;
  plan.job.profile_source = train.string();
  if (const size_t most = time.most_profiled().value_or(rows); most < rows) {
    Console silent = Console::silent();
    const Dataset part = load_data(train, options, pool, silent, most);
    plan.job.profile_source = fmt::format("{} of {}", counted(most, "image"), train.string());
    console.warn(
        fmt::format("{}: --time allows a profile of only {} of its {}, so the ranges are narrow; "
                    "make a whole one with `nnfuzz profile`, and give it as --profile",
                    train.string(), with_commas(most), counted(rows, "image")));
    return profile_model(model, blocks_of(part.samples.images.span(), console, "Profiling"), pool);
  }
  Profile profile = profile_model(model, blocks_of(*reader, console, "Profiling"), pool);
  console.note(fmt::format("Profiled {} on {}", counted(model.neurons(), "neuron"),
                           counted(profile.images, "training image")));
  return profile;
}

// Of all shards' seeds, so that their coverage can be merged.
Profile profile_seeds(RunPlan& plan, const Model& model, ImageSpan all, const Screening& screening,
                      WorkerPool& pool, Console& console) {
  console.note(
      "With no --profile or --train, neuron ranges are profiled on the seeds; KMNC, NBC and SNAC "
      "will read higher than against the training set");
  plan.job.profile_source = "the seeds";
  if (plan.job.request.shards > 1)
    return profile_model(model, blocks_of(all, console, "Profiling"), pool);
  Profiler profiler(model.neurons());
  for (size_t i = 0; i < screening.seeds.size(); ++i) profiler.add(screening.neurons(i));
  return finish_profile(model, profiler);
}

Dataset load_seeds(RunPlan& plan, const SeedSource& source, const TimePlan& time, WorkerPool& pool,
                   Console& console) {
  const size_t limit = source.limit.value_or(time.most_seeds().value_or(0));
  Dataset data = load_data(source.path, source.options, pool, console, limit);
  record_data(plan, source.path, data);
  if (!source.limit && limit > 0 && limit < data.info.rows) {
    plan.job.seeds_left_out = data.info.rows - limit;
    console.note(fmt::format("Took {} of {}, to fit the time; --max-seeds 0 takes all",
                             with_commas(limit), counted(data.info.rows, "image")));
  }
  return data;
}

// What the seeds in use cover, and how high they drive each layer.
std::pair<CoverageMap, Headroom> measure_seeds(const Criteria& criteria,
                                               const Screening& screening) {
  CoverageMap covered(criteria.space().size());
  LayerMaxima maxima(criteria, {});
  std::vector<Feature> features;
  std::vector<Approach> higher;
  for (size_t i = 0; i < screening.seeds.size(); ++i) {
    if (!screening.seeds[i].used) continue;
    features.clear();
    higher.clear();
    criteria.find_new(screening.neurons(i), covered, features);
    maxima.find_higher(screening.neurons(i), higher);
    for (const Feature feature : features) covered.add(feature);
    for (const Approach& high : higher) maxima.take(high, screening.seeds[i].row, {});
  }
  return {std::move(covered), maxima.headroom()};
}

RunStore create_run(RunPlan& plan, const Profile& profile, const CoverageMap& covered,
                    const std::function<void(RunStore&)>& add_rows) {
  if (!profile.layers.empty()) plan.settings.search.profile_hash = to_hex(profile.hash());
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
  const auto names_one = [](const Model* model) { return !model->spec().onnxruntime.empty(); };
  const bool versions_matter = std::ranges::any_of(models.compared(), names_one) ||
                               (models.referee && names_one(&*models.referee));
  const auto record = [&](const Model& model) {
    plan.job.runtimes.push_back(model.runtime_record());
    std::vector<std::string> cautions = model.cautions();
    // A check lists these among what it has not judged.
    for (const PassedOver& one : model.passed_over()) {
      if (!one.restates && !models.others.empty() && plan.settings.kind != &kCheckRun)
        cautions.push_back(fmt::format("{}: nnfuzz does not compare {}", model.name(), one.text()));
    }
    for (const std::string& caution : cautions) {
      if (std::ranges::count(plan.job.cautions, caution) == 0)
        console.warn(plan.job.cautions.emplace_back(caution));
    }
    // Where it makes no difference, as format 1 had it, so that runs of both can be merged.
    ModelSpec spec = model.spec();
    spec.exact_float16 = !model.session_settings().halves.empty();
    if (versions_matter && runtime_of(spec).name == kOnnxRuntime)
      spec.onnxruntime_version = plan.job.runtimes.back().version;
    return ModelRecord{plan.folder.record(model.spec().path, to_hex(model.hash())), spec};
  };
  RunSettings& settings = plan.settings;
  settings.model = record(models.main);
  for (const Model& other : models.others) settings.against.push_back(record(other));
  if (models.referee) settings.referee = record(*models.referee);
  if (settings.shape.size() == 0) settings.shape = models.main.shape();
  settings.classes = models.main.run_classes();
  settings.search.layers = models.main.layer_names();
  settings.search.layer_sizes = models.main.layer_sizes();
  set_pace(models.main, settings);
  plan.job.version = NNFUZZ_VERSION;
  const RuntimeRecord& own = plan.job.runtimes[0];
  plan.job.runtime =
      fmt::format("{} {}", own.name == kOnnxRuntime ? "ONNX Runtime" : own.name, own.version);
  plan.job.cpu = cpu_features();
}

void check_class_scores(const RunModels& models, const SeedSource& source, bool labelled,
                        Console& console) {
  const Model& model = models.main;
  if (labelled || !model.head().may_be_features || !source.options.class_names.empty()) return;
  const std::string text = fmt::format(
      "{}: gives {} numbers with no names, and {} has no labels, so they may be a feature vector "
      "(an embedding), which nnfuzz cannot judge; if they are class scores, give --task classify",
      model.name(), with_commas(model.classes()), source.path.string());
  if (!models.others.empty()) throw InputError("{}", text);
  console.warn(text);
}

RunStore start_mutation_run(RunPlan plan, const RunModels& models, const SeedSource& seeds,
                            const ProfileSource& profile, std::optional<uint64_t> sample,
                            WorkerPool& pool, Console& console) {
  const RunSettings& settings = plan.settings;
  record_models(plan, models, console);
  const FeatureSpace space = feature_space(settings.search);
  const TimePlan time(models, plan.job.request, plan.clock, pool);
  const Dataset data = load_seeds(plan, seeds, time, pool, console);
  check_class_scores(models, seeds, settings.labelled, console);
  const size_t usual_sample = sample_size(models.main, settings, plan.job.request);
  time.announce((data.samples.size() + 2 * sample.value_or(usual_sample)) / plan.job.request.shards,
                data.samples.size(), console);
  if (!settings.labelled && models.others.empty()) {
    console.warn(seeds.path.string() +
                 " has no labels, so the model's own answers stand in for them");
  }
  check_ranges(settings.mutation, data.samples.images.span(), console);
  Screening screening = screen_seeds(models, data.samples, plan.job.request, pool, console);
  check_seeds(models, seeds, data.samples.images.span(), screening.seeds, plan, pool, console);

  Profile ranges;
  if (needs_profile(settings.search.criteria) && profile.profile) {
    ranges = *profile.profile;
    plan.job.profile_source = profile.profile_name;
  } else if (needs_profile(settings.search.criteria)) {
    ranges = profile.train.empty() ? profile_seeds(plan, models.main, data.samples.images.span(),
                                                   screening, pool, console)
                                   : profile_training_set(plan, models.main, profile.train,
                                                          seeds.options, time, pool, console);
  }
  // Each of the sample is a whole recipe and a single transform.
  const std::vector<Observation> observations = sample_unguided(
      models, settings, data.samples, screening.seeds,
      sample.value_or(std::min(usual_sample, time.most_sampled().value_or(SIZE_MAX) / 2)),
      plan.job.request.random_seed, pool, console);

  std::vector<CorpusEntry> corpus;
  for (Seed& seed : screening.seeds) {
    if (seed.used) corpus.push_back({{hash_bytes(seed.pixels), seed.row}, true});
    if (!seed.used) seed.pixels = {};
  }
  const auto [covered, headroom] = measure_seeds(Criteria(space, ranges), screening);
  plan.job.progress.closing_seconds = time.closing_seconds(corpus.size());
  return create_run(plan, ranges, covered, [&](RunStore& store) {
    store.add(screening.seeds);
    store.add(screening.findings);
    store.add(corpus);
    store.add(observations);
    store.put(stored::kHeadroom, encode_headroom(headroom));
  });
}

RunStore start_generated_run(RunPlan plan, const RunModels& models, const ProfileSource& profile,
                             WorkerPool& pool, Console& console) {
  record_models(plan, models, console);
  if (needs_profile(plan.settings.search.criteria) && profile.train.empty()) {
    throw InputError("--track: kmnc, nbc and snac need neuron ranges; give --train");
  }
  const DataOptions options{.shape = models.main.shape(),
                            .framing = models.main.preprocess().framing};
  Profile ranges;
  if (needs_profile(plan.settings.search.criteria)) {
    ranges =
        profile_training_set(plan, models.main, profile.train, options,
                             TimePlan(models, plan.job.request, plan.clock, pool), pool, console);
  }
  return create_run(plan, ranges, CoverageMap(feature_space(plan.settings.search).size()),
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
