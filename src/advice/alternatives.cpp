#include "advice/alternatives.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace nnfuzz {
namespace {

using Starts = std::initializer_list<const char*>;

std::vector<std::string> parts_but(const std::string& spec, Starts dropped) {
  std::vector<std::string> parts = split(lower_case(spec), ':');
  std::erase_if(parts, [&](const std::string& part) {
    return std::ranges::any_of(dropped,
                               [&](const char* start) { return trim(part).starts_with(start); });
  });
  return parts;
}

// With `added`, if that is not empty, in the place of the parts that start as any of `dropped` do.
std::string with_part(const std::string& spec, Starts dropped, const std::string& added) {
  std::vector<std::string> parts = parts_but(spec, dropped);
  if (parts.empty()) parts.emplace_back("unit");
  if (!added.empty()) parts.push_back(added);
  return fmt::to_string(fmt::join(parts, ":"));
}

std::string with_framing(const std::string& spec, const std::string& framing) {
  return with_part(spec, {"crop", "stretch", "letterbox"}, framing);
}

std::vector<std::string> normalisations(Shape shape, bool fine) {
  if (shape.channels == 1) return {"unit", "raw", "signed", "mean=0.1307:std=0.3081"};
  // After ImageNet's, the statistics that tutorials use for CIFAR-10, and CLIP's.
  const bool small = shape.width <= 64;
  std::vector<std::string> all{
      "unit", "raw", small ? "mean=0.4914,0.4822,0.4465:std=0.247,0.2435,0.2616" : "imagenet",
      "signed", "caffe"};
  if (fine)
    all.emplace_back(small ? "imagenet" : "mean=0.4815,0.4578,0.4082:std=0.2686,0.2613,0.2758");
  return all;
}

std::string with_normalisation(const Model& model, const std::string& values, Reach reach) {
  const Preprocess& now = model.preprocess();
  const Preprocess preset = parse_preprocess(values);
  std::vector<std::string> parts =
      parts_but(now.spec, {"unit", "raw", "signed", "imagenet", "caffe", "mean=", "std=", "rgb"});
  if (preset.bgr) std::erase(parts, "bgr");
  if (preset.framing.kind == Framing::kCrop) std::erase(parts, "crop");
  parts.insert(parts.begin(), values);
  std::string spec = fmt::to_string(fmt::join(parts, ":"));
  const Framing::Kind kind = parse_preprocess(spec).framing.kind;
  if (kind == now.framing.kind || !reach.framing) return spec;
  if (now.framing.kind == Framing::kCrop) return spec + ":crop";
  // A classifier that takes such a preset mostly takes its crop too. That would cut objects off.
  return model.task().parts.located() ? spec + ":stretch" : spec;
}

}  // namespace

const std::string& usual_spec(const Model& model) {
  const bool by_custom = model.described_preprocess().empty() && model.head().is_fed_in_one_way;
  return by_custom ? model.head().usual_preprocess : model.described_preprocess();
}

std::vector<Model> alternatives(const Model& model, Reach reach) {
  const Preprocess& now = model.preprocess();
  const Shape shape = model.shape();
  const bool located = model.task().parts.located();
  std::vector<Model> all;
  if (model.is_recorded()) return all;
  const auto add = [&](const std::string& spec) { all.push_back(model.with_preprocess(spec)); };
  const auto toggle = [&](const char* part, bool on) {
    add(with_part(now.spec, {part}, on ? "" : part));
  };
  for (const std::string& values : normalisations(shape, reach.fine))
    add(with_normalisation(model, values, reach));
  if (shape.channels == 3) add(with_part(now.spec, {"bgr", "rgb"}, now.bgr ? "rgb" : "bgr"));
  if (!located) add(with_framing(now.spec, "crop"));
  add(with_framing(now.spec, "stretch"));
  if (!located) add(with_framing(now.spec, "crop=1"));
  if (!now.framing.pads() && (located || reach.rare)) add(with_framing(now.spec, "letterbox"));
  if (reach.rare) toggle("invert", now.inverted);
  if (reach.rare && !located && shape.height == shape.width && !now.is_faulty())
    toggle("transpose", now.is_transposed());
  if (reach.alpha && !located) toggle("alpha", now.framing.alpha);
  if (reach.rare && model.input().flat && shape.channels > 1) {
    ModelSpec spec = model.spec();
    spec.layout = model.input().planar ? "nhwc" : "nchw";
    all.emplace_back(model.file(), spec);
  }
  return all;
}

}  // namespace nnfuzz
