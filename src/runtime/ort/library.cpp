#include "runtime/ort/library.h"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "graph/taps.h"
#include "runtime/ort/location.h"
#include "runtime/ort/operators.h"

namespace nnfuzz {
namespace {

const OrtApiBase& open_library(const fs::path& file) {
  require_file(file);
  // Microsoft's builds otherwise report to Microsoft as they start, before any call could stop it.
  setenv("ORT_DISABLE_TELEMETRY", "1", 0);
  void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = handle != nullptr ? dlsym(handle, "OrtGetApiBase") : nullptr;
  if (entry == nullptr) {
    const std::string cause = dlerror();
    const std::string named = file.string() + ": ";
    throw InputError(
        "{}: cannot be loaded as ONNX Runtime ({}); give --onnxruntime a libonnxruntime.so, or a "
        "Python that has the onnxruntime package",
        file.string(), cause.substr(cause.starts_with(named) ? named.size() : 0));
  }
  return *reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
}

const OrtApi& api_of(const OrtApiBase& base, const fs::path& file) {
  // Asked for an API that it lacks, the runtime would print a message of its own.
  const std::string version = base.GetVersionString();
  const std::vector<std::string> parts = split(version, '.');
  const bool old = parts.size() > 1 && parts[0] == "1" && to_number<int>(parts[1]) < OrtCalls::kApi;
  if (const OrtApi* api = old ? nullptr : base.GetApi(OrtCalls::kApi)) return *api;
  throw InputError(
      "{}: is ONNX Runtime {}, and nnfuzz needs 1.{} or later; upgrade it, or name another with "
      "--onnxruntime",
      file.string(), version, OrtCalls::kApi);
}

bool has_provider(const OrtCalls& ort, std::string_view name) {
  char** names = nullptr;
  int count = 0;
  ort.check(ort->GetAvailableProviders(&names, &count));
  const bool found = std::count(names, names + count, name) > 0;
  ort.check(ort->ReleaseAvailableProviders(names, count));
  return found;
}

}  // namespace

const OrtLibrary& OrtLibrary::at(const std::string& place) {
  static std::mutex loading;
  // By place, and by file. They are never unloaded, since sessions may outlive any static object.
  static auto& loaded = *new std::map<std::string, const OrtLibrary*>;
  const std::scoped_lock guard(loading);
  if (const auto found = loaded.find(place); found != loaded.end()) return *found->second;
  const fs::path file = fs::weakly_canonical(fs::absolute(find_onnxruntime(place)));
  if (!loaded.contains(file)) loaded.emplace(file, new OrtLibrary(file, open_library(file)));
  return *(loaded[place] = loaded.at(file));
}

OrtLibrary::OrtLibrary(fs::path file, const OrtApiBase& base)
    : file_(std::move(file)),
      version_(base.GetVersionString()),
      calls_(api_of(base, file_)),
      // Errors reach the user as exceptions, so the runtime's own log stays silent.
      environment_(calls_.get<OrtEnv*>(calls_->CreateEnv, ORT_LOGGING_LEVEL_FATAL, "nnfuzz")),
      domain_(calls_.get<OrtCustomOpDomain*>(calls_->CreateCustomOpDomain, kTapDomain)),
      memory_(calls_.get<OrtMemoryInfo*>(calls_->CreateCpuMemoryInfo, OrtDeviceAllocator,
                                         OrtMemTypeDefault)),
      has_cuda_(has_provider(calls_, "CUDAExecutionProvider")) {
  calls_.check(calls_->DisableTelemetryEvents(environment_));
  for (const OrtCustomOp& op : own_operators())
    calls_.check(calls_->CustomOpDomain_Add(domain_, &op));
}

void OrtLibrary::prepare_cuda() const {
  if (!has_cuda_) {
    throw InputError(
        "--device cuda: ONNX Runtime {} in {} has no CUDA provider; install onnxruntime-gpu and "
        "name its Python with --onnxruntime, or use --device cpu",
        version_, file_.parent_path().string());
  }
  // A provider finds its runtime through one global symbol, so a second would call the first.
  static const OrtLibrary* const first = [this] {
    for (const fs::path& library : cuda_libraries_beside(file_))
      dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
    return this;
  }();
  if (first != this) {
    throw InputError(
        "{}: cannot use a GPU, since {} already does; run one of the models with device cpu",
        file_.string(), first->file_.string());
  }
}

}  // namespace nnfuzz
