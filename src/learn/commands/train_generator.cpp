// nnfuzz train-generator: FuzzGAN's training phase.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/random.h"
#include "generator/assessment.h"
#include "learn/architectures.h"
#include "learn/commands/commands.h"
#include "learn/commands/generator_flags.h"
#include "learn/gan_networks.h"
#include "learn/monitor.h"
#include "model/classifier.h"

namespace nnfuzz {
namespace {

constexpr const char* kEdition = "--unbounded-error";  // release 1 had no such setting
constexpr size_t kRefereeBatch = 64;
constexpr size_t kMostEpochs = 60;  // for the referee and the warm-up, which gain little from more

// Holds all that the stages refer to.
class GeneratorTraining {
 public:
  GeneratorTraining(const GeneratorFlags& flags, Context& context)
      : flags_(flags),
        context_(context),
        seconds_(flags.seconds()),
        course_(flags.training.out, flags.training.start(), context.console),
        backend_(flags.training.backend(flags.model.device, context)),
        model_(open_classifier(spec_on_cpu(flags.model),
                               {.logits = true,
                                .neurons = true,
                                .layers = flags.layers,
                                .absolute = !flags.signed_neurons},
                               "train-generator")),
        info_(generator_info(flags, model_)),
        settings_(gan_settings(flags, model_, course_.predates(kEdition))) {
    const bool replace = flags.training.start() != Start::kNew;
    for (int milestone = 1; milestone <= kGrids; ++milestone)
      claim_output_file(flags.grid(milestone), replace);
    if (flags.referee.empty()) claim_output_file(flags.beside("referee.onnx"), replace);
    if (!flags.referee.empty()) check_referee();
    require_differentiable(model_);
    if (!flags.features.empty()) open_features();
    data_ = flags.training.load(flags.model.data_options(model_), context);
    warn_of_missing_classes();
    if (flags.as_printed() && flags.neuron_weights.empty())
      settings_.neuron_weights = weights_by_layer(model_, data_.samples, context.pool);
    if (!flags.paper() && !features_ && info_.shape.channels > 1)
      context.console.note("Photos come out far clearer with --features; see docs/fuzzgan.md");
  }

  void run() {
    std::vector<StagePlan> stages;
    if (flags_.referee.empty()) stages.push_back(referee_stage());
    if (!flags_.paper()) stages.push_back(warm_up_stage());
    stages.push_back(gan_stage());
    course_.run(fixed_settings(), seconds_, stages);
    report();
  }

 private:
  GanTask task() const {
    return {info_, model_, data_.samples, settings_, backend_, features_ ? &*features_ : nullptr};
  }

  void open_features() {
    features_.emplace(ModelSpec{.path = flags_.features,
                                .preprocess = flags_.features_preprocess,
                                .onnxruntime = model_.spec().onnxruntime,
                                .inherited = {.preprocess = "imagenet"}},
                      Taps{.neurons = true});
    require_feature_maps(*features_, info_.shape);
  }

  // Loaded on first use: one that is trained here does not exist at the start.
  const Model& referee() {
    if (!referee_) {
      if (flags_.referee.empty()) adopt_output(flags_.beside("referee.onnx"));
      referee_.emplace(flags_.referee.empty()
                           ? ModelSpec{.path = flags_.beside("referee.onnx").string(),
                                       .onnxruntime = model_.spec().onnxruntime}
                           : second_model_spec(flags_.referee, flags_.referee_preprocess, model_),
                       Taps{.logits = true});
    }
    return *referee_;
  }

  void check_referee() {
    if (referee().shape() != model_.shape() || referee().classes() != model_.classes()) {
      throw InputError(
          "{}: it sorts {} images into {} classes, and the model {} into {}; give a referee like "
          "the model, or none to have one trained",
          flags_.referee, referee().shape().text(), referee().classes(), model_.shape().text(),
          model_.classes());
    }
    if (referee().hash() == model_.hash()) {
      throw InputError(
          "{}: a model cannot referee its own errors; give another, or none to have one trained",
          flags_.referee);
    }
    if (!flags_.paper()) require_differentiable(referee());
  }

  void warn_of_missing_classes() {
    const std::set<int32_t> present(data_.samples.labels.begin(), data_.samples.labels.end());
    if (std::ssize(present) == model_.classes()) return;
    context_.console.warn(
        fmt::format("{} has images of only {} of the model's {} classes; what is drawn for the "
                    "others means nothing",
                    flags_.training.data, present.size(), model_.classes()));
  }

  // For the stages before the GAN.
  size_t early_steps(size_t batch) const {
    const size_t most = kMostEpochs * steps_per_epoch(data_.samples.size(), batch);
    return flags_.steps ? (*flags_.steps + 1) / 2 : std::max<size_t>(most, 2000);
  }

  StagePlan referee_stage() {
    const auto make = [this] {
      // With features the generator draws fine detail, which the referee must see as a model does.
      const ClassifierPlan plan{features_ ? "resnet8" : "referee", info_.shape, info_.classes,
                                "unit", data_.info.class_names};
      untrained_.emplace(build_classifier(plan, split_key(flags_.training.seed, kRefereeWeights)),
                         ModelSpec{.onnxruntime = model_.spec().onnxruntime}, Taps{.logits = true});
      FitSettings settings{.batch = kRefereeBatch,
                           .weight_decay = 0.05,
                           .augmentation = parse_augmentation({"affine", "colour", "noise"}),
                           .key = split_key(flags_.training.seed, kRefereeSteps)};
      settings.augmentation.flip = flags_.flip;
      if (features_) settings.augmentation.noise = 0;
      return start_fit(*untrained_, data_.samples, settings, backend_);
    };
    return {.name = "referee",
            .steps = early_steps(kRefereeBatch),
            .share = 0.1,
            .make = make,
            .at_milestone = [this](Stage& fit, int) {
              fit.result().save(flags_.beside("referee.onnx"));
            }};
  }

