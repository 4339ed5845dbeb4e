#include "runtime/ort/options.h"

#include <array>

#include "base/error.h"

namespace nnfuzz {
namespace {

void use_cuda(const OrtLibrary& library, OrtSessionOptions* options, Device device) try {
  library.prepare_cuda();
  const OrtCalls& ort = library.calls();
  const auto cuda = ort.own(ort->ReleaseCUDAProviderOptions, ort->CreateCUDAProviderOptions);
  // TF32 and timed kernel choices would make results differ from the CPU's and between runs.
  const std::string index = std::to_string(device.index);
  const std::array keys{"device_id", "use_tf32", "cudnn_conv_algo_search"};
  const std::array<const char*, 3> values{index.c_str(), device.tf32 ? "1" : "0", "HEURISTIC"};
  ort.check(ort->UpdateCUDAProviderOptions(cuda.get(), keys.data(), values.data(), keys.size()));
  ort.check(ort->SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda.get()));
} catch (const OrtFailure& failure) {
  throw InputError(
      "--device {}: CUDA cannot be used ({}); check nvidia-smi and that "
      "onnxruntime-gpu[cuda,cudnn] is installed, or use --device cpu",
      device.text(), failure.what());
}

GraphOptimizationLevel level_of(Optimization optimization) {
  return optimization == Optimization::kNone       ? ORT_DISABLE_ALL
         : optimization == Optimization::kBasic    ? ORT_ENABLE_BASIC
         : optimization == Optimization::kExtended ? ORT_ENABLE_EXTENDED
                                                   : ORT_ENABLE_ALL;
}

}  // namespace

OpenSession open_session(const OrtLibrary& library, const std::string& model,
                         const SessionSettings& settings,
                         const std::map<std::string, std::string>& entries) {
  const OrtCalls& ort = library.calls();
  const auto options = ort.own(ort->ReleaseSessionOptions, ort->CreateSessionOptions);
  const auto set = [&](OrtSessionOptions* in, const std::string& key, const std::string& value) {
    ort.check(ort->AddSessionConfigEntry(in, key.c_str(), value.c_str()));
  };
  const auto open = [&](const OrtSessionOptions* with) {
    return ort.own(ort->ReleaseSession, ort->CreateSessionFromArray, library.environment(),
                   model.data(), model.size(), with);
  };
  ort.check(ort->SetIntraOpNumThreads(options.get(), 1));
  ort.check(ort->SetInterOpNumThreads(options.get(), 1));
  ort.check(ort->SetSessionGraphOptimizationLevel(options.get(), level_of(settings.optimization)));
  ort.check(ort->AddCustomOpDomain(options.get(), library.domain()));
  for (const auto& [key, value] : entries) set(options.get(), key, value);
  if (settings.exact_int8) set(options.get(), "session.x64quantprecision", "1");
  if (!settings.device.cuda) return {open(options.get())};

  use_cuda(library, options.get(), settings.device);
  // The runtime tells where it placed the nodes only by refusing to place any on the CPU.
  const auto strict = ort.own(ort->ReleaseSessionOptions, ort->CloneSessionOptions, options.get());
  set(strict.get(), "session.disable_cpu_ep_fallback", "1");
  try {
    return {open(strict.get())};
  } catch (const OrtFailure&) {
    return {open(options.get()), true};
  }
}

}  // namespace nnfuzz
