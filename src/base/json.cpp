#include "base/json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace nnfuzz {

std::string json_text(const Json& json, int indent) {
  std::string raw = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  if (raw.find('\xc2') == std::string::npos) return raw;
  // JSON allows the controls from U+0080 to U+009F as they are, and terminals obey them.
  std::string text;
  for (size_t i = 0; i < raw.size(); ++i) {
    if (raw[i] == '\xc2' && static_cast<uint8_t>(raw[i + 1]) < 0xa0) {
      text += fmt::format("\\u{:04x}", static_cast<uint8_t>(raw[++i]));
    } else {
      text += raw[i];
    }
  }
  return text;
}

}  // namespace nnfuzz
