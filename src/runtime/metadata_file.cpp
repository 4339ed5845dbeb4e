#include "runtime/metadata_file.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/yaml.h"

namespace nnfuzz {
namespace {

// As Python prints it, but for the quotes around text.
std::string python_text(const Json& value) {
  if (value.is_null()) return "None";
  if (value == "true" || value == "false") return value == "true" ? "True" : "False";
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& [key, item] : value.items())
    parts.push_back((value.is_object() ? "'" + key + "': " : "") + python_text(item));
  return value.is_object() ? fmt::format("{{{}}}", fmt::join(parts, ", "))
                           : fmt::format("[{}]", fmt::join(parts, ", "));
}

}  // namespace

std::map<std::string, std::string> read_metadata_beside(const std::string& model) {
  const fs::path file = fs::path(model).replace_filename("metadata.yaml");
  if (std::error_code unreadable; lower_case(fs::path(model).extension().string()) != ".xml" ||
                                  !fs::is_regular_file(file, unreadable))
    return {};
  const std::optional<Json> stated = parse_yaml(read_text(file));
  if (!stated) throw InputError("{}: is not valid YAML; correct it", file.string());
  std::map<std::string, std::string> metadata;
  if (!stated->contains("names")) return metadata;
  for (const auto& [key, value] : stated->items())
    metadata[key] = key == "names" ? json_text(value) : python_text(value);
  return metadata;
}

}  // namespace nnfuzz
