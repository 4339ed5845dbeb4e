// Quick lossless compression of bytes, as Zstandard frames. Any thread may call these.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nnfuzz {

std::string compressed(std::string_view bytes);
// Whether the bytes start as a Zstandard frame does.
bool is_compressed(std::string_view bytes);
// Empty for damaged bytes, and for those that would expand to more than `most`.
std::optional<std::string> decompressed(std::string_view bytes, size_t most);

}  // namespace nnfuzz
