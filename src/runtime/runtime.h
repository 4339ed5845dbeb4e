// The one seam to whatever runs a model: tensors in, tensors out. Each engine has a subfolder.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "record/model_spec.h"

namespace nnfuzz {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

struct TensorView {
  ElementType type = ElementType::kUnknown;
  const void* data = nullptr;
  size_t count = 0;
};

// A fixed buffer for a model's only input, for one thread to run again and again.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual uint8_t* input() = 0;
  virtual void run() = 0;
  // Valid until the next run.
  virtual TensorView output(size_t index) const = 0;
};

// A loaded model. Any thread may use it, and each inference takes one; parallelism is the caller's.
class Runtime {
 public:
  virtual ~Runtime() = default;
  // Without the model's name.
  virtual RuntimeRecord describe() const = 0;
  // What a user should know of how it runs this model.
  virtual std::vector<std::string> cautions() const { return {}; }
  // Allocates its results: for set-up and analysis, not for loops.
  virtual std::vector<Tensor> run(const std::vector<NamedTensor>& inputs,
                                  const std::vector<std::string>& outputs) const = 0;
  // The port has a type and concrete dimensions. The runtime outlives the result.
  virtual std::unique_ptr<Executor> bind(const Port& input,
                                         const std::vector<std::string>& outputs) const = 0;
};

// What a runtime says of a model whose graph nnfuzz does not read.
struct Outline {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::map<std::string, std::string> metadata;
  InputScale input_scale;
  // Those that the runtime knows not to hold the answer, and whether each restates it.
  std::map<std::string, bool> other_outputs;
};

}  // namespace nnfuzz
