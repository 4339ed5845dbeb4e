// nnfuzz retrain: fine-tunes a model on hard mutants or on findings, beside two controls.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_set>
#include "base/error.h"
#include "base/hash.h"
#include "base/outputs.h"
#include "base/random.h"
#include "generator/sample.h"
#include "learn/commands/retrain_flags.h"
#include "learn/commands/retrain_table.h"
#include "learn/weights.h"
#include "model/classifier.h"
#include "model/predictor.h"
#include "record/fields.h"

namespace nnfuzz {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScoringSizes, clean, seeds, inputs, conditions)

namespace {

// What a checkpoint keeps of the results so far. Scores are as the command prints them.
struct RetrainState {
  std::optional<ScoringSizes> sizes;
  std::optional<double> scoring_seconds;  // of one model
  Json before;
  std::map<std::string, std::vector<Json>> epochs;  // by row
  std::map<std::string, Outcomes> outcomes;         // the same

  void fields(const auto& field) {
    field("sizes", sizes);
    field("scoring_seconds", scoring_seconds);
    field("before", before);
    field("epochs", epochs);
    field("outcomes", outcomes);
  }
};

// Findings are repeated until they are about this share of the training images, or this often.
constexpr double kAddedShare = 0.1;
constexpr size_t kMostRepeats = 10;
// Of --time, for scoring each row.
constexpr double kScoringShare = 0.04;

size_t usual_repeats(size_t training, size_t added) {
  if (added == 0) return 0;
  return std::clamp<size_t>(std::lround(kAddedShare * training / added), 1, kMostRepeats);
}

// Adam moves every weight by about the rate, so a larger model needs a smaller one. Search has more
// to teach a small model than a run's findings do.
double usual_rate(const Graph& graph, bool search) {
  const double weights = find_weights(graph).count + 1.0;
  const double rate = std::clamp(0.1 / std::sqrt(weights), 2e-5, 1e-3);
  return search ? std::clamp(100 / weights, rate, 2e-3) : rate;
}

void warn_of_overlap(const RetrainFlags& flags, const Samples& training, const Samples& test,
                     Console& console) {
  std::unordered_set<uint64_t> trained;
  for (size_t i = 0; i < training.size(); ++i) trained.insert(hash_bytes(training.images[i]));
  size_t shared = 0;
  for (size_t i = 0; i < test.size(); ++i) shared += trained.count(hash_bytes(test.images[i]));
  // Public sets have a few duplicates, too few to matter.
  if (shared * 100 <= test.size()) return;
  console.warn(fmt::format(
      "{}: {} of its {} are also in {}, so the table flatters the result; give separate images",
      flags.test, with_commas(shared), counted(test.size(), "image"), flags.training.data));
}

// Holds all that the stages refer to.
class Retraining {
 public:
  Retraining(const RetrainFlags& flags, Context& context)
      : flags_(flags),
        context_(context),
        seconds_(flags.seconds()),
        curriculum_(flags.training.out, flags.training.start(), context.console),
        backend_(flags.training.backend(flags.model.device, context)),
        model_(open_classifier(spec_on_cpu(flags.model), {.logits = true}, "retrain")),
        mutation_(flags.mutation.settings(model_.shape())) {
    // Release 1's checkpoints have `control` and `after` first, in that order.
    rows_ = flags.no_controls ? Rows{"after"}
            : flags.search    ? Rows{"after", "augmented", "control"}
                              : Rows{"control", "after", "augmented"};
    for (const std::string& row : rows_) {
      if (row != "after" && !flags.file_of(row).empty())
        claim_output_file(flags.file_of(row), flags.training.start() != Start::kNew);
    }
    require_differentiable(model_);
    const DataOptions options = flags.model.data_options(model_);
    added_ = load_added(flags, model_, context);
    test_ = load_labelled(flags.test, options, context.pool, context.console).samples;
    plain_ = flags.training.load(options, context).samples;
    warn_of_overlap(flags, plain_, test_, context.console);
    repeats_ = flags.repeat.value_or(usual_repeats(plain_.size(), added_.kept.size()));
    if (added_.kept.size() > 0) joined_ = plain_;
    for (size_t i = 0; i < repeats_; ++i) append(joined_, added_.kept);
    fit_ = {.batch = flags.training.batch.value_or(64),
            .rate = flags.training.rate.value_or(usual_rate(model_.graph(), flags.search)),
            .augmentation = parse_augmentation(flags.augment),
            .fine_tune = true,
            .key = split_key(flags.training.seed, kRetrainSteps)};
  }

