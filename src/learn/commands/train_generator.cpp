// nnfuzz train-generator: FuzzGAN's training phase.
#include <algorithm>
#include <cmath>
#include <set>

#include "assess/assessment.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/random.h"
#include "cli/values.h"
#include "learn/architectures.h"
#include "learn/commands/commands.h"
#include "learn/gan.h"
#include "learn/gan_networks.h"
#include "learn/monitor.h"

namespace nnfuzz {
namespace {

enum Branch { kRefereeWeights, kRefereeSteps, kGan };

constexpr int kGrids = 5;
constexpr size_t kRefereeBatch = 64;
constexpr size_t kMostEpochs = 60;  // for the referee and the warm-up, which gain little from more

struct GeneratorFlags {
  ModelFlags model;
  TrainingFlags training;
  std::string recipe = "valid";
  std::string time;
  std::optional<uint64_t> steps;
  std::string referee;
  std::string referee_preprocess;
  std::vector<std::string> layers;
  bool signed_neurons = false;
  double threshold = 0.6;
  std::optional<double> error_weight;
  std::vector<std::string> neuron_weights;
  bool flip = false;

  bool paper() const { return recipe == "paper"; }
  // Zero for no limit.
  double seconds() const {
    if (!time.empty()) return parse_duration("--time", time);
    return steps || paper() ? 0 : 600;
  }
  // "G.onnx" and "referee.onnx" give "G.referee.onnx".
  fs::path beside(const std::string& ending) const {
    return fs::path(training.out).replace_extension(ending);
  }
  fs::path grid(int mark) const {
    return mark == kGrids ? beside("png") : beside("progress") / fmt::format("{}.png", mark);
  }
};

std::vector<double> neuron_weights(const GeneratorFlags& flags, size_t layers) {
  std::vector<double> weights;
  for (const std::string& text : flags.neuron_weights) {
    char* end = nullptr;
    weights.push_back(std::strtod(text.c_str(), &end));
    if (text.empty() || *end != '\0' || !std::isfinite(weights.back()) || weights.back() < 0) {
      throw InputError("--neuron-weight: '{}' is no weight; give a number from 0 up", text);
    }
  }
  if (weights.empty()) weights = {flags.paper() ? 0.1 : 4};
  if (weights.size() == 1) weights.resize(layers, weights.front());
  if (weights.size() != layers) {
    throw InputError("--neuron-weight: there are {} for {}; give one in all, or one for each layer",
                     counted(weights.size(), "weight"), counted(layers, "layer"));
  }
  return weights;
}

// The paper's values are those of its Table III.
GanSettings gan_settings(const GeneratorFlags& flags, const Model& model) {
  const bool large = takes_large_networks(model.shape());
  const double paper_rate = large ? 4e-4 : 2e-4;
  const double paper_error_weight = large ? 0.1 : 0.5;
  return {.batch = flags.training.batch.value_or(flags.paper() ? 128 : 64),
          .rate = flags.training.rate.value_or(flags.paper() ? paper_rate : 1e-3),
          .error_weight = flags.error_weight.value_or(flags.paper() ? paper_error_weight : 0.4),
          .neuron_weights = neuron_weights(flags, model.layers().size()),
          .threshold = flags.threshold,
          .flip = flags.flip,
          .key = split_key(flags.training.seed, kGan)};
}

GeneratorInfo generator_info(const GeneratorFlags& flags, const Model& model) {
  const Shape shape = model.shape();
  if (std::min(shape.height, shape.width) < 8) {
    throw InputError("{}: its images ({}) are too small to generate; it must take 8x8 or more",
                     flags.model.path, shape.text());
  }
  return {.model_name = fs::path(flags.model.path).filename().string(),
          .model_hash = to_hex(model.graph().hash()),
          .preprocess = model.preprocess().spec,
          .layers = model.layer_names(),
          .layer_sizes = model.layer_sizes(),
          .absolute = !flags.signed_neurons,
          .shape = shape,
          .classes = model.classes(),
          .noise_size = flags.paper() ? kPaperNoiseSize : valid_noise_size(shape),
          .recipe = flags.recipe,
          .referee = flags.referee.empty() ? flags.beside("referee.onnx").filename().string() : ""};
}

// Holds all that the stages refer to.
class GeneratorTraining {
 public:
  GeneratorTraining(const GeneratorFlags& flags, Context& context)
      : flags_(flags),
        context_(context),
        seconds_(flags.seconds()),
        course_(flags.training.out, flags.training.start(), context.console),
        backend_(flags.training.backend(flags.model.device, context)),
        model_(spec_on_cpu(flags.model), {.logits = true,
                                          .neurons = true,
                                          .layers = flags.layers,
                                          .absolute = !flags.signed_neurons}),
        info_(generator_info(flags, model_)),
        settings_(gan_settings(flags, model_)) {
    const bool replace = flags.training.start() != Start::kNew;
    for (int mark = 1; mark <= kGrids; ++mark) check_output_file(flags.grid(mark), replace);
    if (flags.referee.empty()) check_output_file(flags.beside("referee.onnx"), replace);
    if (!flags.referee.empty()) check_referee();
    require_differentiable(model_);
    data_ = flags.training.load(flags.model.data_options(model_), context);
    warn_of_missing_classes();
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
  GanTask task() const { return {info_, model_, data_.samples, settings_, backend_}; }

  // Loaded on first use: one that is trained here does not exist at the start.
  const Model& referee() {
    if (!referee_) {
      referee_.emplace(flags_.referee.empty()
                           ? ModelSpec{.path = flags_.beside("referee.onnx").string()}
                           : second_model_spec(flags_.referee, flags_.referee_preprocess, model_),
                       Taps{.logits = true});
    }
    return *referee_;
  }

  void check_referee() {
    if (referee().shape() != model_.shape() || referee().classes() != model_.classes()) {
      throw InputError(
          "{}: it sorts {} images into {} classes, and the model {} into {}; give a "
          "referee like the model, or none to have one trained",
          flags_.referee, referee().shape().text(), referee().classes(), model_.shape().text(),
          model_.classes());
    }
    if (referee().graph().hash() == model_.graph().hash()) {
      throw InputError(
          "{}: a model cannot referee its own errors; give another, or none to have "
          "one trained",
          flags_.referee);
    }
    if (!flags_.paper()) require_differentiable(referee());
  }

  void warn_of_missing_classes() {
    const std::set<int32_t> present(data_.samples.labels.begin(), data_.samples.labels.end());
    if (std::ssize(present) == model_.classes()) return;
    context_.console.warn(fmt::format(
        "{} has images of only {} of the model's {} classes; what is drawn for the others means "
        "nothing",
        flags_.training.data, present.size(), model_.classes()));
  }

  // For the stages before the GAN.
  size_t early_steps(size_t batch) const {
    const size_t most = kMostEpochs * steps_per_epoch(data_.samples.size(), batch);
    return flags_.steps ? (*flags_.steps + 1) / 2 : std::max<size_t>(most, 2000);
  }

  StagePlan referee_stage() {
    const auto make = [this] {
      const ClassifierPlan plan{"referee", info_.shape, info_.classes, "unit",
                                data_.info.class_names};
      untrained_.emplace(build_classifier(plan, split_key(flags_.training.seed, kRefereeWeights)),
                         ModelSpec{}, Taps{.logits = true});
      FitSettings settings{.batch = kRefereeBatch,
                           .weight_decay = 0.05,
                           .augmentation = parse_augmentation({"affine", "colour", "noise"}),
                           .key = split_key(flags_.training.seed, kRefereeSteps)};
      settings.augmentation.flip = flags_.flip;
      return start_fit(*untrained_, data_.samples, settings, backend_);
    };
    return {
        .name = "referee",
        .steps = early_steps(kRefereeBatch),
        .share = 0.1,
        .make = make,
        .at_mark = [this](Stage& fit, int) { fit.result().save(flags_.beside("referee.onnx")); }};
  }

  StagePlan warm_up_stage() {
    return {
        .name = "warm-up", .steps = early_steps(settings_.batch), .share = 0.17, .make = [this] {
          return start_warm_up(task());
        }};
  }

  StagePlan gan_stage() {
    const size_t paper_steps = (takes_large_networks(info_.shape) ? 1200 : 100) *
                               steps_per_epoch(data_.samples.size(), settings_.batch);
    return {.name = "GAN",
            .steps = flags_.steps.value_or(flags_.paper() ? paper_steps : 0),
            .share = 0.99,  // the rest is for the last inspection
            .marks = kGrids,
            .inherits = !flags_.paper(),
            .make =
                [this] {
                  return flags_.paper() ? start_paper_gan(task())
                                        : start_valid_gan(task(), referee());
                },
            .at_mark = [this](Stage& gan, int mark) { inspect(gan.result(), mark); }};
  }

  void inspect(const Graph& generator, int mark) {
    const bool last = mark == kGrids;
    const fs::path draft = flags_.beside("progress") / "latest.onnx";
    const fs::path path = last ? fs::path(flags_.training.out) : draft;
    GraphEdit edit;
    if (!flags_.paper()) edit.metadata[kRefereeHashKey] = to_hex(referee().graph().hash());
    generator.edited(edit).save(path);
    // A few seconds' worth of the model at most.
    const double affordable = 5e10 / (model_.cost() + referee().cost() + 1);
    const auto count = static_cast<size_t>(std::clamp(affordable, 100.0, last ? 1000.0 : 200.0));
    const Inspection found =
        inspect_generator(path, model_, referee(), data_, count, context_.pool);
    write_file(flags_.grid(mark), found.sheet);
    if (last) fs::remove(draft);
    if (!last)
      context_.console.note(fmt::format("{}: {}", flags_.grid(mark).string(), found.text()));
    // Once past the middle, while stopping still saves time, and again at the end.
    if (last || mark == kGrids / 2 + 1) {
      for (const std::string& warning : found.warnings()) context_.console.warn(warning);
    }
    last_ = found;
  }

  Json fixed_settings() {
    Json settings = flags_.training.settings(data_.samples);
    settings.update(
        {{"MODEL's hash", info_.model_hash},
         {"--preprocess", info_.preprocess},
         {"--recipe", info_.recipe},
         {"--time", seconds_},
         {"--steps", flags_.steps.value_or(0)},
         {"--referee's hash", flags_.referee.empty() ? "" : to_hex(referee().graph().hash())},
         {"--layers", info_.layers},
         {"--signed-neurons", flags_.signed_neurons},
         {"--nc-threshold", settings_.threshold},
         {"--error-weight", settings_.error_weight},
         {"--neuron-weight", settings_.neuron_weights},
         {"--flip", flags_.flip}});
    return settings;
  }

  void report() {
    const std::string grid = flags_.grid(kGrids).string();
    const std::string referee_path = referee().spec().path;
    Json result = {{"generator", flags_.training.out},
                   {"referee", referee_path},
                   {"grid", grid},
                   {"recipe", info_.recipe},
                   {"neurons", model_.neurons()},
                   {"precision", backend_.bf16 ? "bf16" : "float32"},
                   {"seconds", course_.seconds()},
                   {"stages", course_.notes()["stages"]}};
    result.update(last_.json());
    context_.print(
        result,
        fmt::format("wrote {}: {} recipe, {}, {:.0f} s\nof {}: {}\n"
                    "referee {}; samples in {}\n"
                    "Look at the samples, and use `nnfuzz assess --judge` for a verdict from a "
                    "model that had no part in training.\n",
                    printable(flags_.training.out), info_.recipe,
                    counted(model_.neurons(), "neuron"), course_.seconds(),
                    counted(last_.images, "image"), last_.text(), printable(referee_path),
                    printable(grid)));
  }

  const GeneratorFlags& flags_;
  Context& context_;
  double seconds_;
  Course course_;
  Backend backend_;
  Model model_;
  GeneratorInfo info_;
  GanSettings settings_;
  Dataset data_;
  std::optional<Model> untrained_;
  std::optional<Model> referee_;
  Inspection last_;
};

}  // namespace

void add_train_generator(Program& program) {
  Command& command =
      program.add_command("train-generator", "Train a FuzzGAN generator against a model",
                          "nnfuzz train-generator M.onnx --data train.npz --out G.onnx --time 10m");
  auto& flags = command.hold<GeneratorFlags>();
  flags.training.add_files(command, "the generator");
  command.add("--referee", &flags.referee, "MODEL",
              "A second classifier that must keep each image's class; by default one is trained");
  command.add("--referee-preprocess", &flags.referee_preprocess, "SPEC", "The referee's");
  command.section("Training");
  command.add("--recipe", &flags.recipe, "NAME", "paper is the paper as printed, for comparison")
      .choices({"valid", "paper"});
  command.add("--time", &flags.time, "T", "For all stages; by default 10m, or the paper's epochs");
  command.add("--steps", &flags.steps, "N", "GAN steps, and half as many for each earlier stage")
      .range(1, 1e12);
  command.add("--flip", &flags.flip, "", "A mirrored image keeps its class, as with most photos");
  command.add("--error-weight", &flags.error_weight, "W", "Weight of the error loss (lambda 1)")
      .range(0, 1e6);
  command
      .add("--neuron-weight", &flags.neuron_weights, "W,...",
           "Weight of the neuron loss (lambda 2): one in all, or one for each layer")
      .commas();
  flags.training.add_training(command, "64, or the paper's", "0.001, or the paper's");
  command.section("Neurons");
  command.add("--layers", &flags.layers, "A,B", "The tensors whose neurons it aims at").commas();
  command.add("--signed-neurons", &flags.signed_neurons, "",
              "A neuron is the mean of its values, not of their absolute values");
  command.add("--nc-threshold", &flags.threshold, "T", "The scaled value that activates a neuron")
      .range(0, 1);
  command.section("Model");
  flags.model.add_to(command);
  command.on_run([&flags](Context& context) {
    GeneratorTraining(flags, context).run();
    return kExitOk;
  });
}

}  // namespace nnfuzz
