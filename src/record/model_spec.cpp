#include "record/model_spec.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

using Triple = std::array<float, 3>;

std::optional<Triple> parse_triple(std::string_view text) {
  const std::vector<std::string> parts = split(text, ',');
  if (parts.size() != 1 && parts.size() != 3) return std::nullopt;
  Triple values{};
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = to_number<float>(trim(parts[i % parts.size()])).value_or(NAN);
    if (!std::isfinite(values[i])) return std::nullopt;
  }
  return values;
}

bool apply_preset(const std::string& name, Preprocess& result) {
  if (name == "raw") {
    result.divisor = 1;
  } else if (name == "signed") {
    result.divisor = 127.5F;
    result.mean = {1, 1, 1};
  } else if (name == "imagenet") {
    result.mean = {0.485F, 0.456F, 0.406F};
    result.deviation = {0.229F, 0.224F, 0.225F};
    result.framing = {Framing::kCrop};
  } else if (name == "caffe") {
    result.divisor = 1;
    result.mean = {103.939F, 116.779F, 123.68F};
    result.bgr = true;
    result.framing = {Framing::kCrop};
  } else {
    return name == "unit";
  }
  return true;
}

bool apply_framing(const std::string& part, Framing& framing) {
  static const std::map<std::string, Framing::Kind> kKinds = {
      {"stretch", Framing::kStretch},
      {"crop", Framing::kCrop},
      {"letterbox", Framing::kLetterbox},
      {"letterbox=corner", Framing::kCornerLetterbox}};
  if (const auto* filter = std::ranges::find(kFilterWords, part); filter != kFilterWords.end()) {
    framing.filter = static_cast<Framing::Filter>(filter - kFilterWords.begin());
  } else if (kKinds.contains(part)) {
    framing.kind = kKinds.at(part);
    framing.share = 0;
  } else if (part.starts_with("crop=") || part.starts_with("stretch=")) {
    const size_t sign = part.find('=');
    framing.kind = kKinds.at(part.substr(0, sign));
    framing.share = to_number<decltype(framing.share)>(part.substr(sign + 1)).value_or(0);
    return framing.share >= 0.1 && framing.share <= 1;
  } else {
    return false;
  }
  return true;
}

bool apply_part(const std::string& part, Preprocess& result) {
  if (part == "bgr" || part == "rgb") {
    result.bgr = part == "bgr";
  } else if (part == "invert") {
    result.inverted = true;
  } else if (const auto* word = std::ranges::find(kOrientationWords, part);
             word != kOrientationWords.end() && !part.empty()) {
    if (result.orientation != 1 && kOrientationWords[result.orientation] != part) return false;
    result.orientation = static_cast<int>(word - kOrientationWords.begin());
  } else if (part == "scrambled") {
    result.scrambled = true;
  } else if (part.starts_with("zoom=")) {
    result.zoom = to_number<double>(part.substr(5)).value_or(0);
    return result.zoom >= 0.1 && result.zoom <= 1;
  } else if (part == "alpha") {
    result.framing.alpha = true;
  } else if (part.starts_with("mean=")) {
    const auto mean = parse_triple(part.substr(5));
    if (!mean) return false;
    result.mean = *mean;
  } else if (part.starts_with("std=")) {
    const auto deviation = parse_triple(part.substr(4));
    if (!deviation || std::ranges::count(*deviation, 0) > 0) return false;
    result.deviation = *deviation;
  } else {
    return apply_framing(part, result.framing);
  }
  return true;
}

}  // namespace

Preprocess parse_preprocess(const std::string& spec) {
  Preprocess result{.spec = spec};
  const std::vector<std::string> parts = split(lower_case(spec), ':');
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string part(trim(parts[i]));
    if (!(i == 0 && apply_preset(part, result)) && !apply_part(part, result)) {
      throw InputError(
          "--preprocess: cannot read '{}'; use unit, raw, signed, imagenet, caffe, or mean=M:std=S "
          "with one or three numbers each (S not 0), then any of :bgr, :crop, :crop=0.95 (from 0.1 "
          "to 1), :letterbox, :bicubic, :nearest, :opencv, :invert, :transpose and :alpha "
          "(docs/models.md has all)",
          part);
    }
  }
  for (int channel = 0; channel < 3; ++channel) {
    if (result.inverted) {
      result.mean[channel] = 255 / result.divisor - result.mean[channel];
      result.deviation[channel] *= -1;
    }
    if (std::isfinite(result.apply(0, channel)) && std::isfinite(result.apply(255, channel)))
      continue;
    throw InputError("--preprocess: '{}' makes pixels infinite; check the mean and std", spec);
  }
  return result;
}

Device parse_device(const std::string& text) {
  if (text == "cpu") return {};
  const int index = text == "cuda"              ? 0
                    : text.starts_with("cuda:") ? to_number<int>(text.substr(5)).value_or(-1)
                                                : -1;
  if (index >= 0) return {.cuda = true, .index = index};
  throw InputError("--device: '{}' is no device; use cpu, cuda or cuda:N", text);
}

Optimization optimization_named(const std::string& name) {
  for (const auto& [known, level] : kOptimizations) {
    if (name == known) return level;
  }
  throw InputError("--optimization: '{}' is no level; use none, basic, extended or all", name);
}

RuntimeChoice runtime_of(const ModelSpec& spec) {
  if (spec.runtime.empty()) {
    const std::string extension = lower_case(std::filesystem::path(spec.path).extension().string());
    return {std::string(extension == ".xml"      ? kOpenVino
                        : extension == ".tflite" ? kLiteRt
                        : extension == ".module" ? "pytorch"
                        : extension == ".npz" || extension == ".npy" || extension == ".json"
                            ? kPredictions
                            : kOnnxRuntime)};
  }
  const std::string& text = spec.runtime;
  const size_t first = text.find(':');
  const size_t last = text.rfind(':');
  RuntimeChoice choice{lower_case(text.substr(0, first)),
                       first == text.npos ? "" : text.substr(last + 1)};
  if (choice.name == kPython && last > first + 1 && first != text.npos && !choice.option.empty()) {
    choice.file = text.substr(first + 1, last - first - 1);
    return choice;
  }
  choice.option = lower_case(choice.option);
  for (const char* known :
       {"onnxruntime", "openvino", "openvino:f32", "openvino:bf16", "openvino:f16", "openvino:auto",
        "litert", "litert:builtin", "pytorch", "predictions"}) {
    if (lower_case(text) == known) return choice;
  }
  throw InputError(
      "--runtime: '{}' is no runtime; use onnxruntime, openvino[:f32|bf16|f16|auto], "
      "litert[:builtin], pytorch, predictions or python:FILE.py:NAME",
      text);
}

}  // namespace nnfuzz