  void run() {
    state_.fields(FieldReader{curriculum_.notes()});
    if (!state_.sizes) state_.sizes = sizes();
    scorer_.emplace(model_, test_, mutation_, *state_.sizes,
                    split_key(flags_.training.seed, kScoring), context_.pool);
    if (!state_.scoring_seconds) {
      const Stopwatch watch;
      state_.before = measure("before", model_.graph(), true);
      state_.scoring_seconds = watch.seconds();
    }
    keep_state();
    std::vector<StagePlan> stages;
    stages.reserve(rows_.size());
    for (size_t place = 0; place < rows_.size(); ++place) stages.push_back(stage(place));
    curriculum_.run(fixed_settings(), 0, stages);
    report();
  }

 private:
  using Rows = std::vector<std::string>;

  void keep_state() { state_.fields(FieldWriter{curriculum_.notes()}); }
  const Samples& with_findings() const { return joined_.size() > 0 ? joined_ : plain_; }

  // Without --time they go by the model's cost, so that they are the same on any machine.
  ScoringSizes sizes() const {
    constexpr double kMultiplyAdds = 4e11;
    double inputs = std::max(kMultiplyAdds / (model_.cost().multiply_adds + 1), 2000.0);
    if (seconds_ > 0) {
      const size_t count = std::min(test_.size(), 4 * model_.good_batch() * context_.pool.size());
      const Stopwatch watch;
      ParallelPredictor(model_, context_.pool).predict(test_.images.span().slice(0, count));
      inputs = kScoringShare * seconds_ * static_cast<double>(count) / watch.seconds();
    }
    ScoringSizes sizes = scoring_sizes(test_.size(), inputs, mutation_.is_real());
    if (seconds_ == 0) sizes.clean = test_.size();
    if (flags_.max_seeds) sizes.seeds = *flags_.max_seeds > 0 ? *flags_.max_seeds : test_.size();
    sizes.inputs = flags_.runs.value_or(sizes.inputs);
    return sizes;
  }

  // The first row sets the steps, and `after` the time that `augmented` gets.
  StageLimits limits(size_t place, double start) {
    const std::string& row = rows_[place];
    const std::vector<FinishedStage> earlier = curriculum_.finished();
    StageLimits most{flags_.most_epochs() * steps_per_epoch(with_findings().size(), fit_.batch)};
    if (row == "augmented") {
      most = {.step_seconds = earlier.back().seconds};
    } else if (place > 0) {
      most.steps = earlier[0].steps;
    }
    if (seconds_ == 0) return most;
    const double scoring = *state_.scoring_seconds * static_cast<double>(rows_.size() - place);
    const double left = std::max(seconds_ - start - scoring, 1e-3);
    // A step on plain images takes about two fifths of the time of one that searches.
    const double share = place > 0 || rows_.size() == 1 ? 1 : flags_.search ? 0.41 : 0.33;
    most.step_seconds = row == "augmented" ? std::min(most.step_seconds, left) : left * share;
    return most;
  }

  StagePlan stage(size_t place) {
    const std::string& row = rows_[place];
    const int milestones =
        seconds_ > 0 || row == "augmented" ? 1 : static_cast<int>(flags_.most_epochs());
    const auto make = [this, row] {
      FitSettings settings = fit_;
      if (row == "augmented" || (row == "after" && flags_.search))
        settings.mutants = {mutation_, row == "after", plain_.size(), &context_.pool};
      return start_fit(model_, row == "after" ? with_findings() : plain_, settings, backend_);
    };
    const auto at_milestone = [this, row, milestones](Stage& fit, int milestone) {
      const Graph graph = fit.result();
      const bool last = milestone == milestones;
      if (last && !flags_.file_of(row).empty()) graph.save(flags_.file_of(row));
      const Json scores = measure(row, graph, last);
      state_.epochs[row].push_back(scores);
      keep_state();
      if (last) return;
      context_.console.note(fmt::format("{}, epoch {}/{}: clean {}", row, milestone, milestones,
                                        rate_text(rate_from_json(scores["rates"]["clean"]))));
    };
    return {.name = row,
            .milestones = milestones,
            .make = make,
            .at_milestone = at_milestone,
            .limits = [this, place](double start) { return limits(place, start); }};
  }