  StagePlan warm_up_stage() {
    return {.name = "warm-up",
            .steps = early_steps(settings_.batch),
            .share = features_ ? 0.04 : 0.17,
            .make = [this] { return start_warm_up(task()); }};
  }

  StagePlan gan_stage() {
    const size_t paper_steps = (takes_large_networks(info_.shape) ? 1200 : 100) *
                               steps_per_epoch(data_.samples.size(), settings_.batch);
    return {
        .name = "GAN",
        .steps = flags_.steps.value_or(flags_.paper() ? paper_steps : 0),
        .share = 0.99,  // the rest is for the last inspection
        .milestones = kGrids,
        .inherits = !flags_.paper(),
        .make =
            [this] {
              return flags_.paper() ? start_paper_gan(task()) : start_valid_gan(task(), referee());
            },
        .at_milestone = [this](Stage& gan, int milestone) { inspect(gan.result(), milestone); }};
  }

  void inspect(const Graph& generator, int milestone) {
    const bool last = milestone == kGrids;
    const fs::path draft = flags_.beside("progress") / "latest.onnx";
    const fs::path path = last ? fs::path(flags_.training.out) : draft;
    GraphEdit edit;
    if (!flags_.paper()) edit.metadata[kRefereeHashKey] = to_hex(referee().hash());
    generator.edited(edit).save(path);
    // A few seconds' worth of the model at most.
    const double affordable =
        5e10 / (model_.cost().multiply_adds + referee().cost().multiply_adds + 1);
    const auto count = static_cast<size_t>(std::clamp(affordable, 100.0, last ? 1000.0 : 200.0));
    const Inspection found =
        inspect_generator(path, model_, referee(), data_, count, context_.pool);
    write_file(flags_.grid(milestone), found.sheet);
    if (last) fs::remove(draft);
    if (!last)
      context_.console.note(fmt::format("{}: {}", flags_.grid(milestone).string(), found.text()));
    // Once past the middle, while stopping still saves time, and again at the end.
    if (last || milestone == kGrids / 2 + 1) {
      for (const std::string& warning : found.warnings()) context_.console.warn(warning);
    }
    last_ = found;
  }

  Json fixed_settings() {
    Json settings = flags_.training.settings(data_.samples);
    // These come first, since they change the defaults of others.
    if (features_) {
      settings["--features' hash"] = to_hex(features_->hash());
      settings["--features-preprocess"] = features_->preprocess().spec;
    }
    settings.update({{"MODEL's hash", info_.model_hash},
                     {"--preprocess", info_.preprocess},
                     {"--recipe", info_.method},
                     {"--time", seconds_},
                     {"--steps", flags_.steps.value_or(0)},
                     {"--referee's hash", flags_.referee.empty() ? "" : to_hex(referee().hash())},
                     {"--layers", info_.layers},
                     {"--signed-neurons", flags_.signed_neurons},
                     {"--nc-threshold", settings_.threshold},
                     {"--error-weight", settings_.error_weight},
                     {"--neuron-weight", settings_.neuron_weights},
                     {"--flip", flags_.flip}});
    if (!course_.predates(kEdition)) settings[kEdition] = flags_.unbounded_error;
    return settings;
  }

  void report() {
    const std::string grid = flags_.grid(kGrids).string();
    const std::string referee_path = referee().spec().path;
    Json result = {{"generator", flags_.training.out},
                   {"referee", referee_path},
                   {"grid", grid},
                   {"recipe", info_.method},
                   {"neurons", model_.neurons()},
                   {"error_weight", settings_.error_weight},
                   {"neuron_weights", settings_.neuron_weights},
                   {"precision", backend_.bf16 ? "bf16" : "float32"},
                   {"seconds", course_.seconds()},
                   {"stages", course_.finished()}};
    result.update(last_.json());
    context_.print(result, fmt::format("wrote {}: {} recipe, {}, {:.0f} s\n{}\n"
                                       "referee {}; samples in {}\n"
                                       "Look at the samples, and use `nnfuzz assess --judge` for a "
                                       "verdict from a model that had no part in training.\n",
                                       one_line(flags_.training.out), info_.method,
                                       counted(model_.neurons(), "neuron"), course_.seconds(),
                                       last_.text(), one_line(referee_path), one_line(grid)));
  }

  const GeneratorFlags& flags_;
  Context& context_;
  double seconds_;
  Curriculum course_;
  Backend backend_;
  Model model_;
  GeneratorInfo info_;
  GanSettings settings_;
  Dataset data_;
  std::optional<Model> features_;
  std::optional<Model> untrained_;
  std::optional<Model> referee_;
  Inspection last_;
};

int train_generator(Context& context, const GeneratorFlags& flags) {
  GeneratorTraining(flags, context).run();
  return kExitOk;
}

}  // namespace

void add_train_generator(Program& program) {
  Command& command =
      program.add_command("train-generator", "Train a FuzzGAN generator against a model",
                          "nnfuzz train-generator M.onnx --data train.npz --out G.onnx --time 10m");
  command.on_run(train_generator).add_to(command);
  command.set_usual({"--time", "--recipe", "--referee", "--features", "--flip", "--preprocess",
                     "--device", "--resume", "--force"});
}

}  // namespace nnfuzz
