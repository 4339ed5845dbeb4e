#include "learn/commands/generator_flags.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "data/order.h"
#include "flags/values.h"
#include "learn/gan_networks.h"
#include "model/predictor.h"

namespace nnfuzz {
namespace {

constexpr double kPrintedNeuronWeight = 0.1;

std::vector<double> neuron_weights(const GeneratorFlags& flags, size_t layers, double usual) {
  std::vector<double> weights;
  for (const std::string& text : flags.neuron_weights) {
    if (weights.emplace_back(parse_number(text).value_or(-1)) < 0)
      throw InputError("--neuron-weight: '{}' is no weight; give a number from 0 up", text);
  }
  if (weights.empty()) weights = {usual};
  if (weights.size() == 1) weights.resize(layers, weights.front());
  if (weights.size() != layers) {
    throw InputError("--neuron-weight: there are {} for {}; give one in all, or one for each layer",
                     counted(weights.size(), "weight"), counted(layers, "layer"));
  }
  return weights;
}

}  // namespace

void GeneratorFlags::add_to(Command& command) {
  training.add_files(command, "the generator");
  command.add("--referee", &referee, "MODEL",
              "A second classifier that must keep each image's class; by default one is trained");
  command.add("--referee-preprocess", &referee_preprocess, "SPEC", "The referee's");
  command.add("--features", &features, "MODEL",
              "For photos: a pretrained network that helps the discriminator, such as a ResNet-18");
  command.add("--features-preprocess", &features_preprocess, "SPEC",
              "Default: its own metadata, else imagenet");
  command.section("Training");
  command
      .add("--recipe", &method, "NAME",
           "paper: the paper's networks, with tuned weights; printed: with its untuned loss")
      .choices({"valid", "paper", "printed"});
  command.add("--unbounded-error", &unbounded_error, "",
              "For --recipe paper: read its error term over logits, which draws stripes");
  command.add("--time", &time, "T", "For all stages; by default 10m, or the paper's epochs");
  command.add("--steps", &steps, "N", "GAN steps, and half as many for each earlier stage")
      .range(1, 1e12);
  command.add("--flip", &flip, "", "A mirrored image keeps its class, as with most photos");
  command.add("--error-weight", &error_weight, "W", "Weight of the error loss (lambda 1)")
      .range(0, 1e6);
  command
      .add("--neuron-weight", &neuron_weights, "W,...",
           "Weight of the neuron loss (lambda 2): one in all, or one for each layer")
      .commas();
  training.add_training(command, "64, 32 with --features, or the paper's", "0.001, or the paper's");
  command.section("Neurons");
  command.add("--layers", &layers, "A,B", "The tensors whose neurons it aims at").commas();
  command.add("--signed-neurons", &signed_neurons, "",
              "A neuron is the mean of its values, not of their absolute values");
  command.add("--nc-threshold", &threshold, "T", "The scaled value that activates a neuron")
      .range(0, 1);
  command.section("Model");
  model.add_to(command);
}

double GeneratorFlags::seconds() const {
  if (!time.empty()) return parse_duration("--time", time);
  return steps || paper() ? 0 : 600;
}

// The paper's values are those of its Table III.
GanSettings gan_settings(const GeneratorFlags& flags, const Model& model, bool old_checkpoint) {
  if (flags.unbounded_error && !flags.paper())
    throw InputError("--unbounded-error: is a reading of the paper's loss; add --recipe paper");
  const bool with_features = !flags.features.empty();
  if (with_features && flags.paper())
    throw InputError("--features: the paper's discriminator takes none; use --recipe valid");
  if (!with_features && !flags.features_preprocess.empty())
    throw InputError("--features-preprocess: there is no such network; give --features MODEL");
  const bool unbounded = old_checkpoint || flags.unbounded_error || flags.as_printed();
  const bool large = takes_large_networks(model.shape());
  const double paper_rate = large ? 4e-4 : 2e-4;
  // The paper's weights go with its unbounded reading. The others come from a grid search on
  // LeNet-1, which docs/results-fuzzgan.md has.
  const double paper_error_weight = !unbounded ? 0.02 : large ? 0.1 : 0.5;
  const double paper_neuron_weight = unbounded ? kPrintedNeuronWeight : 0.02;
  return {.batch = flags.training.batch.value_or(flags.paper()   ? 128
                                                 : with_features ? 32
                                                                 : 64),
          .rate = flags.training.rate.value_or(flags.paper() ? paper_rate : 1e-3),
          .error_weight = flags.error_weight.value_or(flags.paper()   ? paper_error_weight
                                                      : with_features ? 0.8
                                                                      : 0.4),
          .neuron_weights =
              neuron_weights(flags, model.layers().size(), flags.paper() ? paper_neuron_weight : 4),
          .threshold = flags.threshold,
          .flip = flags.flip,
          .unbounded_error = unbounded,
          .first_edition = old_checkpoint,
          .key = split_key(flags.training.seed, kGan)};
}

std::vector<double> weights_by_layer(const Model& model, const Samples& samples, WorkerPool& pool) {
  constexpr size_t kImages = 200;
  Images images{samples.images.shape, {}};
  for (const uint32_t row :
       spread_rows(samples.size(), std::min(kImages, samples.size()), samples.labels))
    images.add(samples.images[row]);
  const PredictionBatch results = ParallelPredictor(model, pool).predict(images.span());
  std::vector<double> weights;
  size_t first = 0;
  for (const int size : model.layer_sizes()) {
    double spread = 0;
    for (size_t i = 0; i < results.count; ++i) {
      const auto [low, high] = std::ranges::minmax(results.neurons(i).subspan(first, size));
      spread += (high - low) / static_cast<double>(results.count);
    }
    // To a power of two, so that another processor's rounding gives the same weights.
    const double round = spread > 0 ? std::exp2(std::round(std::log2(spread))) : 1;
    weights.push_back(kPrintedNeuronWeight / round);
    first += size;
  }
  return weights;
}

GeneratorInfo generator_info(const GeneratorFlags& flags, const Model& model) {
  const Shape shape = model.shape();
  if (std::min(shape.height, shape.width) < 8) {
    throw InputError("{}: its images ({}) are too small to generate; it must take 8x8 or more",
                     flags.model.path, shape.text());
  }
  return {.model_name = fs::path(flags.model.path).filename().string(),
          .model_hash = to_hex(model.hash()),
          .preprocess = model.preprocess().spec,
          .layers = model.layer_names(),
          .layer_sizes = model.layer_sizes(),
          .absolute = !flags.signed_neurons,
          .shape = shape,
          .classes = model.classes(),
          .noise_size =
              flags.paper() ? kPaperNoiseSize : valid_noise_size(shape, !flags.features.empty()),
          .method = flags.method,
          .referee = flags.referee.empty() ? flags.beside("referee.onnx").filename().string() : ""};
}

}  // namespace nnfuzz
