#include "report/data_page.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "report/plain_page.h"
#include "store/suite.h"

namespace nnfuzz {
namespace embedded {
std::string_view report_html();
std::string_view report_css();
std::string_view common_js();
}  // namespace embedded

std::string script_json(std::string_view json) { return replace_all(json, {{"<", "\\u003c"}}); }

std::string data_page(const std::string& model, const std::string& text, std::string_view json,
                      std::string_view script, std::string_view style) {
  return replace_all(embedded::report_html(),
                     {{"{{model}}", html_text(fs::path(model).filename().string())},
                      {"{{style}}", fmt::format("{}{}", embedded::report_css(), style)},
                      {"{{summary}}", html_text(text)},
                      {"{{data}}", script_json(json)},
                      {"{{script}}", fmt::format("{}{}", embedded::common_js(), script)}});
}

Json saved_marks(const fs::path& file, Console& console) {
  std::map<std::string, std::string> marks;
  try {
    if (!fs::exists(file)) return marks;
    for (const auto& [id, valid] : read_marks(file)) marks[id] = valid ? "valid" : "invalid";
  } catch (const InputError& error) {
    console.warn(error.what());
  }
  return marks;
}

}  // namespace nnfuzz
