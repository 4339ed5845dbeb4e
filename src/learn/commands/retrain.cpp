// nnfuzz retrain: fine-tunes a model on its findings, beside a control that gets none of them.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "flags/values.h"
#include "generator/sample.h"
#include "learn/commands/commands.h"
#include "learn/samples.h"
#include "learn/weights.h"
#include "store/suite.h"

namespace nnfuzz {
namespace {

enum Branch { kSplit, kSteps };

// Findings are repeated until they are about this share of the training images, or this often.
constexpr double kAddedShare = 0.1;
constexpr size_t kMostRepeats = 10;

struct RetrainFlags {
  ModelFlags model;
  TrainingFlags training;
  std::vector<std::string> add;
  std::string test;
  int epochs = 5;
  std::string hold_out = "20%";
  std::optional<uint64_t> per_bucket;
  bool referee_kept = false;
  std::optional<uint64_t> repeat;
  std::vector<std::string> augment;
};

struct Findings {
  Samples samples;
  // Mutants of one seed share a group; any other image shares one only with its copies.
  std::vector<int64_t> groups;

  void add(const Samples& more, const std::vector<int64_t>& seeds) {
    append(samples, more);
    for (size_t i = 0; i < more.size(); ++i) {
      const bool mutant = !seeds.empty() && seeds[i] >= 0;
      groups.push_back(mutant ? seeds[i] : static_cast<int64_t>(hash_bytes(more.images[i])));
    }
  }
};

void add_run(const std::string& run, const RetrainFlags& flags, const Model& model,
             Findings& findings) {
  Suite suite =
      load_findings(run, {.per_bucket = flags.per_bucket, .referee_kept_only = flags.referee_kept});
  if (suite.labels.empty()) {
    throw InputError("{}: it has no findings to add; run it for longer", run);
  }
  if (suite.images.shape != model.shape() || std::ranges::max(suite.labels) >= model.classes()) {
    throw InputError(
        "{}: its findings ({}) do not fit {} ({}, {} classes); give a run of this model", run,
        suite.images.shape.text(), model.name(), model.shape().text(), model.classes());
  }
  findings.add({std::move(suite.images), std::move(suite.labels)}, suite.seeds);
}

Split load_added(const RetrainFlags& flags, const Model& model, Context& context) {
  const double share = parse_percent("--hold-out", flags.hold_out);
  Findings findings;
  for (const std::string& path : flags.add) {
    if (is_run(path)) {
      add_run(path, flags, model, findings);
    } else {
      const DataOptions options = flags.model.data_options(model);
      findings.add(load_labelled(path, options, context.pool, context.console).samples, {});
    }
  }
  return split_groups(findings.samples, findings.groups, share,
                      split_key(flags.training.seed, kSplit));
}

size_t usual_repeats(size_t training, size_t added) {
  return std::clamp<size_t>(std::lround(kAddedShare * training / added), 1, kMostRepeats);
}

// Adam moves every weight by about the rate, so a larger model needs a smaller one.
double usual_rate(const Graph& graph) {
  return std::clamp(0.1 / std::sqrt(find_weights(graph).count + 1.0), 2e-5, 1e-3);
}

std::string cell(const Json& scores, const char* key) {
  if (scores[key].is_null()) return "-";
  // A checkpoint of release 1 holds the value alone.
  if (!scores.contains("rates")) return percent(scores[key], 2);
  const Estimate rate = rate_from_json(scores["rates"][key]);
  return fmt::format("{} ({})", percent(rate.value, 2), interval_text(rate));
}

std::string summary(const Json& result) {
  const auto line = [](std::string_view title, std::string_view clean, std::string_view held) {
    return fmt::format("{:<9}{:>30}{:>32}\n", title, clean, held);
  };
  const Json& first = result["before"]["rates"];
  std::string text = "Accuracy, with 95% intervals\n" +
                     line("", counted(first["clean"]["images"], "clean image"),
                          counted(first["held_out"]["images"], "held-out finding"));
  for (const char* row : {"before", "control", "after"}) {
    text += line(row, cell(result[row], "clean"), cell(result[row], "held_out"));
  }
  return text +
         fmt::format(
             "\nThe control had the same training without the findings: only what `after` gains\n"
             "over it is owed to them.\nwrote {}, trained with {}; {} held out\n",
             one_line(result["model"].get<std::string>()),
             counted(result["added"].get<size_t>(), "finding"),
             with_commas(result["held_out"].get<size_t>()));
}

Json curriculum_settings(const RetrainFlags& flags, const Model& model, const Samples& joined) {
  Json settings = flags.training.settings(joined);
  settings.update({{"MODEL's hash", to_hex(model.hash())},
                   {"--preprocess", model.preprocess().spec},
                   {"--epochs", flags.epochs},
                   {"--augment", flags.augment}});
  return settings;
}

int retrain(const RetrainFlags& flags, Context& context) {
  const TrainingFlags& training = flags.training;
  Curriculum curriculum(training.out, training.start(), context.console);
  const Backend backend = training.backend(flags.model.device, context);
  const Model model(spec_on_cpu(flags.model), {.logits = true});
  model.require_graph("has no gradients to train with");
  const FitSettings settings{.batch = training.batch.value_or(64),
                             .rate = training.rate.value_or(usual_rate(model.graph())),
                             .augmentation = parse_augmentation(flags.augment),
                             .fine_tune = true,
                             .key = split_key(training.seed, kSteps)};

  const DataOptions options = flags.model.data_options(model);
  const Split added = load_added(flags, model, context);
  const Samples test = load_labelled(flags.test, options, context.pool, context.console).samples;
  const Samples clean = training.load(options, context).samples;
  const size_t repeats = flags.repeat.value_or(usual_repeats(clean.size(), added.kept.size()));
  Samples joined = clean;
  for (size_t i = 0; i < repeats; ++i) append(joined, added.kept);

  const auto measure = [&](const Graph& graph) -> Json {
    const Model candidate(graph, model.spec());
    const Estimate on_test = measure_accuracy(candidate, test, context.pool);
    const Estimate held =
        measure_accuracy(candidate, added.held_out, context.pool, added.held_groups);
    return {{"clean", value_or_null(on_test)},
            {"held_out", value_or_null(held)},
            {"rates", {{"clean", rate_json(on_test)}, {"held_out", rate_json(held)}}}};
  };
  // Both take the same number of steps, so that the findings are the only difference.
  const auto plan = [&](const std::string& name, const Samples& samples) -> StagePlan {
    return {.name = name,
            .steps = flags.epochs * steps_per_epoch(joined.size(), settings.batch),
            .milestones = flags.epochs,
            .make = [&] { return start_fit(model, samples, settings, backend); },
            .at_milestone =
                [&, name](Stage& stage, int epoch) {
                  const Graph graph = stage.result();
                  const Json scores = measure(graph);
                  if (name == "after" && epoch == flags.epochs) graph.save(training.out);
                  curriculum.notes()["epochs"][name].push_back(scores);
                  context.console.note(
                      fmt::format("{}, epoch {}/{}: clean {}, held out {}", name, epoch,
                                  flags.epochs, rate_text(rate_from_json(scores["rates"]["clean"])),
                                  rate_text(rate_from_json(scores["rates"]["held_out"]))));
                }};
  };
  const Json before = measure(model.graph());
  curriculum.run(curriculum_settings(flags, model, joined), 0,
                 {plan("control", clean), plan("after", joined)});

  const Json epochs = curriculum.notes()["epochs"];
  const Json result = {{"model", training.out},
                       {"before", before},
                       {"after", epochs["after"].back()},
                       {"control", epochs["control"].back()},
                       {"epochs", epochs},
                       {"added", added.kept.size()},
                       {"held_out", added.held_out.size()},
                       {"repeats", repeats},
                       {"learning_rate", settings.rate},
                       {"seconds", curriculum.seconds()}};
  context.print(result, summary(result));
  return kExitOk;
}

}  // namespace

void add_retrain(Program& program) {
  Command& command = program.add_command(
      "retrain", "Fine-tune a model on its findings, beside a control",
      "nnfuzz retrain M.onnx --data train.npz --add RUN --test test.npz --out M2.onnx");
  auto& flags = command.hold<RetrainFlags>();
  flags.training.add_files(command, "the retrained model");
  command.add("--test", &flags.test, "DATA", "Labelled images for clean accuracy").required();
  command.section("Findings");
  command.add("--add", &flags.add, "RUN|DATA", "Findings or other images to add").required();
  command.add("--hold-out", &flags.hold_out, "PCT",
              "Findings to measure on instead; mutants by seed");
  command.add("--per-bucket", &flags.per_bucket, "K",
              "A run's findings from each bucket, 0 for all; by default as in export");
  command.add("--referee-kept", &flags.referee_kept, "",
              "Take only findings whose label the run's referee keeps");
  command
      .add("--repeat", &flags.repeat, "N",
           "Copies of each finding in an epoch; by default up to 10, to reach a tenth of DATA")
      .range(1, 1000);
  command.section("Training");
  command.add("--epochs", &flags.epochs, "N", "Passes over the images").range(1, 100'000);
  add_augment_flag(command, flags.augment, "none");
  flags.training.add_training(command, "64", "0.001 or less, by the model's size");
  command.section("Model");
  flags.model.add_to(command);
  command.on_run([&flags](Context& context) { return retrain(flags, context); });
}

}  // namespace nnfuzz
