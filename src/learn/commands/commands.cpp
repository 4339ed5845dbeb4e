#include "learn/commands/commands.h"

#include <algorithm>

#include "base/error.h"
#include "generator/sample.h"
#include "learn/samples.h"
#include "model/predictor.h"

namespace nnfuzz {

void TrainingFlags::add_files(Command& command, const std::string& result) {
  command.add("--data", &data, "DATA", "Labelled training images").required();
  command.add("--out", &out, "FILE", "Where to write " + result + ", as ONNX").required();
  command.add("--force", &force, "", "Replace --out, and any unfinished training for it");
  command.add("--resume", &resume, "", "Go on from the checkpoint that the same command left");
  command.add("--max-images", &max_images, "N",
              "Read only this many training images, spread evenly; 0 for all");
}

void TrainingFlags::add_training(Command& command, const std::string& usual_batch,
                                 const std::string& usual_rate) {
  command.add("--batch-size", &batch, "N", "Images a step; by default " + usual_batch)
      .range(2, 65536);
  command.add("--learning-rate", &rate, "RATE", "Adam's, at its peak; by default " + usual_rate)
      .range(1e-9, 10);
  command.add("--precision", &precision, "TYPE", "auto is bf16 on a CPU that computes in it")
      .choices({"auto", "float32", "bf16"});
  command.add("--seed", &seed, "S", "Decides every random choice");
}

Start TrainingFlags::start() const {
  if (resume) return Start::kResume;
  return force ? Start::kForce : Start::kNew;
}

Backend TrainingFlags::backend(const std::string& device, const Context& context) const {
  return open_backend(parse_device(device), precision, context.pool.size());
}

Dataset TrainingFlags::load(const DataOptions& options, Context& context) const {
  return load_labelled(data, options, context.pool, context.console, max_images);
}

Json TrainingFlags::settings(const Samples& training) const {
  return {{"--data's hash", fingerprint(training)},
          {"--seed", seed},
          {"--batch-size", batch},
          {"--learning-rate", rate}};
}

void add_augment_flag(Command& command, std::vector<std::string>& kinds, const std::string& usual) {
  command.add("--augment", &kinds, "KINDS", "Random changes to the images; by default " + usual)
      .commas()
      .choices({"affine", "flip", "colour", "noise", "none"});
}

Augmentation parse_augmentation(const std::vector<std::string>& kinds) {
  const auto has = [&](const char* kind) { return std::ranges::count(kinds, kind) > 0; };
  if (has("none") && kinds.size() > 1) {
    throw InputError(
        "--augment: none cannot be combined with other kinds; choose one or the other");
  }
  Augmentation limits;
  if (has("affine")) limits = {.degrees = 10, .scale = 0.1, .shift = 0.08};
  if (has("colour")) limits.colour = 0.2;
  if (has("noise")) limits.noise = 0.1;
  limits.flip = has("flip");
  return limits;
}

ModelSpec spec_on_cpu(const ModelFlags& flags) {
  ModelFlags on_cpu = flags;
  on_cpu.device = "cpu";
  return on_cpu.spec();
}

Estimate measure_accuracy(const Model& model, const Samples& samples, WorkerPool& pool,
                          std::span<const int64_t> groups) {
  const PredictionBatch results = ParallelPredictor(model, pool).predict(samples.images.span());
  Rate right;
  for (size_t i = 0; i < samples.size(); ++i) {
    right.add(groups.empty() ? i : groups[i], results.predicted[i] == samples.labels[i]);
  }
  return right.estimate();
}

Json value_or_null(const Estimate& rate) { return rate.images > 0 ? Json(rate.value) : Json(); }

}  // namespace nnfuzz
