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
  void operator()(const char* key, const auto& value) const { json[key] = value; }
};

struct FieldReader {
  const Json& json;
  template <typename T>
  void operator()(const char* key, T& value) const {
    if (!json.contains(key)) return;
    // The library would cast any real number to a whole one, which is undefined out of range.
    if constexpr (std::integral<T> ||
                  requires { requires std::integral<typename T::value_type>; }) {
      for (const Json& one : json.at(key)) {
        if (one.is_number_float() && (one < 0 || one > INT32_MAX))
          throw Json::type_error::create(302, std::string(key) + " is out of range", &one);
      }
    }
    json.at(key).get_to(value);
  }
  template <typename T>
  void operator()(const char* key, std::optional<T>& value) const {
    if (json.contains(key) && !json.at(key).is_null()) (*this)(key, value.emplace());
  }
};

}  // namespace nnfuzz

// `list(value, field)` calls field(key, member) for each member.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be put in parentheses
#define NNFUZZ_STORED(Type, list)                                                 \
  void to_json(Json& json, const Type& value) { list(value, FieldWriter{json}); } \
  void from_json(const Json& json, Type& value) { list(value, FieldReader{json}); }
// For a struct whose members' names are its keys.
#define NNFUZZ_FIELD(member) field(#member, stored.member);
#define NNFUZZ_STORED_AS_NAMED(Type, ...) \
  NNFUZZ_STORED(Type,                     \
                [](auto& stored, auto field) { NLOHMANN_JSON_PASTE(NNFUZZ_FIELD, __VA_ARGS__) })
// NOLINTEND(bugprone-macro-parentheses)
