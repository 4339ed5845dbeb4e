#include "record/search_state.h"

namespace nnfuzz {
namespace {

// Each name, column and recipe is stored after its length.
void put_sized(std::string& bytes, std::string_view item) {
  put_number(bytes, static_cast<uint32_t>(item.size()));
  bytes += item;
}

std::optional<std::string_view> take_sized(std::string_view& bytes) {
  if (bytes.size() < sizeof(uint32_t)) return std::nullopt;
  const size_t size = take_number<uint32_t>(bytes);
  if (size > bytes.size()) return std::nullopt;
  const std::string_view item = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return item;
}

}  // namespace

SearchState::SearchState(std::string_view bytes) : fills_(true) {
  while (fits_ && !bytes.empty()) {
    const auto name = take_sized(bytes);
    const auto column = take_sized(bytes);
    expect(name && column);
    if (fits_) columns_.emplace(*name, *column);
  }
}

std::string SearchState::encode() const {
  std::string bytes;
  for (const auto& [name, column] : columns_) {
    put_sized(bytes, name);
    put_sized(bytes, column);
  }
  return bytes;
}

void SearchState::append(std::string& bytes, const Recipe& recipe) {
  put_sized(bytes, encode_recipe(recipe));
}

bool SearchState::take(std::string_view& bytes, Recipe& recipe) {
  const auto decoded = decode_recipe(take_sized(bytes).value_or(""));
  if (decoded) recipe = *decoded;
  return decoded.has_value();
}

}  // namespace nnfuzz
