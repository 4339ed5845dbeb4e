// An ONNX Runtime, loaded when it is first needed. Several versions can be loaded at once, which
// the runtime's own C++ wrapper does not allow.
#pragma once

#include <string>

#include "base/files.h"
#include "runtime/ort/api.h"

namespace nnfuzz {

class OrtLibrary {
 public:
  // `place` is as for find_onnxruntime. The result lives as long as the program. Throws InputError.
  static const OrtLibrary& at(const std::string& place);

  const fs::path& file() const { return file_; }
  const std::string& version() const { return version_; }
  const OrtCalls& calls() const { return calls_; }
  const OrtEnv* environment() const { return environment_; }
  // It has nnfuzz's own operators.
  OrtCustomOpDomain* domain() const { return domain_; }
  const OrtMemoryInfo* memory() const { return memory_; }
  bool has_cuda() const { return has_cuda_; }
  // Before a session on a GPU. Throws InputError if this library cannot run one.
  void prepare_cuda() const;

 private:
  OrtLibrary(fs::path file, const OrtApiBase& base);

  fs::path file_;
  std::string version_;
  OrtCalls calls_;
  OrtEnv* environment_;
  OrtCustomOpDomain* domain_;
  OrtMemoryInfo* memory_;
  bool has_cuda_;
};

}  // namespace nnfuzz
