#include "generator/generator.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/random.h"
#include "model/classifier.h"

namespace nnfuzz {
namespace {

constexpr int kFormatVersion = 1;

void info_fields(auto& info, const auto& field) {
  field("model", info.model_name);
  field("model_hash", info.model_hash);
  field("preprocess", info.preprocess);
  field("layers", info.layers);
  field("layer_sizes", info.layer_sizes);
  field("absolute", info.absolute);
  field("classes", info.classes);
  field("noise_size", info.noise_size);
  field("recipe", info.method);
  field("referee", info.referee);
}

GeneratorInfo read_info(const Graph& graph) {
  const Json json = Json::parse(graph.metadata(kGeneratorKey), nullptr, false);
  if (!json.is_object()) {
    throw InputError("{}: is no generator; make one with `nnfuzz train-generator`", graph.name());
  }
  try {
    if (const int version = json.at("format_version"); version > kFormatVersion) {
      throw InputError(
          "{}: is a generator of format {}, newer than this nnfuzz reads; upgrade nnfuzz",
          graph.name(), version);
    }
    const Json& shape = json.at("shape");
    GeneratorInfo info{.shape = {shape.at(0), shape.at(1), shape.at(2)}};
    info_fields(info, [&](const char* key, auto& member) { json.at(key).get_to(member); });
    return info;
  } catch (const Json::exception& error) {
    throw InputError("{}: its metadata is damaged ({}); train it again", graph.name(),
                     error.what());
  }
}

}  // namespace

std::string to_metadata(const GeneratorInfo& info) {
  Json json{{"format_version", kFormatVersion},
            {"shape", {info.shape.height, info.shape.width, info.shape.channels}}};
  info_fields(info, [&](const char* key, const auto& member) { json[key] = member; });
  return json_text(json);
}

Generator::Generator(const std::filesystem::path& path, const ModelSpec& model)
    : graph_(Graph::load(path)),
      info_(read_info(graph_)),
      session_(graph_, {model.onnxruntime, model.device}) {}

Taps Generator::taps() const {
  return {.logits = true, .neurons = true, .layers = info_.layers, .absolute = info_.absolute};
}

void Generator::check_fits(const Model& model) const {
  if (to_hex(model.hash()) != info_.model_hash || model.shape() != info_.shape) {
    throw InputError(
        "{}: was trained for another model ({}), not for {}; give that model, or train a generator "
        "for this one",
        graph_.name(), info_.model_name, model.name());
  }
  if (model.preprocess().spec != info_.preprocess) {
    throw InputError("{}: was trained with --preprocess {}, not {}; give the same", graph_.name(),
                     info_.preprocess, model.preprocess().spec);
  }
  if (!model.layers().empty() && model.layer_names() != info_.layers) {
    throw InputError("{}: was trained for --layers {}; give the same, or leave the flag out",
                     graph_.name(), fmt::join(info_.layers, ","));
  }
}

Model Generator::open_model(ModelSpec spec, const std::vector<std::string>& layers) const {
  if (spec.preprocess.empty()) spec.preprocess = info_.preprocess;
  if (spec.height == 0) spec.height = info_.shape.height;
  if (spec.width == 0) spec.width = info_.shape.width;
  // Untapped first: another model would be refused for lacking the layers, which hides the cause.
  Model plain(spec);
  // The generator took it for a classifier.
  if (plain.task().parts.tags && spec.task.empty()) {
    spec.task = "classify";
    plain = Model(plain.file(), spec);
  }
  score_head(plain, "generate");
  plain.require_graph("has no neurons for a generator to aim at");
  check_fits(plain);
  Taps wanted = taps();
  if (!layers.empty()) wanted.layers = layers;
  Model model(plain.file(), spec, wanted);
  check_fits(model);
  return model;
}

void Generator::draw(std::span<const Request> requests, Pixels images) const {
  std::vector<float> noise;
  std::vector<int64_t> labels;
  std::vector<int64_t> neurons;
  for (const Request& request : requests) {
    Random random(request.key);
    for (int i = 0; i < info_.noise_size; ++i) noise.push_back(random.normal());
    labels.push_back(request.label);
    neurons.push_back(request.neuron);
  }
  const int64_t count = std::ssize(requests);
  const std::vector<float> values =
      session_
          .run({{"noise", Tensor::of_floats({count, info_.noise_size}, noise)},
                {"class", Tensor::of_ints({count}, labels)},
                {"neuron", Tensor::of_ints({count}, neurons)}},
               {"image"})[0]
          .floats();
  const size_t size = info_.shape.size();
  if (values.size() != requests.size() * size) {
    throw InputError("{}: does not draw {} images; train it again", graph_.name(),
                     info_.shape.text());
  }
  const size_t channels = info_.shape.channels;
  const size_t area = size / channels;
  for (size_t plane = 0; plane < requests.size() * channels; ++plane) {
    uint8_t* out = &images[plane / channels * size + plane % channels];
    for (size_t i = 0; i < area; ++i) {
      const float value = values[plane * area + i];
      out[i * channels] = value > 0 ? std::lrint(std::min(value, 1.0F) * 255) : 0;
    }
  }
}

}  // namespace nnfuzz
