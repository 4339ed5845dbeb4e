#include "data/array.h"

#include <fmt/ranges.h>
#include <hwy/base.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kMaxHeaderBytes = 1 << 16;
constexpr size_t kMaxTextLength = 4096;

struct Header {
  StoredArray array;
  bool fortran = false;
  size_t bytes = 0;
};

template <typename T>
T load(const uint8_t* bytes, bool big_endian) {
  std::array<uint8_t, sizeof(T)> copy;
  std::memcpy(copy.data(), bytes, sizeof(T));
  if (big_endian) std::ranges::reverse(copy);
  return std::bit_cast<T>(copy);
}

template <typename T>
void decode_as(const uint8_t* bytes, bool big_endian, std::span<double> out) {
  for (size_t i = 0; i < out.size(); ++i) out[i] = load<T>(bytes + i * sizeof(T), big_endian);
}

[[noreturn]] void bad_header(const ByteStream& stream) {
  throw InputError("{}: has no valid .npy or IDX header; fetch or save it again", stream.name());
}

// The text between `open` and `close` after `key`, in the Python dictionary that heads a .npy file.
std::string_view field(std::string_view dictionary, std::string_view key, std::string_view open,
                       std::string_view close) {
  const size_t start = dictionary.find(':', dictionary.find(key));
  if (start == std::string_view::npos) return {};
  std::string_view rest = trim(dictionary.substr(start + 1));
  if (!open.empty()) {
    if (rest.find_first_of(open) != 0) return {};
    rest.remove_prefix(1);
  }
  return rest.substr(0, rest.find_first_of(close));
}

ArrayType parse_type(std::string_view descr, const std::string& name) {
  ArrayType type;
  type.size = 0;
  if (descr.size() >= 2) {
    type.big_endian = descr[0] == '>';
    type.kind = static_cast<ArrayType::Kind>(descr[1]);
    std::from_chars(descr.data() + 2, descr.data() + descr.size(), type.size);
  }
  if (type.kind == 'O') {
    throw InputError(
        "{}: holds pickled Python objects, which nnfuzz never loads; save a plain array of numbers",
        name);
  }
  const bool number = std::string_view("biuf").find(type.kind) != std::string_view::npos &&
                      std::has_single_bit(type.size) && type.size <= 8 &&
                      (type.kind != ArrayType::kFloat || type.size > 1);
  if (!number && !(type.text() && type.size > 0 && type.size <= kMaxTextLength)) {
    throw InputError("{}: holds {} values; save a plain array of integers or floats", name,
                     descr.empty() ? "structured" : descr.substr(0, 16));
  }
  if (type.kind == ArrayType::kUnicode) type.size *= 4;
  return type;
}

Header read_npy_header(ByteStream& stream) {
  const std::string rest = stream.read_string(4);  // of the magic string, then the version
  if (!rest.starts_with(kNpyMagic.substr(4)) || rest[2] < 1 || rest[2] > 3) bad_header(stream);
  std::array<uint8_t, 4> length_bytes{};
  const size_t length_size = rest[2] == 1 ? 2 : 4;
  stream.read({length_bytes.data(), length_size});
  const auto length = std::bit_cast<uint32_t>(length_bytes);
  if (length > kMaxHeaderBytes) bad_header(stream);
  const std::string dictionary = stream.read_string(length);
  const std::string_view order = trim(field(dictionary, "fortran_order", "", ",}"));
  if (order != "True" && order != "False") bad_header(stream);

  Header header{.fortran = order == "True", .bytes = 8 + length_size + length};
  header.array.type = parse_type(field(dictionary, "descr", "'\"", "'\""), stream.name());
  for (const std::string& part : split(field(dictionary, "shape", "(", ")"), ',')) {
    const std::string_view digits = trim(part);
    if (digits.empty()) continue;
    uint64_t& dim = header.array.dims.emplace_back();
    if (std::from_chars(digits.data(), digits.data() + digits.size(), dim).ec != std::errc()) {
      bad_header(stream);
    }
  }
  return header;
}

std::optional<ArrayType> idx_type(char code) {
  switch (code) {
    case 0x08:
      return ArrayType{ArrayType::kUnsigned, 1, true};
    case 0x09:
      return ArrayType{ArrayType::kSigned, 1, true};
    case 0x0b:
      return ArrayType{ArrayType::kSigned, 2, true};
    case 0x0c:
      return ArrayType{ArrayType::kSigned, 4, true};
    case 0x0d:
      return ArrayType{ArrayType::kFloat, 4, true};
    case 0x0e:
      return ArrayType{ArrayType::kFloat, 8, true};
    default:
      return std::nullopt;
  }
}

Header read_idx_header(ByteStream& stream, std::string_view magic) {
  if (!looks_like_idx(magic)) bad_header(stream);
  Header header{.bytes = size_t{4} + 4 * magic[3]};
  header.array.type = *idx_type(magic[2]);
  for (int i = 0; i < magic[3]; ++i) {
    std::array<uint8_t, 4> dim{};
    stream.read(dim);
    header.array.dims.push_back(load<uint32_t>(dim.data(), true));
  }
  return header;
}

void check_size(const StoredArray& array) {
  uint64_t room = kMaxArrayBytes / array.type.size;
  for (const uint64_t dim : array.dims) room /= std::max<uint64_t>(dim, 1);
  if (room == 0) {
    throw InputError("{}: declares the shape {}, over the limit of {} GiB; check the file",
                     array.name, array.dims_text(), kMaxArrayBytes >> 30);
  }
}

}  // namespace

void ArrayType::decode(const uint8_t* bytes, std::span<double> out) const {
  const auto sized = [&]<typename A, typename B, typename C, typename D>() {
    if (size == 1) return decode_as<A>(bytes, big_endian, out);
    if (size == 2) return decode_as<B>(bytes, big_endian, out);
    if (size == 4) return decode_as<C>(bytes, big_endian, out);
    return decode_as<D>(bytes, big_endian, out);
  };
  if (kind == kSigned) return sized.operator()<int8_t, int16_t, int32_t, int64_t>();
  if (kind != kFloat) return sized.operator()<uint8_t, uint16_t, uint32_t, uint64_t>();
  sized.operator()<uint8_t, uint16_t, float, double>();
  if (size == 2) {
    for (double& value : out)
      value = hwy::F32FromF16(hwy::BitCastScalar<hwy::float16_t>(static_cast<uint16_t>(value)));
  }
}

uint64_t StoredArray::count() const {
  uint64_t product = 1;
  for (const uint64_t dim : dims) product *= dim;
  return product;
}

std::string StoredArray::dims_text() const { return fmt::format("({})", fmt::join(dims, ", ")); }

bool looks_like_idx(std::string_view start) {
  return start.size() >= 4 && start[0] == 0 && start[1] == 0 && idx_type(start[2]) &&
         start[3] >= 1 && start[3] <= 4;
}

StoredArray read_array(const StreamOpener& open) {
  const auto stream = open();
  const std::string magic = stream->read_string(4);
  Header header =
      kNpyMagic.starts_with(magic) ? read_npy_header(*stream) : read_idx_header(*stream, magic);
  StoredArray& array = header.array;
  array.name = stream->name();
  check_size(array);
  stream->expect(array.count() * array.type.size);
  array.open = [open, bytes = header.bytes] {
    auto values = open();
    values->skip(bytes);
    return values;
  };
  if (header.fortran && array.dims.size() > 1 && array.count() > 0) {
    array.open = [stored = array] { return open_in_c_order(stored); };
  }
  return array;
}

}  // namespace nnfuzz
