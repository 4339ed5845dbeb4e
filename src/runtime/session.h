// A graph loaded into ONNX Runtime. Sessions use one thread each; parallelism is the caller's.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "record/model_spec.h"

namespace nnfuzz {

std::string runtime_version();
// "cpu", and "cuda" if this build of ONNX Runtime has that provider.
std::vector<std::string> runtime_devices();

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// Safe to run from several threads. Failures are InputErrors that name the graph.
class Session {
 public:
  explicit Session(const Graph& graph, Device device = {},
                   Optimization optimization = Optimization::kAll);

  // Allocates its results: for set-up and analysis, not for loops.
  std::vector<Tensor> run(const std::vector<NamedTensor>& inputs,
                          const std::vector<std::string>& outputs) const;

 private:
  friend class Binding;
  struct State;
  std::shared_ptr<State> state_;
};

struct TensorView {
  ElementType type = ElementType::kUnknown;
  const void* data = nullptr;
  size_t count = 0;
};

// A fixed buffer bound to a session's only input, for one thread to run again and again.
class Binding {
 public:
  // The port has a type and concrete dimensions.
  Binding(const Session& session, const Port& input, const std::vector<std::string>& outputs);
  Binding(Binding&&) noexcept;
  Binding& operator=(Binding&&) noexcept;
  ~Binding();

  uint8_t* input();
  void run();
  // Valid until the next run.
  TensorView output(size_t index) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nnfuzz
