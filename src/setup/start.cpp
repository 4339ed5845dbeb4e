#include "setup/start.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "campaign/rounds.h"
#include "coverage/layer_maxima.h"
#include "data/large_photos.h"
#include "setup/data_survey.h"
#include "setup/measure.h"
#include "setup/seed_checks.h"
#include "setup/survey.h"
#include "setup/time_plan.h"
#include "store/stored_coverage.h"

namespace nnfuzz {
namespace {

// The shares of the time that is left, for each stage before a search. A stage is sized to its
// share, and is stopped at the second if it turns out slower than expected.
constexpr double kImagesShare = 0.5;
constexpr double kImagesLimit = 0.6;
constexpr double kSampleShare = 0.125;
constexpr double kSampleLimit = 0.25;

// No gate passes on a run that left out some of its evidence, even one that is added later.
void note_left_out(RunPlan& plan, const std::string& what) {
  if (plan.job.doubt.empty())
    plan.job.doubt = fmt::format(
        "--time allowed only {}; start again with a larger --time, or without it", what);
}

// Ends them at the deadline, after at least one.
Blocks blocks_until(const Deadline& deadline, Blocks blocks) {
  return [deadline, blocks = std::move(blocks)](size_t size, const auto& visit) {
    struct Late : std::exception {};
    try {
      blocks(size, [&](ImageSpan images) {
        visit(images);
        if (deadline.passed()) throw Late();
      });
    } catch (const Late&) {
      return;
    }
  };
}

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

// How many images of this data there is time to read and run. Empty for any number.
std::optional<size_t> affordable_rows(const fs::path& path, const DataOptions& options,
                                      const TimePlan& time, WorkerPool& pool) {
  if (!time.affordable(kImagesShare)) return std::nullopt;
  Console silent = Console::silent();
  const double reading = seconds_to_read(*open_data(path, options, pool, silent), pool);
  return time.affordable(kImagesShare, reading);
}

Profile profile_training_set(RunPlan& plan, const Model& model, const fs::path& train,
                             const DataOptions& options, const TimePlan& time, WorkerPool& pool,
                             Console& console) {
  const auto reader = open_data(train, options, pool, console);
  const size_t rows = reader->info().rows;
  const Deadline deadline = time.stage(kImagesLimit);
  const size_t most = affordable_rows(train, options, time, pool).value_or(rows);
  Console silent = Console::silent();
  const Dataset part = most < rows ? load_data(train, options, pool, silent, most) : Dataset();
  const Blocks blocks = most < rows ? blocks_of(part.samples.images.span(), console, "Profiling")
                                    : blocks_of(*reader, console, "Profiling");
  Profile profile = profile_model(model, blocks_until(deadline, blocks), pool);
  if (profile.images + reader->info().skipped >= rows) {
    plan.job.profile_source = train.string();
    console.note(fmt::format("Profiled {} on {}", counted(model.neurons(), "neuron"),
                             counted(profile.images, "training image")));
    return profile;
  }
  plan.job.profile_source =
      fmt::format("{} of {}", counted(profile.images, "image"), train.string());
  note_left_out(plan, "a profile of " + plan.job.profile_source);
  console.warn(
      fmt::format("{}: --time allows a profile of only {} of its {}, so the ranges are narrow; "
                  "make a whole one with `nnfuzz profile`, and give it as --profile",
                  train.string(), with_commas(profile.images), counted(rows, "image")));
  return profile;
}

// Of all shards' seeds, so that their coverage can be merged.
Profile profile_seeds(RunPlan& plan, const Model& model, ImageSpan all, const Screening& screening,
                      WorkerPool& pool, Console& console) {
  console.note(kProfiledOnSeeds);
  plan.job.profile_source = "the seeds";
  if (plan.job.request.shards > 1)
    return profile_model(model, blocks_of(all, console, "Profiling"), pool);
  Profiler profiler(model.neurons());
  for (size_t i = 0; i < screening.seeds.size(); ++i) profiler.add(screening.neurons(i));
  return finish_profile(model, profiler);
}

struct CheckedSeeds {
  Dataset data;
  Screening screening;
};

// `sample` is the size of the unguided sample that is to follow.
CheckedSeeds take_seeds(RunPlan& plan, const RunModels& models, const SeedSource& source,
                        size_t sample, const TimePlan& time, WorkerPool& pool, Console& console) {
  const JobRequest& request = plan.job.request;
  const size_t limit = source.limit
                           ? *source.limit
                           : affordable_rows(source.path, source.options, time, pool).value_or(0);
  const Deadline deadline = source.limit ? Deadline() : time.stage(kImagesLimit);
  Dataset data = load_data(source.path, source.options, pool, console, limit, true);
  record_data(plan, source.path, data);
  check_class_scores(models, source, plan.settings.labelled, console);
  const size_t count = data.samples.size();
  if (!deadline.is_set()) time.warn_if_late(count / request.shards, "--max-seeds", "seed", console);
  time.announce((count + 2 * sample) / request.shards, count, console);
  if (!plan.settings.labelled && models.others.empty()) {
    console.warn(source.path.string() +
                 " has no labels, so the model's own answers stand in for them");
  }
  check_ranges(plan.settings.mutation, data.samples.images.span(), console);
  const Stopwatch clock;
  Screening screening = screen_seeds(models, data.samples, request, pool, console, deadline);
  plan.job.progress.input_seconds = ratio(clock.seconds(), screening.seeds.size());
  const size_t rows = data.info.rows;
  const size_t unread = !source.limit && limit > 0 && limit < rows ? rows - limit : 0;
  plan.job.seeds_left_out = unread + screening.left_out;
  if (plan.job.seeds_left_out > 0) {
    const std::string taken = fmt::format("{} of {}", with_commas(rows - plan.job.seeds_left_out),
                                          counted(rows, "image"));
    console.note(fmt::format("Took {}, to fit the time; --max-seeds 0 takes all", taken));
    note_left_out(plan, taken);
  }
  check_seeds(models, source, data.samples.images.span(), screening.seeds, plan, pool, console);
  if (source.options.large_photos) source.options.large_photos->close();
  return {std::move(data), std::move(screening)};
}

// `given` is the size that the user asked for.
std::vector<Observation> take_sample(RunPlan& plan, const RunModels& models,
                                     const CheckedSeeds& seeds, std::optional<uint64_t> given,
                                     const TimePlan& time, WorkerPool& pool, Console& console) {
  const JobRequest& request = plan.job.request;
  size_t size = given.value_or(sample_size(models.main, plan.settings, request));
  // Each of the sample is a whole recipe and a single transform.
  if (!given && !request.gates.any())
    size = std::min(size, time.affordable(kSampleShare).value_or(SIZE_MAX) / 2);
  if (given) time.warn_if_late(2 * size / request.shards, "--sample", "unguided mutant", console);
  UnguidedSample sample = sample_unguided(models, plan.settings, seeds.data.samples,
                                          seeds.screening.seeds, size, request.random_seed, pool,
                                          console, given ? Deadline() : time.stage(kSampleLimit));
  if (sample.cut_short) {
    const std::string taken = fmt::format("{} of {}", with_commas(sample.mutants.size() / 2),
                                          counted(size, "unguided mutant"));
    console.note(fmt::format("Took {}, to fit the time", taken));
    note_left_out(plan, taken);
  }
  return std::move(sample.mutants);
}

// What the seeds in use cover, and how high they drive each layer.
std::pair<Coverage, Headroom> measure_seeds(const Criteria& criteria, const Screening& screening) {
  Coverage covered(criteria.space());
  LayerMaxima maxima(criteria, {});
  std::vector<Feature> features;
  std::vector<Approach> higher;
  std::vector<float> rows;
  for (size_t i = 0; i < screening.seeds.size(); ++i) {
    if (!screening.seeds[i].used) continue;
    features.clear();
    higher.clear();
    criteria.find_new(screening.neurons(i), covered.map, features);
    maxima.find_higher(screening.neurons(i), higher);
    for (const Feature feature : features) covered.map.add(feature);
    if (covered.space.has(Criterion::kNlc))
      std::ranges::copy(screening.neurons(i), std::back_inserter(rows));
    for (const Approach& high : higher) maxima.take(high, screening.seeds[i].row, {});
  }
  covered.covariances.add(rows);
  return {std::move(covered), maxima.headroom()};
}

std::string_view packed_of(const Samples& samples, uint32_t row) {
  if (samples.packed.empty()) return {};
  return samples.packed[std::ranges::lower_bound(samples.rows, row) - samples.rows.begin()];
}

RunStore create_run(RunPlan& plan, const Profile& profile, const Coverage& covered,
                    const std::function<void(RunStore&)>& add_rows) {
  if (!profile.layers.empty()) plan.settings.search.profile_hash = to_hex(profile.hash());
  return RunStore::create(plan.folder, plan.settings, [&](RunStore& store) {
    if (!profile.layers.empty()) store.put(stored::kProfile, serialize_profile(profile));
    put_coverage(store, kOfSeeds, covered);
    put_coverage(store, kOfRun, covered);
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
  settings.classless = models.main.task().parts.values;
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
      "(an embedding); give --task embed if they are, or --task classify for class scores",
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
  const TimePlan time(models, plan, pool);
  CheckedSeeds checked = take_seeds(
      plan, models, seeds, sample.value_or(sample_size(models.main, settings, plan.job.request)),
      time, pool, console);
  auto& [data, screening] = checked;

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
  const std::vector<Observation> observations =
      take_sample(plan, models, checked, sample, time, pool, console);

  std::vector<CorpusEntry> corpus;
  for (Seed& seed : screening.seeds) {
    if (seed.used) corpus.push_back({{hash_bytes(seed.pixels), seed.row}, true});
    if (!seed.used) seed.pixels = {};
  }
  const auto [covered, headroom] = measure_seeds(Criteria(space, ranges), screening);
  plan.job.progress.closing_seconds = time.closing_seconds(corpus.size());
  return create_run(plan, ranges, covered, [&](RunStore& store) {
    store.add(screening.seeds, [&](const Seed& seed) { return packed_of(data.samples, seed.row); });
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
    ranges = profile_training_set(plan, models.main, profile.train, options,
                                  TimePlan(models, plan, pool), pool, console);
  }
  return create_run(plan, ranges, Coverage(feature_space(plan.settings.search)), [](RunStore&) {});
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
