#include "runtime/processors.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "runtime/config_specs.h"

namespace nnfuzz {
namespace {

struct Normalisation {
  std::array<double, 3> mean;
  std::array<double, 3> deviation;
};

constexpr Normalisation kHalves{{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}};
constexpr Normalisation kImageNet{{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
constexpr Normalisation kOpenAi{{0.48145466, 0.4578275, 0.40821073},
                                {0.26862954, 0.26130258, 0.27577711}};
constexpr int kPillowBilinear = 2;
constexpr int kPillowBicubic = 3;

// What `size` means where it is a bare number.
enum class Sides { kBoth, kShort };

int side_in(const Json& config, const char* key) {
  return size_in(config.value(key, Json())).first;
}

void resize_short_side(Json& config, double side) {
  config["size"] = {{"shortest_edge", static_cast<int>(side > 0 ? std::min(side, 1e6) : 0)}};
}

void as_convnext(Json& config) {
  constexpr int kStretchesFrom = 384;
  if (side_in(config, "size") >= kStretchesFrom) config.erase("crop_pct");
}

void as_levit(Json& config) {
  if (config["size"].contains("shortest_edge"))
    resize_short_side(config, 256.0 / 224 * side_in(config, "size"));
}

void as_poolformer(Json& config) {
  resize_short_side(config, side_in(config, "size") / config["crop_pct"].get<double>());
  config.erase("crop_pct");
}

void as_mobilevit(Json& config) { config["do_normalize"] = false; }

// It keeps `size` / `crop_size` of the short side, and then resizes that to `size`.
void as_perceiver(Json& config) {
  if (config["do_center_crop"] != true) return;
  const int whole = side_in(config, "crop_size");
  config["crop_size"] = config["size"];
  resize_short_side(config, whole);
}

struct Processor {
  std::string_view names;        // of its classes, in lower case and without their endings
  std::string_view model_types;  // the others that use it
  const Normalisation* normalisation;
  int filter;
  Sides sides;
  int size;
  int crop = 0;
  std::string_view others = "{}";  // further defaults, and those that differ from the usual
  void (*adjust)(Json&) = nullptr;
};

using enum Sides;

// As in transformers 5.
constexpr Processor kProcessors[] = {
    {"vit", "swin swinv2 dinat ijepa vit_mae vit_msn swiftformer", &kHalves, kPillowBilinear, kBoth,
     224},
    {"deit", "", &kHalves, kPillowBicubic, kBoth, 256, 224},
    {"beit", "data2vec-vision", &kHalves, kPillowBicubic, kBoth, 224, 224,
     R"({"do_center_crop": false})"},
    {"convnext", "convnextv2 cvt resnet regnet", &kHalves, kPillowBicubic, kShort, 384, 0,
     R"({"crop_pct": 0.875})", as_convnext},
    {"levit", "", &kImageNet, kPillowBicubic, kShort, 224, 224, "{}", as_levit},
    {"mobilevit", "mobilevitv2", &kHalves, kPillowBicubic, kShort, 224, 256,
     R"({"do_flip_channel_order": true})", as_mobilevit},
    {"mobilenetv1 mobilenetv2", "mobilenet_v1 mobilenet_v2", &kHalves, kPillowBilinear, kShort, 256,
     224},
    {"efficientnet", "", &kHalves, kPillowBicubic, kBoth, 346, 289,
     R"({"do_center_crop": false, "include_top": true, "rescale_offset": false})"},
    {"poolformer", "", &kImageNet, kPillowBicubic, kShort, 224, 224, R"({"crop_pct": 0.9})",
     as_poolformer},
    {"pvt", "pvt_v2", &kImageNet, kPillowBicubic, kBoth, 224},
    {"perceiver", "", &kImageNet, kPillowBicubic, kBoth, 224, 256, "{}", as_perceiver},
    {"clip chineseclip bit", "dinov2 focalnet hiera", &kOpenAi, kPillowBicubic, kShort, 224, 224},
    {"siglip", "", &kHalves, kPillowBicubic, kBoth, 224},
    {"blip", "", &kOpenAi, kPillowBicubic, kBoth, 384},
    {"dinov3vit", "dinov3_vit", &kImageNet, kPillowBilinear, kBoth, 224},
    {"segformer", "upernet", &kImageNet, kPillowBilinear, kBoth, 512},
    {"detr conditionaldetr deformabledetr rfdetr yolos maskformer mask2former",
     "conditional_detr deformable_detr lw_detr rf_detr table-transformer", &kImageNet,
     kPillowBilinear, kShort, 800},
    {"rtdetr", "rt_detr rt_detr_v2 d_fine deimv2", &kImageNet, kPillowBilinear, kBoth, 640, 0,
     R"({"do_normalize": false})"},
    {"dpt", "depth_anything", &kHalves, kPillowBicubic, kBoth, 384},
};

bool lists(std::string_view words, const std::string& word) {
  return !word.empty() && std::ranges::count(split(words, ' '), word) > 0;
}

const Processor* find_processor(const Json& stated, const Json& model_type) {
  Json named = stated.value("image_processor_type", Json());
  if (named.is_null()) named = stated.value("feature_extractor_type", Json());
  const bool by_model = named.is_null();
  if (by_model && !model_type.is_string()) return nullptr;
  std::string name = lower_case((by_model ? model_type : named).get<std::string>());
  name = name.substr(0, std::min(name.find("imageprocessor"), name.find("featureextractor")));
  const auto* found = std::ranges::find_if(kProcessors, [&](const Processor& one) {
    return lists(one.names, name) || (by_model && lists(one.model_types, name));
  });
  return found == std::end(kProcessors) ? nullptr : found;
}

}  // namespace

Json completed_processor(const Json& stated, const Json& model_type) {
  const Processor* kind = find_processor(stated, model_type);
  if (kind == nullptr) return stated;
  Json config{{"do_normalize", true},
              {"image_mean", kind->normalisation->mean},
              {"image_std", kind->normalisation->deviation},
              {"resample", kind->filter},
              {"size", kind->size},
              {"do_center_crop", kind->crop > 0}};
  if (kind->crop > 0) config["crop_size"] = kind->crop;
  config.update(Json::parse(kind->others));
  for (const auto& [key, value] : stated.items()) {
    // A processor that has no default for one of these ignores it.
    const bool foreign = lists("crop_pct include_top rescale_offset do_flip_channel_order", key) &&
                         !config.contains(key);
    if (!value.is_null() && !foreign) config[key] = value;
  }
  if (const Json size = config["size"]; size.is_number()) {
    config["size"] = kind->sides == kBoth ? Json{{"height", size}, {"width", size}}
                                          : Json{{"shortest_edge", size}};
  }
  if (kind->adjust != nullptr) kind->adjust(config);
  return config;
}

}  // namespace nnfuzz
