// Writes .npz files, one row at a time.
#include <zip.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "data/array.h"
#include "data/writer.h"

namespace nnfuzz {
namespace {

// A column as the rows of a .npy file.
struct Rows {
  std::string type;
  std::string row_dims;
  size_t count = 0;
  size_t row_bytes = 0;
  std::function<void(size_t, Pixels)> fill;
};

Rows rows_of(const ImageStream& images) {
  const Shape shape = images.shape;
  return {"|u1", fmt::format(" {}, {}, {}", shape.height, shape.width, shape.channels),
          images.count, shape.size(), std::cref(images.fill)};
}

template <typename T>
Rows rows_of(const std::vector<T>& numbers) {
  return {std::is_same_v<T, float> ? "<f4" : "<i8", "", numbers.size(), sizeof(T),
          [&](size_t i, Pixels out) { std::memcpy(out.data(), &numbers[i], sizeof(T)); }};
}

Rows rows_of(const FloatRows& rows) {
  return {"<f4", fmt::format(" {}", rows.width), rows.values.size() / rows.width,
          rows.width * sizeof(float), [&](size_t i, Pixels out) {
            std::memcpy(out.data(), &rows.values[i * rows.width], out.size());
          }};
}

// File names need not be UTF-8; every byte is some character in Latin-1.
std::string to_utf32(const std::string& text) {
  if (auto wide = recode(text, "UTF-8", "UTF-32LE")) return *wide;
  return *recode(text, "ISO-8859-1", "UTF-32LE");
}

Rows rows_of(const std::vector<std::string>& texts) {
  size_t longest = 4;
  for (const std::string& text : texts) longest = std::max(longest, to_utf32(text).size());
  return {fmt::format("<U{}", longest / 4), "", texts.size(), longest, [&](size_t i, Pixels out) {
            std::fill(std::ranges::copy(to_utf32(texts[i]), out.begin()).out, out.end(), 0);
          }};
}

std::vector<uint8_t> npy_header(const Rows& rows) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPrefix = kNpyMagic.size() + 4;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},{}), }}",
                                 rows.type, rows.count, rows.row_dims);
  text.append(kAlignment - 1 - (kPrefix + text.size()) % kAlignment, ' ') += '\n';
  text = std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size()) + '\0' + text;
  return {text.begin(), text.end()};
}

// Feeds one .npy file to libzip, which asks for its bytes when the archive is closed.
class NpySource {
 public:
  NpySource(Rows rows, std::exception_ptr& failure)
      : rows_(std::move(rows)),
        pending_(npy_header(rows_)),
        size_(pending_.size() + rows_.count * rows_.row_bytes),
        failure_(failure) {}

  static zip_int64_t serve(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& self = *static_cast<NpySource*>(state);
    switch (command) {
      case ZIP_SOURCE_READ:
        return self.read({static_cast<uint8_t*>(data), length});
      case ZIP_SOURCE_STAT: {
        auto* stat = static_cast<zip_stat_t*>(data);
        stat->size = self.size_;
        stat->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      }
      case ZIP_SOURCE_ERROR: {
        const zip_error_t error{.zip_err = ZIP_ER_READ};
        return zip_error_to_data(&error, data, length);
      }
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
      default:
        return 0;
    }
  }

 private:
  // No exception may pass through libzip.
  zip_int64_t read(Pixels out) try {
    if (used_ == pending_.size() && next_row_ < rows_.count) {
      throw_if_interrupted();
      pending_.resize(rows_.row_bytes);
      rows_.fill(next_row_++, pending_);
      used_ = 0;
    }
    const size_t count = std::min(out.size(), pending_.size() - used_);
    std::copy_n(pending_.data() + used_, count, out.data());
    used_ += count;
    return static_cast<zip_int64_t>(count);
  } catch (...) {
    failure_ = std::current_exception();
    return -1;
  }

  Rows rows_;
  std::vector<uint8_t> pending_;
  uint64_t size_;
  std::exception_ptr& failure_;
  size_t used_ = 0;
  size_t next_row_ = 0;
};

bool add_member(zip_t* archive, const std::string& name, NpySource& npy) {
  zip_source_t* source = zip_source_function(archive, NpySource::serve, &npy);
  const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  // With a fixed date, the same columns give the same bytes.
  constexpr zip_uint16_t kFirstOf1980 = 1 << 5 | 1;
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, kFirstOf1980, 0) == 0;
}

}  // namespace

void write_npz(const fs::path& path, const std::vector<NamedColumn>& columns) {
  replace_file(path, [&](const fs::path& temporary) {
    std::exception_ptr failure;
    std::deque<NpySource> sources;
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
        zip_open(temporary.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
    bool written = archive != nullptr;
    for (const NamedColumn& column : columns) {
      sources.emplace_back(
          std::visit([](const auto& values) { return rows_of(values); }, column.values), failure);
      written = written && add_member(archive.get(), column.name + ".npy", sources.back());
    }
    if (written && zip_close(archive.get()) == 0) {
      std::ignore = archive.release();  // zip_close has freed it
      return;
    }
    if (failure) std::rethrow_exception(failure);
    throw IoError("{}: cannot write it ({}); free some space or write elsewhere", path.string(),
                  archive ? zip_strerror(archive.get()) : std::strerror(errno));
  });
}

}  // namespace nnfuzz
