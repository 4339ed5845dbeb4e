#include "data/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <clocale>
#include <cstdlib>
#include <fstream>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"

namespace nnfuzz {
namespace {

struct Unpacked {
  std::map<fs::path, fs::path> folders;  // by archive

  ~Unpacked() {
    std::error_code ignored;
    for (const auto& [archive, folder] : folders) fs::remove_all(folder, ignored);
  }
};

Unpacked& unpacked() {
  static Unpacked all;
  return all;
}

bool is_inside(const fs::path& name) {
  return !name.is_absolute() && std::ranges::count(name, fs::path("..")) == 0;
}

// Only plain files are made, and never a link, so nothing that is written can lead outside.
class Unpacker {
 public:
  Unpacker(const DataRequest& request, fs::path folder)
      : request_(request),
        folder_(std::move(folder)),
        limit_(std::clamp(kMaxExpansion * fs::file_size(request.path), kFreeExpansionBytes,
                          kMaxUnpackedBytes)),
        // libarchive gives names in the thread's encoding.
        utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)),
        outer_(uselocale(utf8_)),
        archive_(archive_read_new()) {}
  ~Unpacker() {
    archive_read_free(archive_);
    uselocale(outer_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;

  void run() {
    archive_read_support_filter_gzip(archive_);
    archive_read_support_filter_bzip2(archive_);
    archive_read_support_filter_xz(archive_);
    archive_read_support_filter_zstd(archive_);
    archive_read_support_format_tar(archive_);
    archive_read_support_format_zip(archive_);
    check(archive_read_open_filename(archive_, request_.path.c_str(), block_.size()));
    size_t links = 0;
    archive_entry* entry = nullptr;
    for (size_t count = 1; check(archive_read_next_header(archive_, &entry)) != ARCHIVE_EOF;
         ++count) {
      throw_if_interrupted();
      if (count > kMaxArchiveEntries) too_large(counted(kMaxArchiveEntries, "file"));
      if (request_.console.status_due())
        request_.console.status("Unpacking " + counted(count, "file"));
      if (archive_entry_filetype(entry) != AE_IFDIR && !extract(entry)) ++links;
    }
    if (links > 0)
      request_.console.warn(
          fmt::format("{}: passed over {} or the like", request_.name(), counted(links, "link")));
  }

 private:
  la_ssize_t check(la_ssize_t status) const {
    if (status >= ARCHIVE_WARN) return status;
    const char* cause = archive_error_string(archive_);
    throw InputError("{}: cannot be unpacked ({}); fetch it again, or unpack it yourself",
                     request_.name(), cause != nullptr ? cause : "it is damaged");
  }

  [[noreturn]] void too_large(const std::string& limit) const {
    throw InputError(
        "{}: unpacks to more than its limit of {}; unpack it yourself, and name the folder",
        request_.name(), limit);
  }

  void reserve(uint64_t bytes) const {
    if (bytes > limit_ - written_) too_large(with_commas(limit_ >> 20) + " MiB");
  }

  fs::path place_of(const char* name) const {
    if (name == nullptr || !is_inside(name)) {
      throw InputError(
          "{}: has a file named {:?}, which lies outside it; pack it again with relative names",
          request_.name(), name != nullptr ? name : "");
    }
    return folder_ / name;
  }

  bool extract(archive_entry* entry) {
    const char* twin = archive_entry_hardlink(entry);
    if (twin == nullptr && archive_entry_filetype(entry) != AE_IFREG) return false;
    const fs::path path = place_of(archive_entry_pathname(entry));
    fs::create_directories(path.parent_path());
    if (twin != nullptr) {
      std::error_code error;
      fs::create_hard_link(place_of(twin), path, error);
      return !error;
    }
    reserve(archive_entry_size(entry));
    std::ofstream file(path, std::ios::binary);
    while (const la_ssize_t size =
               check(archive_read_data(archive_, block_.data(), block_.size()))) {
      if (size < 0) check(ARCHIVE_FATAL);  // a wrong checksum is only a warning to libarchive
      reserve(size);
      written_ += size;
      file.write(block_.data(), size);
    }
    if (!file.flush())
      throw IoError("{}: cannot be unpacked into {}; free some space, or set TMPDIR",
                    request_.name(), folder_.string());
    return true;
  }

  const DataRequest& request_;
  fs::path folder_;
  uint64_t limit_;
  uint64_t written_ = 0;
  locale_t utf8_;
  locale_t outer_;
  archive* archive_;
  std::string block_ = std::string(1 << 16, '\0');
};

fs::path contents_of(const DataRequest& request) {
  const fs::path key = fs::canonical(request.path);
  if (!unpacked().folders.contains(key)) {
    std::string folder = fs::absolute(fs::temp_directory_path() / "nnfuzz-XXXXXX").string();
    if (mkdtemp(folder.data()) == nullptr) throw IoError("{}: cannot be made; set TMPDIR", folder);
    try {
      fs::create_directory(folder + "/data");
      Unpacker(request, folder + "/data").run();
    } catch (...) {
      fs::remove_all(folder);
      throw;
    }
    unpacked().folders[key] = folder;
  }
  return unpacked().folders[key] / "data";
}

}  // namespace

bool is_unpacked(const fs::path& path) {
  return std::ranges::any_of(unpacked().folders, [&](const auto& entry) {
    return path.string().starts_with(entry.second.string() + "/");
  });
}

DataRequest unpack(const DataRequest& request) {
  if (is_unpacked(request.path))
    throw InputError("{}: is an archive within an archive; unpack the outer one", request.name());
  DataRequest whole{contents_of(request), "", request.options, request.console, request.name()};
  // Down through any wrapping, to the part that was named or to data that is no folder of images.
  fs::path inner = whole.path;
  while (true) {
    if (!request.part.empty() && is_inside(request.part) && fs::exists(inner / request.part))
      return whole.inside((inner / request.part).lexically_relative(whole.path));
    if (!cifar_batches(inner).empty())
      return {inner, request.part, request.options, request.console, request.name()};
    const std::vector<fs::path> entries = visible_entries(inner);
    if (entries.size() != 1) break;
    inner = entries[0];
    if (fs::is_directory(inner)) continue;
    if (has_image_extension(inner.string())) break;
    return {inner, request.part, request.options, request.console, request.name()};
  }
  if (!request.part.empty())
    throw InputError("{}: holds no \"{}\"; name a folder or file in it", request.name(),
                     request.part);
  return whole;
}

}  // namespace nnfuzz
