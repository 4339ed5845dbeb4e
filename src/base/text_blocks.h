// A text file a block at a time, so that a large one takes little memory and Ctrl-C stops it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace nnfuzz {

class TextBlocks {
 public:
  // Throws InputError for a file that is missing or has over `limit` bytes.
  TextBlocks(const std::filesystem::path& path, uint64_t limit);
  ~TextBlocks();

  // The next part of what read_text gives, valid until the next call; empty at the end. Throws
  // InputError or Interrupted.
  std::string_view next();
  // All that is left.
  std::string rest();
  // At the end, spares hash_file another pass over the file for the rest of the command.
  void keep_hash() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// read_text for a file that has a whole dataset's labels, and so may be hashed as DATA.
std::string read_label_text(const std::filesystem::path& path);

}  // namespace nnfuzz
