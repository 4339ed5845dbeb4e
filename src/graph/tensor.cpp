#include "graph/tensor.h"

#include <fmt/ranges.h>
#include <hwy/base.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include "base/bytes.h"

namespace nnfuzz {
namespace {

// Calls `visit` with a zero of the type that holds one element, if it is a number.
void with_element(ElementType type, const auto& visit) {
  using enum ElementType;
  if (type == kFloat32) visit(float{});
  if (type == kFloat64) visit(double{});
  if (type == kUint8 || type == kBool) visit(uint8_t{});
  if (type == kInt8) visit(int8_t{});
  if (type == kUint16 || type == kFloat16) visit(uint16_t{});
  if (type == kInt16) visit(int16_t{});
  if (type == kInt32) visit(int32_t{});
  if (type == kInt64) visit(int64_t{});
}

template <typename To>
void convert(ElementType type, const void* data, std::span<To> out) {
  if (element_size(type) == 0)
    throw std::logic_error("cannot convert a tensor of " + type_name(type));
  with_element(type, [&](auto value) {
    for (size_t i = 0; i < out.size(); ++i) {
      std::memcpy(&value, static_cast<const char*>(data) + i * sizeof(value), sizeof(value));
      out[i] = static_cast<To>(+value);
    }
  });
}

}  // namespace

size_t element_size(ElementType type) {
  size_t size = 0;
  with_element(type, [&](auto value) { size = sizeof(value); });
  return size;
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
      put_number(tensor.bytes, hwy::BitCastScalar<uint16_t>(hwy::F16FromF32(value)));
    } else if (type == ElementType::kFloat64) {
      put_number(tensor.bytes, static_cast<double>(value));
    } else {
      put_number(tensor.bytes, value);
    }
  }
  return tensor;
}

Tensor Tensor::of_ints(Dims dims, std::span<const int64_t> values) {
  Tensor tensor{ElementType::kInt64, std::move(dims), {}};
  for (const int64_t value : values) put_number(tensor.bytes, value);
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
