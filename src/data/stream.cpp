#include "data/stream.h"

#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"

namespace nnfuzz {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 16;

class FileStream final : public ByteStream {
 public:
  explicit FileStream(const fs::path& path)
      : ByteStream(path.string()), size_(fs::file_size(path)), file_(gzopen(path.c_str(), "rb")) {
    if (file_ == nullptr) throw IoError("{}: cannot open it ({})", name(), std::strerror(errno));
    gzbuffer(file_, kBlockBytes);
    plain_ = gzdirect(file_) != 0;
  }
  ~FileStream() override { gzclose(file_); }

  size_t read_some(std::span<uint8_t> out) override {
    const size_t count = gzfread(out.data(), 1, out.size(), file_);
    int status = Z_OK;
    gzerror(file_, &status);
    if (status == Z_BUF_ERROR) cut_short();
    if (status != Z_OK) throw InputError("{}: is a damaged gzip file; fetch it again", name());
    return count;
  }

  void skip(uint64_t count) override {
    if (!plain_ || count < kBlockBytes) return ByteStream::skip(count);
    if (gzseek(file_, static_cast<z_off_t>(count), SEEK_CUR) < 0) cut_short();
  }

  void expect(uint64_t count) const override {
    if (plain_ && count + gztell(file_) > size_) cut_short();
    check_expansion(size_, count);
  }

 private:
  uint64_t size_;
  gzFile file_;
  bool plain_ = true;
};

class ZipStream final : public ByteStream {
 public:
  ZipStream(const std::string& name, std::shared_ptr<zip_t> archive, const zip_stat_t& member,
            uint64_t archive_size)
      : ByteStream(name),
        archive_(std::move(archive)),
        packed_(std::min<uint64_t>(member.comp_size, archive_size)),
        size_(member.size),
        file_(zip_fopen_index(archive_.get(), member.index, 0)) {
    if (file_ == nullptr) damaged(zip_strerror(archive_.get()));
  }
  ~ZipStream() override { zip_fclose(file_); }

  size_t read_some(std::span<uint8_t> out) override {
    const zip_int64_t count = zip_fread(file_, out.data(), out.size());
    if (count < 0) damaged(zip_file_strerror(file_));
    return count;
  }

  void skip(uint64_t count) override {
    // A deflated member can only be read through.
    if (packed_ != size_ || count < kBlockBytes || zip_file_is_seekable(file_) != 1)
      return ByteStream::skip(count);
    if (zip_fseek(file_, static_cast<zip_int64_t>(count), SEEK_CUR) != 0) cut_short();
  }

  void expect(uint64_t count) const override {
    if (count > size_) cut_short();
    check_expansion(packed_, count);
  }

 private:
  [[noreturn]] void damaged(const char* cause) const {
    throw InputError("{}: cannot be unpacked ({}); fetch or save it again", name(), cause);
  }

  std::shared_ptr<zip_t> archive_;
  uint64_t packed_;
  uint64_t size_;
  zip_file_t* file_;
};

class MemoryStream final : public ByteStream {
 public:
  MemoryStream(std::string name, std::shared_ptr<const std::string> bytes)
      : ByteStream(std::move(name)), bytes_(std::move(bytes)) {}

  size_t read_some(std::span<uint8_t> out) override {
    const size_t count = bytes_->copy(reinterpret_cast<char*>(out.data()), out.size(), at_);
    at_ += count;
    return count;
  }

 private:
  std::shared_ptr<const std::string> bytes_;
  size_t at_ = 0;
};

}  // namespace

void ByteStream::skip(uint64_t count) {
  std::array<uint8_t, kBlockBytes> block;
  while (count > 0) {
    throw_if_interrupted();
    const size_t step = std::min<uint64_t>(count, block.size());
    read({block.data(), step});
    count -= step;
  }
}

void ByteStream::read(std::span<uint8_t> out) {
  while (!out.empty()) {
    const size_t count = read_some(out);
    if (count == 0) cut_short();
    out = out.subspan(count);
  }
}

std::string ByteStream::read_string(size_t count) {
  std::string text(count, '\0');
  read({reinterpret_cast<uint8_t*>(text.data()), count});
  return text;
}

void ByteStream::finish() {
  uint8_t extra = 0;
  if (read_some({&extra, 1}) != 0) {
    throw InputError("{}: holds more data than its header declares; fetch or save it again", name_);
  }
}

void ByteStream::cut_short() const {
  throw InputError("{}: is cut short; fetch or save it again", name_);
}

void ByteStream::check_expansion(uint64_t packed, uint64_t unpacked) const {
  if (unpacked <= kFreeExpansionBytes || unpacked / kMaxExpansion <= packed) return;
  throw InputError(
      "{}: would expand from {} KiB to {} MiB, over the limit of {} times; if it is sound, save it "
      "uncompressed",
      name_, packed >> 10, unpacked >> 20, kMaxExpansion);
}

std::unique_ptr<ByteStream> open_file(const fs::path& path) {
  require_file(path);
  return std::make_unique<FileStream>(path);
}

StreamOpener in_memory(std::string name, std::string bytes) {
  return [name = std::move(name), held = std::make_shared<const std::string>(std::move(bytes))] {
    return std::make_unique<MemoryStream>(name, held);
  };
}

std::vector<ZipMember> open_zip(const fs::path& path) {
  int cause = ZIP_ER_OK;
  zip_t* opened = zip_open(path.c_str(), ZIP_RDONLY, &cause);
  if (cause == ZIP_ER_MULTIDISK)
    throw InputError("{}: is one part of a split archive; unpack it yourself", path.string());
  if (opened == nullptr) {
    throw InputError("{}: is a damaged or incomplete {}; fetch or save it again", path.string(),
                     path.extension() == ".npz" ? ".npz file" : "zip archive");
  }
  const std::shared_ptr<zip_t> archive(opened, zip_discard);
  const uint64_t size = fs::file_size(path);
  std::vector<ZipMember> members;
  for (zip_int64_t i = 0; i < zip_get_num_entries(opened, 0); ++i) {
    zip_stat_t member;
    if (zip_stat_index(opened, i, 0, &member) != 0) continue;
    const std::string name = fmt::format("{} ({})", path.string(), member.name);
    members.push_back(
        {member.name, [=] { return std::make_unique<ZipStream>(name, archive, member, size); }});
  }
  return members;
}

}  // namespace nnfuzz
