#include "runtime/ort/api.h"

#include <algorithm>
#include <regex>

namespace nnfuzz {
namespace {

// Without the place in the runtime's source that raised it.
std::string on_one_line(std::string text) {
  static const std::regex source_place(R"(\S*\.(cc|h|cpp):\d+ .*?\)( const)?( \[[^\]]*\])? )");
  static const std::regex status(R"(^(\[ONNXRuntimeError\])? ?: \d+ : \w+ : )");
  text = text.substr(0, 2000);
  std::ranges::replace(text, '\n', ' ');
  text = std::regex_replace(std::regex_replace(text, source_place, ""), status, "");
  return text.substr(0, text.find_last_not_of(". ") + 1);
}

}  // namespace

void OrtCalls::check(OrtStatus* status) const {
  if (status == nullptr) return;
  const OrtOwned<OrtStatus> owned(status, api_->ReleaseStatus);
  throw OrtFailure(on_one_line(api_->GetErrorMessage(status)));
}

OrtTensorType OrtCalls::type_of(const OrtTensorTypeAndShapeInfo* info) const {
  OrtTensorType type{
      static_cast<ElementType>(get<ONNXTensorElementDataType>(api_->GetTensorElementType, info)),
      Dims(get<size_t>(api_->GetDimensionsCount, info))};
  check(api_->GetDimensions(info, type.dims.data(), type.dims.size()));
  return type;
}

OrtTensorType OrtCalls::type_of(const OrtValue* tensor) const {
  return type_of(
      own(api_->ReleaseTensorTypeAndShapeInfo, api_->GetTensorTypeAndShape, tensor).get());
}

void* OrtCalls::data_of(const OrtValue* tensor) const {
  // The call that takes a constant tensor is newer than kApi.
  return get<void*>(api_->GetTensorMutableData, const_cast<OrtValue*>(tensor));
}

}  // namespace nnfuzz
