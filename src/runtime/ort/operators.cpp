#include "runtime/ort/operators.h"

#include <onnxruntime_cxx_api.h>

#include <span>
#include <vector>

#include "graph/taps.h"
#include "runtime/ort/byte_sums.h"

namespace nnfuzz {
namespace {

struct Kernel {
  double scale;
  int64_t zero_point;

  void Compute(OrtKernelContext* handle) const {
    const Ort::KernelContext context(handle);
    const Ort::ConstValue input = context.GetInput(0);
    const auto info = input.GetTensorTypeAndShapeInfo();
    const Dims dims = info.GetShape();
    auto* means = context.GetOutput(0, {dims.front(), dims.back()}).GetTensorMutableData<float>();
    const std::span bytes(static_cast<const uint8_t*>(input.GetTensorRawData()),
                          info.GetElementCount());
    if (bytes.empty()) return;
    // With its top bit flipped, an int8 is a uint8 that is 128 higher.
    const uint8_t flip = info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8 ? 128 : 0;
    const size_t size = bytes.size() / dims.front();
    const int64_t positions = static_cast<int64_t>(size) / dims.back();
    const double step = scale / static_cast<double>(positions);
    thread_local std::vector<int64_t> totals;
    for (size_t first = 0; first < bytes.size(); first += size) {
      totals.assign(dims.back(), -(zero_point + flip) * positions);
      add_by_feature(bytes.subspan(first, size), flip, totals);
      for (const int64_t total : totals)
        *means++ = static_cast<float>(static_cast<double>(total) * step);
    }
  }
};

// The runtime dictates these names.
struct ByteMeans : Ort::CustomOpBase<ByteMeans, Kernel> {
  static const char* GetName() { return kByteMeansOp; }
  static size_t GetInputTypeCount() { return 1; }
  static size_t GetOutputTypeCount() { return 1; }
  static auto GetInputType(size_t /*index*/) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED; }
  static auto GetOutputType(size_t /*index*/) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
  static void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* handle) {
    const Ort::ConstKernelInfo info(handle);
    return new Kernel{info.GetAttribute<float>("scale"), info.GetAttribute<int64_t>("zero_point")};
  }
};

struct CopyKernel {
  static void Compute(OrtKernelContext* handle) {
    const Ort::KernelContext context(handle);
    const Ort::ConstValue input = context.GetInput(0);
    const auto info = input.GetTensorTypeAndShapeInfo();
    std::copy_n(input.GetTensorData<Ort::Float16_t>(), info.GetElementCount(),
                context.GetOutput(0, info.GetShape()).GetTensorMutableData<Ort::Float16_t>());
  }
};

struct KeepHalf : Ort::CustomOpBase<KeepHalf, CopyKernel> {
  static const char* GetName() { return kKeepHalfOp; }
  static size_t GetInputTypeCount() { return 1; }
  static size_t GetOutputTypeCount() { return 1; }
  static auto GetInputType(size_t /*index*/) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16; }
  static auto GetOutputType(size_t /*index*/) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16; }
  static void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* /*info*/) {
    return new CopyKernel;
  }
};

}  // namespace

OrtCustomOpDomain* own_operators() {
  static const ByteMeans byte_means;
  static const KeepHalf keep_half;
  static const Ort::CustomOpDomain domain = [] {
    Ort::CustomOpDomain made(kTapDomain);
    made.Add(&byte_means);
    made.Add(&keep_half);
    return made;
  }();
  return domain;
}

}  // namespace nnfuzz
