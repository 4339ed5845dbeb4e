// A graph loaded into ONNX Runtime. Sessions use one thread each; parallelism is the caller's.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "record/model_spec.h"
#include "runtime/runtime.h"

namespace nnfuzz {

struct RuntimeBuild {
  std::string file;
  std::string version;
  bool cuda = false;
};

// Loads the ONNX Runtime at that place, as a model's spec gives it. Throws InputError.
RuntimeBuild runtime_build(const std::string& onnxruntime);

struct SessionSettings {
  std::string onnxruntime;
  Device device;
  Optimization optimization = Optimization::kAll;
  bool exact_int8 = false;
  std::vector<std::string> halves;  // the float16 tensors to round, where the graph has them

  // For a few runs that look inside a model, where optimising would take longer than it saves.
  static SessionSettings plain(std::string onnxruntime) {
    return {.onnxruntime = std::move(onnxruntime), .optimization = Optimization::kNone};
  }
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
