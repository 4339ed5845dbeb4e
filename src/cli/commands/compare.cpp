#include <nlohmann/json.hpp>

#include "advice/advice.h"
#include "advice/survey_data.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "cli/commands.h"
#include "flags/model_flags.h"
#include "model/class_order.h"
#include "model/classifier.h"
#include "model/predictor.h"
#include "setup/common_classes.h"
#include "stats/rates.h"
#include "store/rebuild.h"
#include "store/suite.h"
#include "triage/replay.h"
#include "verdict/metrics.h"

namespace nnfuzz {
namespace {

struct CompareFlags {
  std::vector<std::string> models;
  ModelFlags options;
  std::string data;
  std::string suite;
  uint64_t max_tests = 0;
};

// Whether a model got each of a suite's tests right, beside the test's seed.
struct Outcomes {
  std::vector<std::pair<int64_t, bool>> all;
  Rate rate;

  void add(int64_t seed, bool right) {
    all.emplace_back(seed, right);
    rate.add(seed, right);
  }
  double share() const { return ratio(rate.events(), rate.trials()); }
  // On the same images.
  Estimate lead_over(const Outcomes& other) const {
    PairedChange change;
    for (size_t i = 0; i < all.size(); ++i)
      change.add(all[i].first, other.all.at(i).second, all[i].second);
    return change.estimate();
  }
};

// Wider than a paired interval, but it needs no classes in common.
Estimate unpaired_lead(const Estimate& ours, const Estimate& theirs) {
  Estimate lead = ours;
  lead.value -= theirs.value;
  lead.low = lead.value - std::hypot(ours.value - ours.low, theirs.high - theirs.value);
  lead.high = lead.value + std::hypot(ours.high - ours.value, theirs.value - theirs.low);
  return lead;
}

// What a model made of the labelled images, by its task's main metric.
struct CleanResults {
  RunSettings settings;
  std::vector<Seed> images;  // with no more than that metric needs
  Estimate rate;
  MetricInfo metric;
  uint64_t numbering = 0;  // a hash of the labels, in the model's own classes

  // On the same images.
  Estimate lead_over(const CleanResults& other) const {
    const bool is_alike = numbering == other.numbering;
    if (!is_alike && !task_of(settings.model.spec).parts.label)
      return unpaired_lead(rate, other.rate);
    Metrics both(settings);
    for (size_t i = 0; i < images.size(); ++i) {
      Seed image = images[i];
      const Seed& theirs = other.images.at(i);
      image.predictions = {{image.predictions.main(), theirs.predictions.main()}, 2};
      if (!is_alike)
        image.predictions.all[1].label =
            image.label() + (theirs.predictions.main().label == theirs.label() ? 0 : 1);
      image.matches.insert(image.matches.end(), theirs.matches.begin(), theirs.matches.end());
      both.update(image);
    }
    return both.each().at(0)->change(kCleanImages).all.estimate();
  }
};

struct Standing {
  std::string model;
  CleanResults clean;
  std::optional<Outcomes> suite;
  bool made_the_suite = false;
  Advice advice;

