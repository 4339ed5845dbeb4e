#include "coverage/profile.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "record/fields.h"

namespace nnfuzz {
namespace {

constexpr int kFormatVersion = 1;

uint64_t hash_floats(const std::vector<float>& values) {
  return hash_bytes(
      {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(float)});
}

void add_layer(Profile& profile, const std::string& name, std::span<const float> min,
               std::span<const float> max, std::span<const float> mean) {
  profile.layers.push_back(name);
  profile.layer_sizes.push_back(static_cast<int>(min.size()));
  profile.min.insert(profile.min.end(), min.begin(), min.end());
  profile.max.insert(profile.max.end(), max.begin(), max.end());
  profile.mean.insert(profile.mean.end(), mean.begin(), mean.end());
}

std::span<const float> layer_of(const Profile& profile, const std::vector<float>& values,
                                size_t layer) {
  const int* sizes = profile.layer_sizes.data();
  return std::span(values).subspan(std::reduce(sizes, sizes + layer), sizes[layer]);
}

}  // namespace

uint64_t Profile::hash() const { return split_key(hash_floats(min), hash_floats(max)); }

std::string serialize_profile(const Profile& profile) {
  Json json{{"format_version", kFormatVersion}, {"model", profile.model},
            {"model_hash", profile.model_hash}, {"preprocess", profile.preprocess},
            {"images", profile.images},         {"layers", Json::array()}};
  for (size_t i = 0; i < profile.layers.size(); ++i) {
    json["layers"].push_back({{"name", profile.layers[i]},
                              {"min", layer_of(profile, profile.min, i)},
                              {"max", layer_of(profile, profile.max, i)},
                              {"mean", layer_of(profile, profile.mean, i)}});
  }
  return json_text(json) + "\n";
}

Profile parse_profile(const std::string& text, const std::string& name) {
  const auto damaged = [&](std::string_view cause) {
    return InputError(
        "{}: is no profile, or a damaged one ({}); make it again with `nnfuzz profile`", name,
        cause.substr(0, 200));
  };
  try {
    const Json json = Json::parse(text);
    if (const Json& version = json.at("format_version"); version > kFormatVersion) {
      throw InputError(
          "{}: is a profile of format {}, newer than this nnfuzz reads; upgrade nnfuzz", name,
          json_text(version));
    }
    Profile profile{json.value("model", ""), json.value("model_hash", ""),
                    json.value("preprocess", "")};
    FieldReader{json}("images", profile.images);
    for (const Json& layer : json.at("layers")) {
      const std::vector<float> min = layer.at("min");
      const std::vector<float> max = layer.at("max");
      const std::vector<float> mean = layer.at("mean");
      if (mean.size() != min.size() || !std::ranges::equal(min, max, std::less_equal{})) {
        throw damaged("a layer's min, max and mean do not go together");
      }
      add_layer(profile, layer.at("name"), min, max, mean);
    }
    if (profile.min.empty()) throw damaged("it has no neurons");
    return profile;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw damaged(cause.substr(cause.find(' ') + 1));
  }
}

Profile select_layers(const Profile& profile, const std::vector<std::string>& layers,
                      const std::string& name) {
  Profile part{profile.model, profile.model_hash, profile.preprocess, profile.images};
  for (const std::string& layer : layers) {
    const size_t index = std::ranges::find(profile.layers, layer) - profile.layers.begin();
    if (index == profile.layers.size()) {
      throw InputError("{}: has no layer '{}'; profile again with the same --layers", name, layer);
    }
    add_layer(part, layer, layer_of(profile, profile.min, index),
              layer_of(profile, profile.max, index), layer_of(profile, profile.mean, index));
  }
  return part;
}

Profiler::Profiler(size_t neurons)
    : min_(neurons, std::numeric_limits<float>::max()),
      max_(neurons, std::numeric_limits<float>::lowest()),
      sum_(neurons),
      count_(neurons) {}

void Profiler::add(std::span<const float> values) {
  ++images_;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    // Adding zero turns -0 into 0, so that equal ranges have equal hashes.
    min_[i] = std::min(min_[i], values[i] + 0.0F);
    max_[i] = std::max(max_[i], values[i] + 0.0F);
    sum_[i] += values[i];
    ++count_[i];
  }
}

void Profiler::finish(Profile& profile) const {
  profile.images = images_;
  profile.min = min_;
  profile.max = max_;
  profile.mean.assign(sum_.size(), 0);
  for (size_t i = 0; i < sum_.size(); ++i) {
    if (count_[i] == 0) {
      profile.min[i] = profile.max[i] = 0;
    } else {
      profile.mean[i] = static_cast<float>(sum_[i] / static_cast<double>(count_[i]));
    }
  }
}

}  // namespace nnfuzz
