#include "graph/tensor.h"

#include <fmt/ranges.h>
#include <hwy/base.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace nnfuzz {
namespace {

template <typename From, typename To>
void convert_from(const void* data, std::span<To> out) {
  const auto* bytes = static_cast<const char*>(data);
  for (size_t i = 0; i < out.size(); ++i) {
    From value;
    std::memcpy(&value, bytes + i * sizeof(From), sizeof(From));
    out[i] = static_cast<To>(+value);
  }
}

template <typename To>
void convert(ElementType type, const void* data, std::span<To> out) {
  switch (type) {
    case ElementType::kFloat32:
      return convert_from<float>(data, out);
    case ElementType::kFloat64:
      return convert_from<double>(data, out);
    case ElementType::kBool:
    case ElementType::kUint8:
      return convert_from<uint8_t>(data, out);
    case ElementType::kInt8:
      return convert_from<int8_t>(data, out);
    case ElementType::kFloat16:
    case ElementType::kUint16:
      return convert_from<uint16_t>(data, out);
    case ElementType::kInt16:
      return convert_from<int16_t>(data, out);
    case ElementType::kInt32:
      return convert_from<int32_t>(data, out);
    case ElementType::kInt64:
      return convert_from<int64_t>(data, out);
    default:
      throw std::logic_error("cannot convert a tensor of " + type_name(type));
  }
}

template <typename T>
void append(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

}  // namespace

size_t element_size(ElementType type) {
  switch (type) {
    case ElementType::kBool:
    case ElementType::kUint8:
    case ElementType::kInt8:
      return 1;
    case ElementType::kFloat16:
    case ElementType::kUint16:
    case ElementType::kInt16:
      return 2;
    case ElementType::kFloat32:
    case ElementType::kInt32:
      return 4;
    case ElementType::kFloat64:
    case ElementType::kInt64:
      return 8;
    default:
      return 0;
  }
}

bool is_floating(ElementType type) {
  return type == ElementType::kFloat16 || type == ElementType::kFloat32 ||
         type == ElementType::kFloat64;
}

std::string type_name(ElementType type) {
  static constexpr const char* kNames[] = {"no tensor", "float32", "uint8",   "int8",
                                           "uint16",    "int16",   "int32",   "int64",
                                           "string",    "bool",    "float16", "float64"};
  const auto index = static_cast<size_t>(type);
  return index < std::size(kNames) ? kNames[index] : fmt::format("ONNX type {}", index);
}

size_t element_count(const Dims& dims) {
  size_t count = 1;
  for (const int64_t dim : dims) {
    if (dim < 0 || __builtin_mul_overflow(count, dim, &count)) return 0;
  }
  return count;
}

std::string dims_text(const Dims& dims) {
  std::vector<std::string> parts;
  parts.reserve(dims.size());
  for (const int64_t dim : dims) parts.push_back(dim == kDynamic ? "?" : std::to_string(dim));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

void to_floats(ElementType type, const void* data, std::span<float> out) {
  if (type == ElementType::kFloat32 && !out.empty()) {
    std::memcpy(out.data(), data, out.size_bytes());
    return;
  }
  convert(type, data, out);
  if (type == ElementType::kFloat16) {
    for (float& value : out)
      value = hwy::F32FromF16(hwy::BitCastScalar<hwy::float16_t>(static_cast<uint16_t>(value)));
  }
}

Tensor Tensor::of_floats(Dims dims, std::span<const float> values, ElementType type) {
  Tensor tensor{type, std::move(dims), {}};
  tensor.bytes.reserve(values.size() * element_size(type));
  for (const float value : values) {
    if (type == ElementType::kFloat16) {
      append(tensor.bytes, hwy::BitCastScalar<uint16_t>(hwy::F16FromF32(value)));
    } else if (type == ElementType::kFloat64) {
      append(tensor.bytes, static_cast<double>(value));
    } else {
      append(tensor.bytes, value);
    }
  }
  return tensor;
}

Tensor Tensor::of_ints(Dims dims, std::span<const int64_t> values) {
  Tensor tensor{ElementType::kInt64, std::move(dims), {}};
  for (const int64_t value : values) append(tensor.bytes, value);
  return tensor;
}

std::vector<float> Tensor::floats() const {
  std::vector<float> values(bytes.size() / std::max<size_t>(element_size(type), 1));
  to_floats(type, bytes.data(), values);
  return values;
}

std::vector<int64_t> Tensor::ints() const {
  std::vector<int64_t> values(bytes.size() / std::max<size_t>(element_size(type), 1));
  if (!is_floating(type)) {
    convert(type, bytes.data(), std::span(values));
    return values;
  }
  std::ranges::transform(floats(), values.begin(), [](float value) {
    return std::isnan(value) ? 0 : static_cast<int64_t>(std::clamp(value, -0x1p62F, 0x1p62F));
  });
  return values;
}

}  // namespace nnfuzz
