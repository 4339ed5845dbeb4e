#include "runtime/ort/operators.h"

#include <array>
#include <cstring>
#include <vector>

#include "graph/taps.h"
#include "runtime/ort/api.h"
#include "runtime/ort/byte_sums.h"

namespace nnfuzz {
namespace {

// The one input of a node that is being run, and the place for its one output.
struct Call {
  Call(const OrtCalls& calls, OrtKernelContext* node)
      : ort(calls),
        context(node),
        input(ort.get<const OrtValue*>(ort->KernelContext_GetInput, context, 0)),
        type(ort.type_of(input)) {}

  std::span<const uint8_t> bytes() const {
    return {static_cast<const uint8_t*>(ort.data_of(input)),
            element_count(type.dims) * element_size(type.element)};
  }
  void* output(std::span<const int64_t> dims) const {
    return ort.data_of(
        ort.get<OrtValue*>(ort->KernelContext_GetOutput, context, 0, dims.data(), dims.size()));
  }

  OrtCalls ort;
  OrtKernelContext* context;
  const OrtValue* input;
  OrtTensorType type;
};

struct ByteMeans {
  static constexpr const char* kName = kByteMeansOp;
  static constexpr auto kInput = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  static constexpr auto kOutput = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;

  ByteMeans(const OrtCalls& ort, const OrtKernelInfo* node)
      : scale(ort.get<float>(ort->KernelInfoGetAttribute_float, node, "scale")),
        zero_point(ort.get<int64_t>(ort->KernelInfoGetAttribute_int64, node, "zero_point")) {}

  void compute(const Call& call) const {
    const Dims& dims = call.type.dims;
    auto* means = static_cast<float*>(call.output(std::array{dims.front(), dims.back()}));
    const std::span bytes = call.bytes();
    if (bytes.empty()) return;
    // With its top bit flipped, an int8 is a uint8 that is 128 higher.
    const uint8_t flip = call.type.element == ElementType::kInt8 ? 128 : 0;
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

  double scale;
  int64_t zero_point;
};

struct KeepHalf {
  static constexpr const char* kName = kKeepHalfOp;
  static constexpr auto kInput = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;
  static constexpr auto kOutput = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;

  KeepHalf(const OrtCalls& /*ort*/, const OrtKernelInfo* /*node*/) {}

  static void compute(const Call& call) {
    std::ranges::copy(call.bytes(), static_cast<uint8_t*>(call.output(call.type.dims)));
  }
};

// No exception may pass through the runtime's C API.
OrtStatus* as_status(const OrtCalls& ort, const auto& work) try {
  work();
  return nullptr;
} catch (const std::exception& error) {
  return ort->CreateStatus(ORT_FAIL, error.what());
}

template <typename Kernel>
OrtCustomOp operator_of() {
  struct Node {
    OrtCalls ort;
    Kernel kernel;
  };
  using Op = const OrtCustomOp*;
  OrtCustomOp op{.version = OrtCalls::kApi};
  op.GetName = [](Op) { return Kernel::kName; };
  op.GetExecutionProviderType = [](Op) -> const char* { return nullptr; };
  op.GetInputTypeCount = op.GetOutputTypeCount = [](Op) -> size_t { return 1; };
  op.GetInputType = [](Op, size_t) { return Kernel::kInput; };
  op.GetOutputType = [](Op, size_t) { return Kernel::kOutput; };
  op.GetInputCharacteristic =
      op.GetOutputCharacteristic = [](Op, size_t) { return INPUT_OUTPUT_REQUIRED; };
  op.GetInputMemoryType = [](Op, size_t) { return OrtMemTypeDefault; };
  op.CreateKernelV2 = [](Op, const OrtApi* api, const OrtKernelInfo* info, void** made) {
    const OrtCalls ort(*api);
    return as_status(ort, [&] { *made = new Node{ort, Kernel(ort, info)}; });
  };
  op.KernelComputeV2 = [](void* made, OrtKernelContext* context) {
    const Node& node = *static_cast<Node*>(made);
    return as_status(node.ort, [&] { node.kernel.compute(Call(node.ort, context)); });
  };
  op.KernelDestroy = [](void* made) { delete static_cast<Node*>(made); };
  return op;
}

}  // namespace

std::span<const OrtCustomOp> own_operators() {
  static const std::array operators{operator_of<ByteMeans>(), operator_of<KeepHalf>()};
  return operators;
}

}  // namespace nnfuzz
