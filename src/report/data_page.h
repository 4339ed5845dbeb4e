// A page that its script builds from JSON, which the script only ever shows as text. It works
// offline.
#pragma once

#include <filesystem>

#include "base/console.h"
#include "base/json.h"

namespace nnfuzz {

// With no '<' left, nothing in it can end its element or open another.
std::string script_json(std::string_view json);

// `text` stands in where scripts do not run. `style` follows the report's own.
std::string data_page(const std::string& model, const std::string& text, std::string_view json,
                      std::string_view script, std::string_view style = {});

// As the page takes them. A file that cannot be read gives a warning, and none.
Json saved_marks(const std::filesystem::path& file, Console& console);

}  // namespace nnfuzz