  // Only a row's `last` model is searched.
  Json measure(const std::string& row, const Graph& graph, bool last) {
    const Model model(graph, model_.spec(), {.logits = true});
    std::map<std::string, Estimate> rates = {
        {"held_out", measure_accuracy(model, added_.held_out, context_.pool, added_.held_groups)}};
    if (last) {
      const Outcomes outcomes = scorer_->score(model);
      state_.outcomes[row] = outcomes;
      for (const auto& [measure, own] : outcomes) rates[measure] = rate_of(own);
      context_.console.note(
          fmt::format("{}: a fresh search breaks {}", row, rate_text(rates["broken"], "seed")));
    } else {
      rates["clean"] = measure_accuracy(model, scorer_->clean(), context_.pool);
    }
    Json scores;
    for (const auto& [measure, rate] : rates) {
      scores[measure] = value_or_null(rate);
      scores["rates"][measure] = rate_json(rate);
    }
    return scores;
  }

  Json fixed_settings() const {
    Json settings = flags_.training.settings(with_findings());
    settings.update({{"MODEL's hash", to_hex(model_.hash())},
                     {"--preprocess", model_.preprocess().spec},
                     {"--epochs", flags_.most_epochs()},
                     {"--augment", flags_.augment}});
    if (flags_.search) settings["--search"] = true;
    if (flags_.no_controls) settings["--no-controls"] = true;
    if (seconds_ > 0) settings["--time"] = seconds_;
    if (curriculum_.predates("--mutation")) return settings;
    const auto [alpha, beta] = mutation_.constraint;
    Json ranges = {{"alpha", alpha}, {"beta", beta}};
    for (const auto& [name, range] : mutation_.ranges) ranges[name] = {range.low, range.high};
    settings.update({{"--mutation", ranges},
                     {"--test's hash", fingerprint(test_)},
                     {"--save", flags_.save},
                     {"--runs", flags_.runs},
                     {"--max-seeds", flags_.max_seeds}});
    return settings;
  }

  void report() {
    std::vector<std::string_view> kept_out;
    for (const Transform* one : kept_out_conditions(mutation_))
      kept_out.push_back(plain_name(*one));
    Json result = {{"model", flags_.training.out},
                   {"before", state_.before},
                   {"control", nullptr},
                   {"augmented", nullptr},
                   {"epochs", state_.epochs},
                   {"search", flags_.search},
                   {"searched", state_.sizes->inputs},
                   {"kept_out_conditions", kept_out},
                   {"added", added_.kept.size()},
                   {"held_out", added_.held_out.size()},
                   {"repeats", repeats_},
                   {"learning_rate", fit_.rate},
                   {"seconds", curriculum_.seconds()}};
    for (const auto& [row, steps, seconds] : curriculum_.finished()) {
      result[row] = state_.epochs[row].back();
      result[row].update({{"steps", steps}, {"seconds", seconds}});
      if (!flags_.file_of(row).empty()) result[row]["model"] = flags_.file_of(row).string();
    }
    add_conclusions(state_.outcomes, result);
    for (const Json& warning : result["warnings"])
      context_.console.warn(warning.get<std::string>());
    context_.print(result, retrain_text(result));
  }

  const RetrainFlags& flags_;
  Context& context_;
  double seconds_;
  Curriculum curriculum_;
  Backend backend_;
  Model model_;
  MutationSettings mutation_;
  Rows rows_;  // in the order of their training
  Split added_;
  Samples test_;
  Samples plain_;
  Samples joined_;  // those and the findings; empty if there are none
  size_t repeats_ = 0;
  FitSettings fit_;
  RetrainState state_;
  std::optional<Scorer> scorer_;
};

int retrain(Context& context, const RetrainFlags& flags) {
  flags.check();
  Retraining(flags, context).run();
  return kExitOk;
}

}  // namespace

void add_retrain(Program& program) {
  Command& command = program.add_command(
      "retrain", "Fine-tune a model on hard mutants or on findings, beside controls",
      "nnfuzz retrain M.onnx --data train.npz --test test.npz --search --time 10m --out M2.onnx\n"
      "  nnfuzz retrain M.onnx --data train.npz --test test.npz --add RUN --out M2.onnx");
  command.on_run(retrain).add_to(command);
  command.set_usual({"--search", "--add", "--time", "--epochs", "--mutation", "--save",
                     "--preprocess", "--device", "--resume", "--force"});
}

}  // namespace nnfuzz
