// A user's XML file, with errors by line.
#pragma once

#include <pugixml.hpp>
#include <string>

#include "base/syntax.h"

namespace nnfuzz {

// Throws InputError.
inline pugi::xml_document parse_xml(const std::string& text, const std::string& file) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_string(text.c_str());
  if (!parsed) refuse_syntax(file, line_at(text, parsed.offset), "XML", parsed.description());
  return document;
}

inline size_t line_of(pugi::xml_node node, const std::string& text) {
  return line_at(text, node.offset_debug());
}

}  // namespace nnfuzz
