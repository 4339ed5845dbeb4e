// Runs a model in Python: on OpenVINO, LiteRT, PyTorch or the user's own function. Each thread that
// asks at once gets a process, so a crash there cannot take nnfuzz with it.
#pragma once

#include <condition_variable>
#include <mutex>

#include "runtime/runtime.h"
#include "runtime/worker/process.h"

namespace nnfuzz {

inline constexpr std::string_view kPyTorch = "pytorch";

// Once it is made, failures are WorkerFailures.
class WorkerRuntime : public Runtime {
 public:
  // Starts the first process. `known_input` says that the model's own graph describes its input.
  // Throws InputError.
  WorkerRuntime(const ModelSpec& spec, bool known_input);

  const Outline& outline() const { return outline_; }
  // For each output that is known to come from a sigmoid or a softmax, that operator's ONNX name.
  const std::map<std::string, std::string>& endings() const { return endings_; }
  RuntimeRecord describe() const override { return record_; }
  std::vector<std::string> cautions() const override { return cautions_; }
  // The images are the first input.
  std::vector<Tensor> run(const std::vector<NamedTensor>& inputs,
                          const std::vector<std::string>& outputs) const override;
  std::unique_ptr<Executor> bind(const Port& input,
                                 const std::vector<std::string>& outputs) const override;

 private:
  std::unique_ptr<WorkerProcess> start(Json& greeting) const;
  std::unique_ptr<WorkerProcess> borrow() const;
  // Null for one that failed.
  void give_back(std::unique_ptr<WorkerProcess> process) const;

  std::string request_;  // the first to each process
  bool heard_;
  Outline outline_;
  std::map<std::string, std::string> endings_;
  RuntimeRecord record_;
  std::vector<std::string> cautions_;
  size_t most_processes_ = SIZE_MAX;

  mutable std::mutex mutex_;
  mutable std::condition_variable freed_;
  mutable std::vector<std::unique_ptr<WorkerProcess>> idle_;
  mutable size_t busy_ = 0;
};

}  // namespace nnfuzz
