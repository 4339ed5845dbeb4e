// Bytes read in order, from plain files, gzip files and the members of zip archives.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace nnfuzz {

// Every failure is an InputError that starts with name().
class ByteStream {
 public:
  explicit ByteStream(std::string name) : name_(std::move(name)) {}
  virtual ~ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;

  const std::string& name() const { return name_; }
  // Fills as much of `out` as the stream still holds.
  virtual size_t read_some(std::span<uint8_t> out) = 0;
  virtual void skip(uint64_t count);
  // Refuses, without reading them, `count` bytes that cannot be there or would expand too far.
  virtual void expect(uint64_t /*count*/) const {}

  void read(std::span<uint8_t> out);
  std::string read_string(size_t count);
  // Call after the last byte: compressed streams verify their checksum only then.
  void finish();

 protected:
  [[noreturn]] void cut_short() const;
  void check_expansion(uint64_t packed, uint64_t unpacked) const;

 private:
  std::string name_;
};

// Opens a stream at its start, any number of times.
using StreamOpener = std::function<std::unique_ptr<ByteStream>()>;

// A gzip file, told by content, is unpacked.
std::unique_ptr<ByteStream> open_file(const std::filesystem::path& path);

StreamOpener in_memory(std::string name, std::string bytes);

struct ZipMember {
  std::string name;
  StreamOpener open;
};

std::vector<ZipMember> open_zip(const std::filesystem::path& path);

}  // namespace nnfuzz
