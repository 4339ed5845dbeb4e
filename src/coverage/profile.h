// Each neuron's range over a training set, which KMNC, NBC and SNAC measure against.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace nnfuzz {

struct Profile {
  // Of the model that it was made on. A profile written by other means may leave these empty.
  std::string model;
  std::string model_hash;
  std::string preprocess;
  uint64_t images = 0;

  std::vector<std::string> layers;
  std::vector<int> layer_sizes;
  // One value a neuron, through all layers.
  std::vector<float> min;
  std::vector<float> max;
  std::vector<float> mean;

  // Of the ranges alone.
  uint64_t hash() const;
};

std::string serialize_profile(const Profile& profile);
// Throws InputError, whose message starts with `name`.
Profile parse_profile(const std::string& text, const std::string& name);
// Throws InputError if the profile lacks one of them.
Profile select_layers(const Profile& profile, const std::vector<std::string>& layers,
                      const std::string& name);

// Takes one image's neuron values at a time, passing over any that is not finite.
class Profiler {
 public:
  explicit Profiler(size_t neurons);
  void add(std::span<const float> values);
  // Fills the count of images and the ranges.
  void finish(Profile& profile) const;

 private:
  uint64_t images_ = 0;
  std::vector<float> min_;
  std::vector<float> max_;
  std::vector<double> sum_;
  std::vector<uint64_t> count_;
};

}  // namespace nnfuzz
