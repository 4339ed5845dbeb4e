#include "runtime/description.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/syntax.h"
#include "base/text.h"
#include "base/yaml.h"
#include "record/model_spec.h"
#include "runtime/config_specs.h"
#include "runtime/processors.h"
#include "runtime/signature.h"

namespace nnfuzz {
namespace {

constexpr const char* kMetadata = "the model's metadata";
// The two parts of a SPEC, as a worker makes them from TFLite's metadata or OpenVINO's rt_info.
constexpr const char* kValuesKey = "nnfuzz.values";
constexpr const char* kFramingKey = "nnfuzz.framing";

// In Ultralytics' words, where "segment" is a detector that gives a mask for each object.
constexpr std::pair<const char*, const char*> kTasksOfArchitectures[] = {
    {"depth_pro", "metric depth"},
    {"zoedepth", "metric depth"},
    {"glpn", "metric depth"},
    {"ForDepthEstimation", "depth"},
    {"ForObjectDetection", "detect"},
    {"ForSemanticSegmentation", "semantic"},
    {"ForInstanceSegmentation", "segment"},
    {"ForUniversalSegmentation", "segment"},
    {"DetrForSegmentation", "segment"},
    {"depth_anything", "depth"}};

// The file's folder, and that of each link on the way to it. Hugging Face's repositories keep their
// exports in onnx/, below their configs.
std::vector<fs::path> folders_of(fs::path file) {
  constexpr int kMostLinks = 8;
  std::vector<fs::path> folders;
  for (int link = 0; !file.empty() && link < kMostLinks; ++link) {
    const fs::path folder = file.parent_path();
    folders.push_back(folder);
    if (fs::absolute(file).parent_path().filename() == "onnx")
      folders.push_back((folder / "..").lexically_normal());
    std::error_code no_link;
    file = folder / fs::read_symlink(file, no_link);
    if (no_link) break;
  }
  return folders;
}

// Older configs have no `pretrained_cfg`, and hold its keys themselves.
const Json* timm_part(const Json& config) {
  const Json& part = config.contains("pretrained_cfg") ? config["pretrained_cfg"] : config;
  return part.contains("input_size") && part.contains("mean") && part.contains("std") ? &part
                                                                                      : nullptr;
}

// From a list, or a map from each of the numbers 0 to n - 1. Otherwise empty.
std::vector<std::string> names_in(const Json& json) {
  if (!json.is_structured()) return {};
  std::vector<std::string> names(json.size());
  for (const auto& [key, name] : json.items()) {
    const size_t number = std::strtoul(key.c_str(), nullptr, 10);
    if (number >= names.size() || std::to_string(number) != key || name.is_structured()) return {};
    names[number] = name.is_string() ? name.get<std::string>() : name.dump();
  }
  return names;
}

}  // namespace

std::vector<std::string> labels_in_graph(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    std::vector<std::string> names =
        node.attribute("classlabels_strings", std::vector<std::string>{});
    if (node.op == "ArrayFeatureExtractor" && node.inputs[0] == "classes") {
      names = graph.constant_texts("classes");
    }
    for (const int64_t number :
         node.attribute("classlabels_ints", node.attribute("classlabels_int64s", Dims())))
      names.push_back(std::to_string(number));
    for (size_t i = 0; i < names.size(); ++i) {
      if (names[i] != std::to_string(i)) return names;
    }
  }
  return {};
}

Description::Description(const Graph& graph, const std::string& path)
    : graph_(graph),
      config_(read_beside(path, "config.json")),
      processor_(read_beside(path, "preprocessor_config.json")) {
  try {
    if (processor_.value) {
      processor_.value = std::make_shared<const Json>(completed_processor(
          *processor_.value, config_.value ? config_.value->value("model_type", Json()) : Json()));
    }
    const std::string spec = preprocess({224, 224, 3}, false).value;
    if (!spec.empty() && graph.metadata(kPreprocessKey).empty()) parse_preprocess(spec);
  } catch (const std::exception& error) {
    cautions_.push_back(
        fmt::format("passed over {}, whose preprocessing cannot be read ({}); give --preprocess",
                    !graph.metadata(kValuesKey).empty() ? kMetadata
                    : processor_.value                  ? processor_.from
                                                        : config_.from,
                    error.what()));
    if (!graph.metadata(kValuesKey).empty())
      graph_ = graph.edited({.metadata = {{kValuesKey, ""}}});
    config_ = processor_ = {};
  }
}

Description::File Description::read_beside(const std::string& path, const char* name) {
  for (const fs::path& folder : folders_of(path)) {
    const fs::path file = folder / name;
    if (std::error_code unreadable; !fs::is_regular_file(file, unreadable)) continue;
    try {
      const std::string text = read_text(file);
      Json json = Json::parse(text, nullptr, false);
      if (json.is_discarded()) require_json(text, file.string());
      if (!json.is_object()) throw InputError("{}: is no JSON object; correct it", file.string());
      return {std::make_shared<const Json>(std::move(json)), file.string()};
    } catch (const InputError& error) {
      cautions_.push_back(fmt::format("passed over {}", error.what()));
    }
    break;
  }
  return {};
}