  Estimate lead_over(const Standing& other) const {
    return suite && other.suite ? suite->lead_over(*other.suite) : clean.lead_over(other.clean);
  }
};

CleanResults clean_results(Context& context, const CompareFlags& flags, const Model& model,
                           DataOptions options) {
  options.shape = model.shape();
  options.framing = model.preprocess().framing;
  const auto reader = open_data(flags.data, options, context.pool, context.console);
  if (!reader->info().labelled)
    throw InputError("{}: has no labels; give labelled images", flags.data);
  CleanResults results{{.kind = &kSweepRun, .model = {.spec = model.spec()}}};
  Metrics metrics(results.settings);
  survey_data(model, *reader, 0, context.pool, context.console, [&](Seed& seed, ImageSpan image) {
    seed.checksum = hash_bytes(image[0]);
    seed.truth.annotation.mask = std::vector<uint8_t>();
    seed.truth.annotation.boxes = std::vector<Object>();
    seed.outputs.clear();
    for (const int32_t label : reader->classes_in(seed.row))
      results.numbering = split_key(results.numbering, label);
    metrics.update(results.images.emplace_back(std::move(seed)));
  });
  const MetricList measured = metrics.each();
  if (measured.empty()) {
    throw InputError(
        "{}: cannot rank {}, since that takes feature vectors, and images of several classes; use "
        "`nnfuzz check`",
        flags.data, model.name());
  }
  results.rate = measured[0]->value(0, kCleanImages).all.estimate();
  results.metric = measured[0]->info();
  return results;
}

Standing clean_standing(Context& context, const CompareFlags& flags, const std::string& path,
                        const Model& model, const DataOptions& options) {
  Standing standing{path, clean_results(context, flags, model, options)};
  if (!is_suspicious(standing.clean.rate, model)) return standing;
  context.console.status("Trying other set-ups");
  standing.advice = advise({.model = model,
                            .data = fs::path(flags.data),
                            .options = options,
                            .labelled = true,
                            .pool = context.pool,
                            .figure = standing.clean.rate.value});
  return standing;
}

Outcomes suite_accuracy(Context& context, const Model& model, const SeedIndex& seeds,
                        const std::vector<CorpusEntry>& tests) {
  const RunSettings& settings = seeds.store().settings();
  ParallelPredictor predictor(model, context.pool);
  const size_t block = predictor.block_size();
  Rebuilder rebuilder(seeds);
  Outcomes right;
  for (size_t first = 0; first < tests.size(); first += block) {
    const auto part = std::span(tests).subspan(first, std::min(block, tests.size() - first));
    Images images{settings.shape, {}};
    for (const CorpusEntry& test : part) {
      const ImageSpan image = rebuilder.image(test);
      images.add(image[0], *image.photos);
    }
    const PredictionBatch results = predictor.predict(images.span());
    for (size_t i = 0; i < part.size(); ++i)
      right.add(part[i].seed, results.predicted[i] == seeds.at(part[i].seed).label());
    context.console.progress(model.name(), first, tests.size());
  }
  return right;
}

// Each model against the next. Returns the words for it.
std::string add_order(const std::vector<Standing>& standings, Json& json) {
  std::string text = standings.size() > 1 ? "\n" : "";
  json["settled"] = true;
  for (size_t i = 0; i + 1 < standings.size(); ++i) {
    const Estimate lead = standings[i].lead_over(standings[i + 1]);
    const bool settled = lead.low > 0;
    json["models"][i].update({{"lead", rate_json(lead)}, {"settled", settled}});
    if (!settled) json["settled"] = false;
    text +=
        fmt::format(fmt::runtime(settled ? "{} is ahead of {}: {}\n"
                                         : "The data do not settle the order of {} and {}: {}\n"),
                    i + 1, i + 2, change_text(lead));
  }
  return text;
}

void print(const Context& context, const std::vector<Standing>& standings, size_t tests) {
  const auto cell = [](const Estimate& rate) {
    return fmt::format("{:<30}",
                       fmt::format("{:>7} ({})", percent(rate.value, 2), interval_text(rate)));
  };
  const size_t images = standings[0].clean.images.size();
  const MetricInfo& metric = standings[0].clean.metric;
  Json json{{"images", images}, {"measure", metric.key}};
  std::string text = fmt::format(
      "{}, with 95% intervals\n    {:<30}{}model\n",
      metric.key == "accuracy" ? "Accuracy" : metric.title, "on " + counted(images, "image"),
      tests > 0 ? fmt::format("{:<30}", "on " + counted(tests, "test")) : "");
  for (const Standing& standing : standings) {
    const Estimate clean = standing.clean.rate;
    Json& entry = json["models"].emplace_back(Json{{"model", standing.model},
                                                   {"clean", clean.value},
                                                   {"clean_low", clean.low},
                                                   {"clean_high", clean.high},
                                                   {"suite", nullptr}});
    text += fmt::format("{:>2}  {}", json["models"].size(), cell(clean));
    if (standing.suite) {
      const Estimate suite = standing.suite->rate.estimate();
      entry.update({{"suite", suite.value},
                    {"suite_low", suite.low},
                    {"suite_high", suite.high},
                    {"made_the_suite", standing.made_the_suite}});
      text += cell(suite);
    }
    text += one_line(standing.model) + (standing.made_the_suite ? " (made the suite)\n" : "\n");
  }
  text += add_order(standings, json);
  for (size_t i = 0; i < standings.size(); ++i) {
    const Advice& advice = standings[i].advice;
    if (advice.text.empty()) continue;
    json["models"][i]["advice"] = {{"flags", advice.flags}, {"text", advice.text}};
    const std::string line = fmt::format("{}: {}", one_line(standings[i].model), advice.text);
    if (context.json) context.console.warn(line);
    text += fmt::format("\n{}\n", line);
  }
  if (tests > 0) {
    const char* caution =
        "A suite favours the model that it was made on: it holds only tests that this model "
        "passes.";
    json.update({{"tests", tests}, {"note", caution}});
    text += fmt::format("\n{}\n", caution);
  }
  context.print(json, text);
}

std::vector<Model> load_all(Context& context, const CompareFlags& flags,
                            const std::optional<RunStore>& suite) {
  std::vector<Model> models;
  for (const std::string& path : flags.models) {
    const Model& model =
        models.emplace_back(flags.options.open(flags.data, context, [&](ModelSpec spec) {
          spec.path = path;
          if (suite) spec.inherited = suite->settings().model.spec.for_copies();
          return Model(spec);
        }));
    if (suite) score_head(model, "compare --suite", "leave that flag out");
    const TaskInfo& first = models[0].task();
    // Models that do not all give masks, or key points, are ranked by their boxes.
    if (const std::string& base = model.task().base.empty() ? first.base : model.task().base;
        &model.task() != &first && !base.empty() && flags.options.settled_task.empty()) {
      CompareFlags by_boxes = flags;
      by_boxes.options.settled_task = base;
      return load_all(context, by_boxes, suite);
    }
    if (&model.task() != &first) {
      throw InputError("{}: is {}, and {} is {}; give models of one task, or name it with --task",
                       path, model.task().words.model, models[0].name(),
                       models[0].task().words.model);
    }
    model.warn(context.console);
  }
  return models;
}

// Empty if each model can read the labels alone: none has names, or they cannot be matched up.
std::optional<CommonClasses> named_classes(Context& context, const CompareFlags& flags,
                                           std::vector<Model> models) {
  const auto is_named = [](const Model& model) { return !model.class_names().value.empty(); };
  const auto fits = [&](const Model& model) {
    return model.classes() == models[0].classes() || (is_named(model) && is_named(models[0]));
  };
  // Detectors that count from 0 and from 1 can take their names from the labels.
  const bool count_otherwise = std::ranges::any_of(models, [&](const Model& model) {
    return model.head().sparse_classes != models[0].head().sparse_classes;
  });
  if (!count_otherwise &&
      (std::ranges::none_of(models, is_named) || !std::ranges::all_of(models, fits)))
    return std::nullopt;
  for (Model& other : std::span(models).subspan(1)) other = without_names_of(models[0], other);
  CommonClasses common = common_classes(
      models, 0, flags.data, flags.options.data_options(models[0]), context.pool, context.console);
  for (const std::string& caution : common.cautions) context.console.warn(caution);
  return common;
}

int compare(Context& context, const CompareFlags& flags) {
  std::optional<RunStore> store;
  std::optional<SeedIndex> seeds;
  std::vector<CorpusEntry> tests;
  if (!flags.suite.empty()) {
    seeds.emplace(store.emplace(RunStore::open(flags.suite)));
    tests = passing_tests(*store, flags.max_tests);
    if (tests.empty()) {
      throw InputError("{}: holds no passing mutants; make a suite with `nnfuzz fuzz --guide nbc`",
                       flags.suite);
    }
  }
  const std::vector<Model> models = load_all(context, flags, store);
  const std::optional<CommonClasses> common = named_classes(context, flags, models);
  std::vector<Standing> standings;
  for (size_t i = 0; i < models.size(); ++i) {
    const Model& model = models[i];
    Standing& standing = standings.emplace_back(
        common ? clean_standing(context, flags, flags.models[i], common->models[i], common->options)
               : clean_standing(context, flags, flags.models[i], model,
                                flags.options.data_options(model)));
    if (!store) continue;
    const RunSettings& settings = store->settings();
    warn_of_framing(*store, model, context.console);
    standing.suite = suite_accuracy(
        context, in_run_classes(model, settings.class_names, settings.classes), *seeds, tests);
    standing.made_the_suite = to_hex(model.hash()) == settings.model.file.hash;
    if (standing.advice.text.empty() && is_near_zero(standing.suite->share(), model)) {
      standing.advice.text =
          "it scores near zero on the suite alone; the run's seeds may be of another task, or "
          "labelled in another class order (--classes), than --data";
    }
  }
  std::ranges::stable_sort(standings, std::greater{}, [](const Standing& standing) {
    return std::pair(standing.suite ? standing.suite->share() : 0, standing.clean.rate.value);
  });
  print(context, standings, tests.size());
  return kExitOk;
}

}  // namespace

void add_compare(Program& program) {
  Command& command =
      program.add_command("compare", "Rank models on clean data and on a run's passing tests",
                          "nnfuzz compare a.onnx b.onnx --data test.npz --suite run");
  auto& flags = command.on_run(compare);
  command.add("MODEL", &flags.models, "", "The models' files").required();
  command.add("--data", &flags.data, "DATA", "Labelled images").required();
  command.add("--suite", &flags.suite, "RUN", "A run whose corpus of passing mutants is the suite");
  command.add("--max-tests", &flags.max_tests, "N", "Take N of them, evenly spread, or all for 0");
  flags.options.add_options(command);
  command.set_usual({"--suite", "--max-tests", "--preprocess", "--classes"});
}

}  // namespace nnfuzz
