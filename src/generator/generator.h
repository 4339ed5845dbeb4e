// A trained FuzzGAN generator: an ONNX file that draws an image from noise, a class and a neuron.
//
// Inputs: `noise` (float32, N x noise_size, standard normal), `class` (int64, N) and `neuron`
// (int64, N, counted through all layers). Output: `image` (float32, NCHW, RGB or grey, 0 to 1).
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "image/image.h"
#include "model/model.h"
#include "runtime/ort/session.h"

namespace nnfuzz {

// The ONNX metadata entry that holds GeneratorInfo.
inline constexpr const char* kGeneratorKey = "nnfuzz.generator";

// What a generator was trained for.
struct GeneratorInfo {
  std::string model_name;
  std::string model_hash;  // to_hex(Graph::hash())
  std::string preprocess;
  std::vector<std::string> layers;
  std::vector<int> layer_sizes;
  bool absolute = true;  // how neurons were measured; see Taps
  Shape shape;
  int classes = 0;
  int noise_size = 0;
  std::string method;
  // The file name of a referee that was trained with it and saved beside it; may be empty.
  std::string referee;
};

// The value for kGeneratorKey, with its format version.
std::string to_metadata(const GeneratorInfo& info);

struct Request {
  uint64_t key = 0;  // decides the noise
  int32_t label = 0;
  int32_t neuron = 0;
};

class Generator {
 public:
  // Throws InputError for a file that is no generator, or is of a newer format. It runs on the
  // device and the ONNX Runtime of the `model` that it is for.
  Generator(const std::filesystem::path& path, const ModelSpec& model);

  const GeneratorInfo& info() const { return info_; }
  uint64_t hash() const { return graph_.hash(); }
  // The taps that read the neurons which it aims at.
  Taps taps() const;
  // Throws InputError unless it was trained for this model, preprocessing and layers.
  void check_fits(const Model& model) const;
  // The model with those taps, checked. Preprocessing, size and layers default to the generator's.
  Model open_model(ModelSpec spec, const std::vector<std::string>& layers) const;

  // Draws one image a request, rounded to uint8. Safe from several threads.
  void draw(std::span<const Request> requests, Pixels images) const;

 private:
  Graph graph_;
  GeneratorInfo info_;
  Session session_;
};

}  // namespace nnfuzz
