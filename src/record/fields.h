// Stores a struct as a JSON object, from one list of its keys and members. A key that is absent
// leaves its member at the default, and one that is unknown is passed over; so a member can be
// added with no new format, as long as its default means what older runs did.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "base/json.h"

namespace nnfuzz {

struct FieldWriter {
  Json& json;
  template <typename T>
  void operator()(const char* key, const T& value) const {
    json[key] = value;
  }
};

struct FieldReader {
  const Json& json;
  template <typename T>
  void operator()(const char* key, T& value) const {
    if (json.contains(key)) json.at(key).get_to(value);
  }
  template <typename T>
  void operator()(const char* key, std::optional<T>& value) const {
    if (json.contains(key) && !json.at(key).is_null()) value = json.at(key).get<T>();
  }
};

}  // namespace nnfuzz

// `list(value, field)` calls field(key, member) for each member.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be put in parentheses
#define NNFUZZ_STORED(Type, list)                                                 \
  void to_json(Json& json, const Type& value) { list(value, FieldWriter{json}); } \
  void from_json(const Json& json, Type& value) { list(value, FieldReader{json}); }
// NOLINTEND(bugprone-macro-parentheses)

// For a struct whose members' names are its keys.
#define NNFUZZ_STORED_AS_NAMED NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
