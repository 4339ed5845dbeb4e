// Images in files of their own.
#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/memo.h"
#include "base/random.h"
#include "base/text.h"
#include "data/form.h"
#include "image/codec.h"
#include "image/exif.h"

namespace nnfuzz {
namespace {

class FileRows final : public ImageRows {
 public:
  struct Loaded {
    Image image;  // upright
    int orientation;
    std::string file;
  };

  FileRows(fs::path root, std::vector<std::string> files)
      : root_(std::move(root)), files_(std::move(files)), orientations_(files_.size(), 1) {
    count = files_.size();
  }

  void read(std::span<const uint32_t> rows, bool alpha, WorkerPool& pool, const Take& take,
            std::span<std::string> problems) override {
    pool.run(rows.size(), [&](int, size_t i) {
      throw_if_interrupted();
      const std::optional<Loaded> stored = load(rows[i], problems[i], alpha);
      if (!stored) return;
      orientations_[rows[i]] = stored->orientation;
      take(i, stored->image.shape, stored->image.pixels, stored->file);
    });
  }

  const std::string* file(uint32_t row) const override { return &files_[row]; }
  fs::path path(uint32_t row) const override { return image_path(root_, files_[row]); }
  int orientation(uint32_t row) const override { return orientations_[row]; }
  void note_orientation(uint32_t row, int orientation) override {
    orientations_[row] = orientation;
  }

  std::optional<Loaded> load(size_t row, std::string& problem, bool alpha = false) const {
    const fs::path path = image_path(root_, files_[row]);
    try {
      std::string file = read_file(path, kMaxImageFileBytes);
      StoredImage stored = decode_stored(file, path.string(), alpha);
      return Loaded{upright(std::move(stored.image), stored.orientation), stored.orientation,
                    std::move(file)};
    } catch (const InputError& error) {
      problem = error.what();
    } catch (const std::bad_alloc&) {
      problem =
          fmt::format("{}: is too large for the memory that is free; shrink it", path.string());
    }
    return std::nullopt;
  }

 private:
  fs::path root_;
  std::vector<std::string> files_;
  std::vector<uint8_t> orientations_;
};

// Also those that a limit passes over. It is done once, however often a command opens them.
void protect_files(const fs::path& root, const std::vector<std::string>& files, Console& console) {
  uint64_t hash = 0;
  for (const std::string& file : files) hash = split_key(hash, hash_text(file));
  remembered(to_hex(hash) + root.string(), console, [&] {
    for (const std::string& file : files) {
      throw_if_interrupted();
      protect_input(image_path(root, file));
    }
    return true;
  });
}

Shape first_readable_shape(const FileRows& rows, const DataRequest& request) {
  std::string first_problem;
  for (size_t row = 0; row < rows.count; ++row) {
    throw_if_interrupted();
    std::string problem;
    if (const auto stored = rows.load(row, problem)) return stored->image.shape;
    if (row == 0) first_problem = problem;
  }
  if (rows.count == 1) throw InputError("{}", first_problem);
  throw InputError("{}: none of its {} can be read. The first is {}", request.name(),
                   counted(rows.count, "image"), first_problem);
}

// Colour sets have a grey photo here and there, which may come first.
bool has_colour(const FileRows& rows) {
  const size_t probes = std::min<size_t>(rows.count, 32);
  for (size_t i = 0; i < probes; ++i) {
    std::string ignored;
    const auto stored = rows.load(i * rows.count / probes, ignored);
    if (stored && stored->image.shape.channels == 3) return true;
  }
  return false;
}

}  // namespace

std::unique_ptr<ImageRows> file_rows(const fs::path& root, std::vector<std::string> files,
                                     const DataRequest& request) {
  protect_files(root, files, request.console);
  auto rows = std::make_unique<FileRows>(root, std::move(files));
  rows->first_shape = first_readable_shape(*rows, request);
  rows->colour =
      rows->first_shape.channels == 3 || (request.options.shape.channels == 0 && has_colour(*rows));
  return rows;
}

fs::path image_path(const fs::path& root, const std::string& file) {
  const char* other_root = file.starts_with('/') ? std::getenv("NNFUZZ_FILE_ROOT") : nullptr;
  return other_root != nullptr ? fs::path(other_root + file) : root / file;
}

bool has_image_extension(std::string_view file) {
  static constexpr std::array<std::string_view, 17> kExtensions = {
      ".png",  ".jpg",  ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".gif", ".tif",
      ".tiff", ".heic", ".avif", ".ppm", ".pgm",  ".pbm",  ".pnm", ".jp2"};
  const size_t dot = file.rfind('.');
  return dot != std::string_view::npos &&
         std::ranges::count(kExtensions, lower_case(file.substr(dot))) != 0;
}

bool starts_as_image(const fs::path& path) {
  try {
    return looks_like_image(file_start(path));
  } catch (const InputError&) {
    return false;
  }
}

std::string file_start(const fs::path& path) {
  std::array<uint8_t, 512> start{};
  return std::string(as_text({start.data(), open_file(path)->read_some(start)}));
}

}  // namespace nnfuzz
