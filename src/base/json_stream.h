// Parses JSON as it arrives, and hands over the entries of long lists so that they need not be
// held. Boost.JSON does the parsing: it takes text in parts, and is several times faster than
// nlohmann's.
#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nnfuzz {

class JsonStream {
 public:
  static constexpr size_t kDeepest = 1000;

  // With the key of the entry's list, and its place there.
  using Take = std::function<void(std::string_view list, size_t place, nlohmann::json& entry)>;

  // `lists` are keys of the outermost object; "" stands for an outermost list.
  explicit JsonStream(std::vector<std::string> lists = {}, Take take = {});
  ~JsonStream();

  // The next part of the text. False from an error in the syntax onwards.
  bool write(std::string_view text);
  // The whole value, in which those lists are empty. Nothing if the text is not JSON, has a number
  // that is too large, or is nested over kDeepest deep; see refuse_json.
  std::optional<nlohmann::json> finish();

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

// The same for a whole text. Throws Interrupted.
std::optional<nlohmann::json> parse_json(std::string_view text);

// Throws the InputError that says why parse_json or a JsonStream rejected this text.
[[noreturn]] void refuse_json(std::string_view text, const std::string& file);

}  // namespace nnfuzz
