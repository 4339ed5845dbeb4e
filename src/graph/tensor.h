// Constant tensors as plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace nnfuzz {

// The numbers are ONNX's. Other ONNX types may occur, unnamed.
enum class ElementType : int {
  kUnknown = 0,
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
};

using Dims = std::vector<int64_t>;
constexpr int64_t kDynamic = -1;

// Zero for a type that is not named above.
size_t element_size(ElementType type);
bool is_floating(ElementType type);
std::string type_name(ElementType type);
size_t element_count(const Dims& dims);
// "[?, 1, 28, 28]".
std::string dims_text(const Dims& dims);

// Converts out.size() elements of a named type.
void to_floats(ElementType type, const void* data, std::span<float> out);

struct Tensor {
  ElementType type = ElementType::kFloat32;
  Dims dims;
  std::string bytes;  // little-endian, row-major

  // Converts the values to `type`, which is floating.
  static Tensor of_floats(Dims dims, std::span<const float> values,
                          ElementType type = ElementType::kFloat32);
  static Tensor of_ints(Dims dims, std::span<const int64_t> values);
  std::vector<float> floats() const;
  std::vector<int64_t> ints() const;
};

}  // namespace nnfuzz
