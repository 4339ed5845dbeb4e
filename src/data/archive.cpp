#include "data/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <cerrno>
#include <clocale>
#include <cstring>
#include <fstream>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/scratch_folder.h"

namespace nnfuzz {
namespace {

struct Unpacked {
  std::string name;  // the archive's
  std::unique_ptr<ScratchFolder> folder;

  // A level down, so that a look for files beside the data finds no others.
  fs::path contents() const { return folder->path() / "data"; }
};

// By the archive's file.
std::map<fs::path, Unpacked>& unpacked() {
  static std::map<fs::path, Unpacked> all;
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
    if (archive_read_has_encrypted_entries(archive_) > 0)
      throw InputError("{}: is protected by a password; unpack it yourself, and name the folder",
                       request_.name());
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
    if (name == nullptr)
      throw InputError("{}: has a file whose name is not valid UTF-8; unpack it yourself",
                       request_.name());
    if (!is_inside(name)) {
      throw InputError(
          "{}: has a file named {:?}, which lies outside it; pack it again with relative names",
          request_.name(), name);
    }
    return folder_ / name;
  }

  [[noreturn]] void cannot_write(const fs::path& path, int cause) const {
    if (cause == ENAMETOOLONG || cause == ENOTDIR || cause == EISDIR || cause == EEXIST) {
      throw InputError("{}: has a file named {:?}, which {}; rename it, and pack it again",
                       request_.name(), path.lexically_relative(folder_).string(),
                       cause == ENAMETOOLONG ? "is too long a name"
                                             : "needs one name for both a file and a folder");
    }
    throw IoError("{}: cannot be unpacked into {} ({}); set TMPDIR to a folder with more room",
                  request_.name(), fs::temp_directory_path().string(), std::strerror(cause));
  }

  bool extract(archive_entry* entry) {
    const char* twin = archive_entry_hardlink(entry);
    if (twin == nullptr && archive_entry_filetype(entry) != AE_IFREG) return false;
    const fs::path path = place_of(archive_entry_pathname(entry));
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (error) cannot_write(path, error.value());
    if (twin != nullptr) {
      fs::create_hard_link(place_of(twin), path, error);
      return !error;
    }
    reserve(archive_entry_size(entry));
    std::ofstream file(path, std::ios::binary);
    if (!file) cannot_write(path, errno);
    while (const la_ssize_t size =
               check(archive_read_data(archive_, block_.data(), block_.size()))) {
      if (size < 0) check(ARCHIVE_FATAL);  // a wrong checksum is only a warning to libarchive
      reserve(size);
      written_ += size;
      if (!file.write(block_.data(), size)) cannot_write(path, errno);
    }
    if (!file.flush()) cannot_write(path, errno);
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
  if (!unpacked().contains(key)) {
    Unpacked copy{request.name(), std::make_unique<ScratchFolder>()};
    fs::create_directory(copy.contents());
    Unpacker(request, copy.contents()).run();
    unpacked().emplace(key, std::move(copy));
  }
  return unpacked().at(key).contents();
}

}  // namespace

bool is_unpacked(const fs::path& path) {
  return std::ranges::any_of(unpacked(), [&](const auto& entry) {
    return path.string().starts_with(entry.second.folder->path().string() + "/");
  });
}

std::string with_archive_names(std::string message) {
  for (const auto& [file, copy] : unpacked()) {
    const std::string folder = copy.contents().string();
    const std::string within = folder + "/";
    const std::string shown = copy.name + ":";
    message = replace_all(message, {{within, shown}, {folder, copy.name}});
  }
  return message;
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
  if (!request.part.empty() && fs::is_regular_file(inner / "data.yaml")) {
    DataRequest config = whole.inside((inner / "data.yaml").lexically_relative(whole.path));
    config.part = request.part;
    return config;
  }
  if (!request.part.empty())
    throw InputError("{}: holds no \"{}\"; name a folder or file in it", request.name(),
                     request.part);
  return whole;
}

}  // namespace nnfuzz
