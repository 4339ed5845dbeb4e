#include "base/yaml.h"

#include <yaml-cpp/yaml.h>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/syntax.h"

namespace nnfuzz {
namespace {

struct YamlBudget {
  uint64_t values = kMaxYamlValues;
  uint64_t bytes = 4 * kMaxYamlBytes;
};

Json from_yaml(const YAML::Node& node, int depth, YamlBudget& left) {
  constexpr int kDeepest = 32;
  const std::string& text = node.Scalar();
  if (depth > kDeepest || left.values-- == 0 || text.size() > left.bytes)
    throw YAML::Exception(node.Mark(), "it is past the limits of size or depth");
  left.bytes -= text.size();
  if (node.IsScalar()) {
    int64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return node.Tag() == "?" && std::to_string(number) == text ? Json(number) : Json(text);
  }
  Json json = node.IsMap() ? Json::object() : node.IsSequence() ? Json::array() : Json();
  for (const auto& entry : node) {
    if (node.IsMap()) {
      from_yaml(entry.first, depth, left);
      // Appended, since looking each key up first would take quadratic time.
      json.get_ref<Json::object_t&>().emplace_back(entry.first.Scalar(),
                                                   from_yaml(entry.second, depth + 1, left));
    } else {
      json.push_back(from_yaml(entry, depth + 1, left));
    }
  }
  return json;
}

}  // namespace

Json parse_yaml_file(const std::string& text, const std::string& file) try {
  if (text.size() > kMaxYamlBytes)
    throw InputError("{}: is over the limit of {} MiB for YAML; shorten it", file,
                     kMaxYamlBytes >> 20);
  YamlBudget left;
  return from_yaml(YAML::Load(text), 0, left);
} catch (const YAML::Exception& error) {
  const size_t line = std::max(error.mark.line, 0) + 1;
  refuse_syntax(file, std::min(line, line_at(text, text.size())), "YAML", error.msg);
}

std::optional<Json> parse_yaml(const std::string& text) try {
  return parse_yaml_file(text, "");
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace nnfuzz
