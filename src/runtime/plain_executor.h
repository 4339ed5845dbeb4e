// An executor for a runtime that gains nothing from fixed buffers: it calls Runtime::run.
#pragma once

#include "runtime/runtime.h"

namespace nnfuzz {

class PlainExecutor : public Executor {
 public:
  PlainExecutor(const Runtime& runtime, const Port& input, std::vector<std::string> outputs)
      : runtime_(&runtime),
        inputs_{{input.name,
                 {input.type, input.dims,
                  std::string(element_count(input.dims) * element_size(input.type), '\0')}}},
        names_(std::move(outputs)) {}

  uint8_t* input() override { return reinterpret_cast<uint8_t*>(inputs_[0].tensor.bytes.data()); }
  void run() override { outputs_ = runtime_->run(inputs_, names_); }
  TensorView output(size_t index) const override {
    const Tensor& tensor = outputs_[index];
    return {tensor.type, tensor.bytes.data(), tensor.bytes.size() / element_size(tensor.type)};
  }

 private:
  const Runtime* runtime_;
  std::vector<NamedTensor> inputs_;
  std::vector<std::string> names_;
  std::vector<Tensor> outputs_;
};

}  // namespace nnfuzz
