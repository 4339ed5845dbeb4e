#include "base/text_blocks.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/file_facts.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

constexpr uint64_t kTextBlockBytes = uint64_t{1} << 18;

std::string_view marked_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe")) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff")) return "UTF-16BE";
  return "UTF-8";
}

}  // namespace

struct TextBlocks::State {
  XXH3_state_t hash{};
  fs::path path;
  std::ifstream file;
  uint64_t size = 0;
  uint64_t left = 0;     // bytes of the file
  std::string encoding;  // empty before the first block
  std::string bytes;     // read, and not yet decoded: part of a character, between blocks
  std::string text;
  bool started = false;       // whether there was any text but byte-order marks
  bool after_return = false;  // whether the text so far ended with "\r"

  void read() {
    const size_t held = bytes.size();
    const uint64_t count = std::min(left, kTextBlockBytes);
    bytes.resize(held + count);
    if (!file.read(bytes.data() + held, static_cast<std::streamsize>(count)))
      throw IoError("{}: reading failed; check the disk", path.string());
    XXH3_64bits_update(&hash, bytes.data() + held, count);
    left -= count;
    if (encoding.empty()) encoding = marked_encoding(bytes);
  }

  // False for bytes that are not valid.
  bool decode() {
    Recoded block = recode_start(bytes, encoding.c_str(), "UTF-8");
    text = std::move(block.text);
    bytes.erase(0, bytes.size() - block.left);
    return block.is_valid && (block.left == 0 || left > 0);
  }

  std::string_view plain_text() {
    const bool torn_line_end = after_return && text.starts_with('\n');
    after_return = text.ends_with('\r');
    if (text.find('\r') != text.npos) text = replace_all(text, {{"\r\n", "\n"}, {"\r", "\n"}});
    std::string_view plain = std::string_view(text).substr(torn_line_end ? 1 : 0);
    constexpr std::string_view kMark = "\xef\xbb\xbf";
    while (!started && plain.starts_with(kMark)) plain.remove_prefix(kMark.size());
    started = started || !plain.empty();
    return plain;
  }
};

TextBlocks::TextBlocks(const fs::path& path, uint64_t limit) : state_(std::make_unique<State>()) {
  state_->left = state_->size = size_within(path, limit);
  state_->path = path;
  state_->file.open(path, std::ios::binary);
  XXH3_64bits_reset(&state_->hash);
}

TextBlocks::~TextBlocks() = default;

std::string_view TextBlocks::next() {
  State& state = *state_;
  while (state.left > 0) {
    if (state.size > kShortFileBytes) throw_if_interrupted();
    state.read();
    if (!state.decode() || state.text.find('\0') != std::string::npos) {
      throw InputError(
          "{}: is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8",
          state.path.string());
    }
    if (const std::string_view text = state.plain_text(); !text.empty()) return text;
  }
  return {};
}

std::string TextBlocks::rest() {
  std::string text;
  text.reserve(state_->left);
  for (std::string_view block; !(block = next()).empty();) text += block;
  return text;
}

void TextBlocks::keep_hash() const {
  keep_file_hash(state_->path, XXH3_64bits_digest(&state_->hash));
}

std::string read_label_text(const fs::path& path) {
  TextBlocks blocks(path, kMaxTextBytes);
  std::string text = blocks.rest();
  blocks.keep_hash();
  return text;
}

}  // namespace nnfuzz
