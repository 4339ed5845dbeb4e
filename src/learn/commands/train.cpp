// nnfuzz train: a built-in architecture, from scratch.
#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/random.h"
#include "flags/values.h"
#include "learn/architectures.h"
#include "learn/commands/commands.h"
#include "learn/samples.h"
#include "learn/weights.h"
#include "model/predictor.h"

namespace nnfuzz {
namespace {

enum Branch { kWeights, kSplit, kSteps };

constexpr int kMostClasses = 100'000;

struct TrainFlags {
  TrainingFlags training;
  ModelFlags model;  // only how to read its data
  std::string architecture;
  int epochs = 10;
  std::string validation = "10%";
  std::vector<std::string> augment;
  double weight_decay = 0.05;
  bool snapshots = false;
  bool harden = false;
  std::string preprocess = "unit";
  std::string device = "cpu";
};

DataOptions data_options(const TrainFlags& flags) {
  DataOptions options = flags.model.own_data_options();
  options.framing = parse_preprocess(flags.preprocess).framing;
  return options;
}

ClassifierPlan classifier_plan(const TrainFlags& flags, const Dataset& data) {
  const auto [lowest, highest] = std::ranges::minmax(data.samples.labels);
  if (lowest == highest) {
    throw InputError("{}: every image has the label {}; give images of two classes or more",
                     flags.training.data, lowest);
  }
  if (lowest < 0 || highest >= kMostClasses) {
    throw InputError("{}: its labels run from {} to {}; number the classes from 0",
                     flags.training.data, lowest, highest);
  }
  std::vector<std::string> names = data.info.class_names;
  if (std::ssize(names) <= highest) names.clear();
  const int classes = std::max(highest + 1, static_cast<int>(names.size()));
  return {flags.architecture, data.info.shape, classes, flags.preprocess, names};
}

// A hardened judge must see through any change of pixels that the constraint allows. Its warps stay
// milder than the fuzzer's, or it would vouch for a six that is turned into a nine.
Augmentation augmentation(const TrainFlags& flags) {
  Augmentation limits = parse_augmentation(
      flags.augment.empty() ? std::vector<std::string>{"affine"} : flags.augment);
  if (flags.harden) {
    limits.colour = 0.2;
    limits.noise = 0.1;
    limits.blotches = 0.25;
    limits.blur = 1;
  }
  return limits;
}

fs::path snapshot_path(const fs::path& out, int epoch) {
  return fs::path(out).replace_extension(fmt::format("epoch-{}.onnx", epoch));
}

void end_epoch(const TrainFlags& flags, Fit& fit, int epoch, const Samples& validation,
               Curriculum& curriculum, Console& console) {
  const double loss = fit.figures()[0].second;
  Estimate score;
  if (validation.size() > 0) {
    score = from_share(accuracy(fit.predict(validation.images.span()), validation.labels),
                       validation.size());
  }
  const Json row = {
      {"epoch", epoch}, {"loss", loss}, {"validation_accuracy", value_or_null(score)}};
  if (flags.snapshots) fit.result().save(snapshot_path(flags.training.out, epoch));
  if (epoch == flags.epochs) fit.result().save(flags.training.out);
  console.note(fmt::format("epoch {}/{}: loss {:.4f}, validation accuracy {}", epoch, flags.epochs,
                           loss, rate_text(score)));
  curriculum.notes()["epochs"].push_back(row);
}

Json curriculum_settings(const TrainFlags& flags, const Samples& samples) {
  Json settings = flags.training.settings(samples);
  settings.update({{"--arch", flags.architecture},
                   {"--epochs", flags.epochs},
                   {"--validation", flags.validation},
                   {"--augment", flags.augment},
                   {"--weight-decay", flags.weight_decay},
                   {"--preprocess", flags.preprocess}});
  if (flags.harden) settings["--harden"] = true;
  return settings;
}

// The accuracy is that of the file as written, on ONNX Runtime.
void report(const TrainFlags& flags, const Split& split, Curriculum& curriculum, Context& context) {
  const Model model({.path = flags.training.out});
  const size_t weights = find_weights(model.graph()).count;
  const Estimate score = measure_accuracy(model, split.held_out, context.pool);
  std::string text =
      fmt::format("wrote {}: {}, {}, {} classes, trained on {} in {:.0f} s\n",
                  one_line(flags.training.out), flags.architecture, counted(weights, "weight"),
                  model.classes(), counted(split.kept.size(), "image"), curriculum.seconds());
  if (score.images > 0)
    text += fmt::format("validation accuracy {}\n", rate_text(score, "held-out image"));
  context.print({{"model", flags.training.out},
                 {"architecture", flags.architecture},
                 {"weights", weights},
                 {"classes", model.classes()},
                 {"images", split.kept.size()},
                 {"validation_images", split.held_out.size()},
                 {"validation_accuracy", value_or_null(score)},
                 {"validation", rate_json(score)},
                 {"epochs", curriculum.notes()["epochs"]},
                 {"seconds", curriculum.seconds()}},
                text);
}

int train(Context& context, const TrainFlags& flags) {
  const TrainingFlags& training = flags.training;
  Curriculum curriculum(training.out, training.start(), context.console);
  for (int epoch = 1; flags.snapshots && epoch <= flags.epochs; ++epoch) {
    claim_output_file(snapshot_path(training.out, epoch), training.start() != Start::kNew);
  }
  const double held_out = parse_percent("--validation", flags.validation);
  const FitSettings settings{
      .batch = training.batch.value_or(64),
      .rate = training.rate.value_or(flags.architecture.starts_with("vgg") ? 1e-3 : 3e-3),
      .weight_decay = flags.weight_decay,
      .augmentation = augmentation(flags),
      .key = split_key(training.seed, kSteps)};
  const Backend backend = training.backend(flags.device, context);

  Dataset data = training.load(data_options(flags), context);
  const Model model(
      build_classifier(classifier_plan(flags, data), split_key(training.seed, kWeights)), {},
      {.logits = true});
  const Json fixed = curriculum_settings(flags, data.samples);
  const Split split = split_images(data.samples, held_out, split_key(training.seed, kSplit));
  data = {};

  curriculum.run(fixed, 0,
                 {{.name = flags.architecture,
                   .steps = flags.epochs * steps_per_epoch(split.kept.size(), settings.batch),
                   .milestones = flags.epochs,
                   .make = [&] { return start_fit(model, split.kept, settings, backend); },
                   .at_milestone =
                       [&](Stage& stage, int epoch) {
                         end_epoch(flags, dynamic_cast<Fit&>(stage), epoch, split.held_out,
                                   curriculum, context.console);
                       }}});
  report(flags, split, curriculum, context);
  return kExitOk;
}

}  // namespace

void add_train(Program& program) {
  Command& command =
      program.add_command("train", "Train a classifier and write it as ONNX",
                          "nnfuzz train --arch lenet5 --data train.npz --out M.onnx");
  auto& flags = command.on_run(train);
  command.add("--arch", &flags.architecture, "NAME", "The architecture")
      .required()
      .choices(architecture_names());
  flags.training.add_files(command, "the model");
  command.add("--snapshots", &flags.snapshots, "", "Also write M.epoch-N.onnx after each epoch");
  command.section("Training");
  command.add("--epochs", &flags.epochs, "N", "Passes over the images").range(1, 100'000);
  command.add("--validation", &flags.validation, "PCT", "Images to hold out and measure on");
  add_augment_flag(command, flags.augment, "affine");
  command.add(
      "--harden", &flags.harden, "",
      "For a judge or referee: also train through blotches, noise, blur and changes of light");
  command.add("--weight-decay", &flags.weight_decay, "W", "AdamW's weight decay").range(0, 10);
  flags.training.add_training(command, "64", "0.003, or 0.001 for VGG");
  command.add("--device", &flags.device, "DEVICE", "cpu, cuda or cuda:N");
  command.section("Images");
  command.add("--size", &flags.model.size, "HxW",
              "The model's input size; by default the first image's");
  command.add("--preprocess", &flags.preprocess, "SPEC",
              "How pixels become inputs; the model keeps it");
  command.add("--classes", &flags.model.classes, "FILE", "Class names in label order, one a line");
  add_images_flag(command, flags.model.images);
  command.add("--label-offset", &flags.model.label_offset, "N", "Added to every label");
  command.set_usual({"--epochs", "--validation", "--augment", "--size", "--preprocess", "--classes",
                     "--device", "--resume", "--force"});
}

}  // namespace nnfuzz
