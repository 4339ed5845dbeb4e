// Arrays in NumPy's .npy format or in MNIST's IDX format, read as streams.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/stream.h"

namespace nnfuzz {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
// How many values a reader converts at a time.
constexpr size_t kValueBlock = 1024;

struct ArrayType {
  // NumPy's letters.
  enum Kind : char {
    kBool = 'b',
    kSigned = 'i',
    kUnsigned = 'u',
    kFloat = 'f',
    kBytes = 'S',
    kUnicode = 'U'
  };
  Kind kind = kUnsigned;
  size_t size = 1;  // in bytes
  bool big_endian = false;

  bool text() const { return kind == kBytes || kind == kUnicode; }
  // Converts out.size() numbers.
  void decode(const uint8_t* bytes, std::span<double> out) const;
};

struct StoredArray {
  std::string name;  // for messages
  ArrayType type;
  std::vector<uint64_t> dims;
  // The values of an array that is stored in Fortran order, in C order. It has two axes or more,
  // and is not empty. Each `block_bytes` of rows cost one pass over the file.
  StreamOpener open;

  uint64_t count() const;
  // "(60000, 28, 28)"
  std::string dims_text() const;
};

// Whether a file that starts with these four bytes is in IDX format.
bool looks_like_idx(std::string_view start);

// Reads the header of either format, and checks it against the limits and the stream's size. Arrays
// of Python objects are refused: reading them would run code from the file.
StoredArray read_array(const StreamOpener& open);

// The values in C order. `stored` opens to them in Fortran order, has two axes or more, and is not
// empty. Each row is spread over the whole file, so every `block_bytes` of rows cost one pass over
// it.
std::unique_ptr<ByteStream> open_in_c_order(const StoredArray& stored,
                                            size_t block_bytes = size_t{1} << 27);

}  // namespace nnfuzz
