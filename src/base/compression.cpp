#include "base/compression.h"

#include <zstd.h>

#include <memory>
#include <new>

namespace nnfuzz {

std::string compressed(std::string_view bytes) {
  constexpr int kQuickest = 1;
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  const size_t room = ZSTD_compressBound(bytes.size());
  const auto buffer = std::make_unique_for_overwrite<char[]>(room);
  if (!context) throw std::bad_alloc();
  const size_t size =
      ZSTD_compressCCtx(context.get(), buffer.get(), room, bytes.data(), bytes.size(), kQuickest);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return {buffer.get(), size};
}

bool is_compressed(std::string_view bytes) { return bytes.starts_with("\x28\xb5\x2f\xfd"); }

std::optional<std::string> decompressed(std::string_view bytes, size_t most) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  // The codes for a size that is unknown or unreadable are the two largest numbers.
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > most) return std::nullopt;
  std::string whole(size, '\0');
  if (ZSTD_decompressDCtx(context.get(), whole.data(), size, bytes.data(), bytes.size()) != size)
    return std::nullopt;
  return whole;
}

}  // namespace nnfuzz
