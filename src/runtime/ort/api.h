// Calls to ONNX Runtime's C API, with exceptions for its failures and owners for its objects.
#pragma once

#include <onnxruntime_c_api.h>

#include <memory>
#include <stdexcept>

#include "graph/tensor.h"

namespace nnfuzz {

// What the runtime said, on one line and with no file or fix.
class OrtFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename T>
using OrtOwned = std::unique_ptr<T, void (*)(T*)>;

struct OrtTensorType {
  ElementType element = ElementType::kUnknown;
  Dims dims;
};

class OrtCalls {
 public:
  // The runtime's version is 1.N for an API of N. A newer one has all the older APIs.
  static constexpr int kApi = 20;

  explicit OrtCalls(const OrtApi& api) : api_(&api) {}

  // The header is newer than kApi, and has functions that may not be called.
  const OrtApi* operator->() const { return api_; }
  // Throws OrtFailure for any status but success.
  void check(OrtStatus* status) const;
  // The result of a function that puts it in its last argument.
  template <typename T, typename Function, typename... Arguments>
  T get(Function function, Arguments... arguments) const {
    T result{};
    check(function(arguments..., &result));
    return result;
  }
  // The same, for a result that has to be released.
  template <typename T, typename Function, typename... Arguments>
  OrtOwned<T> own(void (*release)(T*), Function function, Arguments... arguments) const {
    return {get<T*>(function, arguments...), release};
  }

  OrtTensorType type_of(const OrtTensorTypeAndShapeInfo* info) const;
  OrtTensorType type_of(const OrtValue* tensor) const;
  void* data_of(const OrtValue* tensor) const;

 private:
  const OrtApi* api_;
};

}  // namespace nnfuzz
