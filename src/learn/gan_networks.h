// FuzzGAN's networks as ONNX graphs, sized from the image and the model under test.
//
// A generator has the inputs and output of source/generator.h. Inside, its encoder makes `encoded`
// and its reconstructor reads `transformed`. A discriminator takes `image` and gives `score` (the
// log-odds of being real) and `logits` (of the classes).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "generator/generator.h"
#include "graph/graph.h"

namespace nnfuzz {

int valid_noise_size(Shape shape, bool with_features);
// How a generator gets from its first grid to the image.
enum class Upsampling {
  kTransposed,  // convolutions
  kResized,     // and then convolved, which leaves no hatching
  kStyled,      // transposed convolutions, whose channels the request scales and shifts
};
Graph valid_generator(const GeneratorInfo& info, Upsampling upsampling, uint64_t key);
// It also takes `class`, which the score is conditioned on. For each of the feature `maps`, given
// by their dimensions, it takes one more input and gives one more score.
Graph valid_discriminator(const GeneratorInfo& info, const std::vector<Dims>& maps, uint64_t key);
std::string map_input(size_t index);
std::string map_score(size_t index);
// `map` in, `logits` out.
Graph map_classifier(const Dims& map, int classes, uint64_t key);
// For the warm-up: `image` and `class` in, the noise's `mean` and `log_variance` out.
Graph posterior_encoder(const GeneratorInfo& info, uint64_t key);

// The paper's Table II has small networks for digits and large ones for scenes.
inline bool takes_large_networks(Shape shape) { return shape.channels > 1 || shape.size() > 1024; }
constexpr int kPaperNoiseSize = 100;
// The output of one layer's transformer, which can be fed back as `transformed`.
std::string transformer_output(size_t layer);
Graph paper_generator(const GeneratorInfo& info, uint64_t key);
Graph paper_discriminator(const GeneratorInfo& info, uint64_t key);

// The layer of each neuron.
std::vector<int64_t> neuron_layers(const GeneratorInfo& info);

}  // namespace nnfuzz