void Description::expect_classes(int classes) {
  if (!config_.value) return;
  const Json& config = *config_.value;
  const Json stated = config.contains("id2label") ? Json(config["id2label"].size())
                                                  : config.value("num_classes", Json());
  if (!stated.is_number_integer() || stated == classes || (stated == 1 && classes == 2)) return;
  if (processor_.value || timm_part(config) != nullptr) {
    cautions_.push_back(fmt::format(
        "passed over {}, which is for {} classes, not {}; give --preprocess if it needs one",
        config_.from, stated.dump(), classes));
  }
  config_ = processor_ = {};
}

Stated<std::pair<int, int>> Description::size() const {
  const Json* timm = config_.value ? timm_part(*config_.value) : nullptr;
  const auto of = [](const File& file, const char* key) {
    return file.value ? file.value->value(key, Json()) : Json();
  };
  for (const auto& [size, from] : std::initializer_list<Stated<Json>>{
           {parse_yaml(graph_.metadata("imgsz")).value_or(Json()), kMetadata},
           {timm != nullptr ? timm->at("input_size") : Json(), config_.from},
           {of(processor_, of(processor_, "do_center_crop") == true ? "crop_size" : "size"),
            processor_.from},
           {of(processor_, "pad_size"), processor_.from},
           {of(config_, "image_size"), config_.from}}) {
    if (const auto sides = size_in(size); std::min(sides.first, sides.second) > 0)
      return {sides, from};
  }
  return {};
}

bool is_ultralytics_rtdetr(const Graph& graph) {
  const std::string words = lower_case(graph.metadata("head") + graph.metadata("description"));
  return words.find("rtdetr") != words.npos || words.find("rt-detr") != words.npos;
}

Stated<std::string> Description::preprocess(Shape shape, bool raw) const {
  if (const std::string own = graph_.metadata(kPreprocessKey); !own.empty())
    return {own, kMetadata};
  const auto stated = [&](const ConfigSpec& spec, const std::string& from) {
    return Stated<std::string>{(raw ? "raw" : spec.values) + spec.framing, from};
  };
  if (!graph_.metadata("imgsz").empty() && !graph_.metadata("task").empty()) {
    const char* framing = task() == "classify"            ? ":crop=1"
                          : is_ultralytics_rtdetr(graph_) ? ":stretch"
                                                          : ":letterbox";
    return stated({"unit", framing}, kMetadata);
  }
  const std::string framing = graph_.metadata(kFramingKey);
  if (const std::string values = graph_.metadata(kValuesKey); !values.empty())
    return stated({short_values(values), framing.empty() ? ":stretch" : framing}, kMetadata);
  if (const Json* timm = config_.value ? timm_part(*config_.value) : nullptr)
    return stated(timm_spec(*timm, shape), config_.from);
  if (processor_.value) return stated(processor_spec(*processor_.value, shape), processor_.from);
  return {};
}

Stated<std::vector<std::string>> Description::class_names() const {
  if (auto names = names_in(Json::parse(graph_.metadata(kClassesKey), nullptr, false));
      !names.empty())
    return {names, kMetadata};
  if (auto names = names_in(parse_yaml(graph_.metadata("names")).value_or(Json())); !names.empty())
    return {names, kMetadata};
  for (const char* key : {"id2label", "label_names"}) {
    auto names =
        config_.value ? names_in(config_.value->value(key, Json())) : std::vector<std::string>{};
    // Hugging Face makes these up for a model that has none.
    if (!names.empty() && names[0] != "LABEL_0") return {names, config_.from};
  }
  return {};
}

bool Description::reduces_labels() const {
  if (!processor_.value) return false;
  const Json& processor = *processor_.value;
  return processor.value("do_reduce_labels", processor.value("reduce_labels", Json())) == true;
}

std::string Description::task() const {
  if (std::string own = graph_.metadata("task"); !own.empty() || !config_.value) return own;
  // Older configs name no architecture, but some types of model have only one.
  const std::string kinds = json_text(config_.value->value("architectures", Json())) +
                            json_text(config_.value->value("model_type", Json()));
  if (config_.value->value("depth_estimation_type", Json()) == "metric") return "metric depth";
  for (const auto& [word, task] : kTasksOfArchitectures) {
    if (kinds.find(word) != std::string::npos) return task;
  }
  const Json problem = config_.value->value("problem_type", Json());
  return problem.is_string() ? problem.get<std::string>() : "";
}

}  // namespace nnfuzz
