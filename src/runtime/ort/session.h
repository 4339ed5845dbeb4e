// A graph loaded into ONNX Runtime. Sessions use one thread each; parallelism is the caller's.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "record/model_spec.h"
#include "runtime/runtime.h"

namespace nnfuzz {

std::string runtime_version();
// "cpu", and "cuda" if this build of ONNX Runtime has that provider.
std::vector<std::string> runtime_devices();

struct SessionSettings {
  Device device;
  Optimization optimization = Optimization::kAll;
  bool exact_int8 = false;
  std::vector<std::string> halves;  // the float16 tensors to round, where the graph has them
};

// Failures are InputErrors that name the model.
class Session : public Runtime {
 public:
  explicit Session(const Graph& graph, const SessionSettings& settings = {});
  // Of a file in ORT format.
  Session(const std::string& path, const SessionSettings& settings);

  Outline outline() const;
  RuntimeRecord describe() const override;
  std::vector<std::string> cautions() const override;
  std::vector<Tensor> run(const std::vector<NamedTensor>& inputs,
                          const std::vector<std::string>& outputs) const override;
  std::unique_ptr<Executor> bind(const Port& input,
                                 const std::vector<std::string>& outputs) const override;

 private:
  class Binding;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace nnfuzz
