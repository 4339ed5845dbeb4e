// Reads the marks that a report's reader saved; see suite.h.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/syntax.h"
#include "base/text.h"
#include "store/suite.h"

namespace nnfuzz {

std::map<std::string, bool> read_marks(const std::filesystem::path& path) {
  constexpr int kFormatVersion = 1;
  const std::string text = read_text(path);
  require_json(text, path.string());
  const Json json = Json::parse(text);
  if (!json.is_object() || !json.value("format_version", Json()).is_number_integer()) {
    throw InputError("{}: is no list of marks; save it again from report.html", path.string());
  }
  if (json["format_version"] > kFormatVersion) {
    throw InputError("{}: holds marks of a newer format than this nnfuzz reads; upgrade nnfuzz",
                     path.string());
  }
  const Json marked = json.value("marks", Json::object());
  std::map<std::string, bool> marks;
  for (const auto& [id, mark] : marked.items()) {
    if (mark != "valid" && mark != "invalid") {
      throw InputError(R"({}: the mark of '{}' is neither "valid" nor "invalid"; correct it)",
                       path.string(), id);
    }
    marks[id] = mark == "valid";
  }
  return marks;
}

}  // namespace nnfuzz
