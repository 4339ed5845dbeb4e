#include "runtime/session.h"

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "runtime/byte_means.h"

namespace nnfuzz {
namespace {

// Errors reach the user as exceptions, so the runtime's own log stays silent.
Ort::Env& environment() {
  static Ort::Env env = [] {
    Ort::Env made(ORT_LOGGING_LEVEL_FATAL, "nnfuzz");
    made.DisableTelemetryEvents();
    return made;
  }();
  return env;
}

// The runtime's message on one line, without the place in its source that raised it.
std::string cause_of(const Ort::Exception& error) {
  static const std::regex source_place(R"(\S*\.(cc|h|cpp):\d+ .*?\)( const)?( \[[^\]]*\])? )");
  std::string text = std::string(error.what()).substr(0, 2000);
  std::ranges::replace(text, '\n', ' ');
  static const std::regex status(R"(^(\[ONNXRuntimeError\])? ?: \d+ : \w+ : )");
  text = std::regex_replace(std::regex_replace(text, source_place, ""), status, "");
  return text.substr(0, text.find_last_not_of(". ") + 1);
}

void use_cuda(Ort::SessionOptions& options, Device device) {
  if (std::ranges::count(runtime_devices(), "cuda") == 0) {
    throw InputError(
        "--device {}: this ONNX Runtime has no CUDA provider; build nnfuzz in the environment of "
        "environment-cuda.yml, or use --device cpu",
        device.text());
  }
  try {
    Ort::CUDAProviderOptions cuda;
    // TF32 and timed kernel choices would make results differ from the CPU's and between runs.
    cuda.Update({{"device_id", std::to_string(device.index)},
                 {"use_tf32", "0"},
                 {"cudnn_conv_algo_search", "HEURISTIC"}});
    options.AppendExecutionProvider_CUDA_V2(*cuda);
  } catch (const Ort::Exception& error) {
    throw InputError("--device {}: CUDA cannot be used ({}); check nvidia-smi, or use --device cpu",
                     device.text(), cause_of(error));
  }
}

GraphOptimizationLevel level_of(Optimization optimization) {
  switch (optimization) {
    case Optimization::kNone:
      return ORT_DISABLE_ALL;
    case Optimization::kBasic:
      return ORT_ENABLE_BASIC;
    case Optimization::kExtended:
      return ORT_ENABLE_EXTENDED;
    case Optimization::kAll:
      break;
  }
  return ORT_ENABLE_ALL;
}

Ort::Session open(const Graph& graph, Device device, Optimization optimization) {
  const Ort::Env& env = environment();
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
  options.SetGraphOptimizationLevel(level_of(optimization));
  if (!graph.folder().empty()) {
    options.AddConfigEntry("session.model_external_initializers_file_folder_path",
                           graph.folder().c_str());
  }
  options.Add(byte_means_domain());
  if (device.cuda) use_cuda(options, device);
  const std::string bytes = graph.serialize();
  try {
    return {env, bytes.data(), bytes.size(), options};
  } catch (const Ort::Exception& error) {
    constexpr int kOldestOpset = 7;
    if (graph.opset() < kOldestOpset) {
      throw InputError(
          "{}: uses ONNX opset {}, and ONNX Runtime needs {} or later; export it again, or upgrade "
          "it with onnx.version_converter",
          graph.name(), graph.opset(), kOldestOpset);
    }
    throw InputError("{}: ONNX Runtime {} cannot load it on {} ({}); {}", graph.name(),
                     runtime_version(), device.text(), cause_of(error),
                     device.cuda ? "check nvidia-smi, or use --device cpu"
                                 : "export it again with standard operators, at opset 13 to 23");
  }
}

Ort::Value wrap(ElementType type, const Dims& dims, const void* data, size_t size) {
  const auto cpu = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  return Ort::Value::CreateTensor(cpu, const_cast<void*>(data), size, dims.data(), dims.size(),
                                  static_cast<ONNXTensorElementDataType>(type));
}

std::vector<const char*> c_strings(const std::vector<std::string>& names) {
  std::vector<const char*> pointers;
  pointers.reserve(names.size());
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

}  // namespace

std::string runtime_version() { return Ort::GetVersionString(); }

std::vector<std::string> runtime_devices() {
  std::vector<std::string> devices{"cpu"};
  if (std::ranges::count(Ort::GetAvailableProviders(), "CUDAExecutionProvider") > 0) {
    devices.emplace_back("cuda");
  }
  return devices;
}

struct Session::State {
  std::string name;
  Ort::Session session;

  void run(std::span<const char* const> input_names, const Ort::Value* inputs,
           std::span<const char* const> output_names, std::vector<Ort::Value>& outputs) {
    outputs.clear();
    for (size_t i = 0; i < output_names.size(); ++i) outputs.emplace_back(nullptr);
    try {
      session.Run(Ort::RunOptions(nullptr), input_names.data(), inputs, input_names.size(),
                  output_names.data(), outputs.data(), outputs.size());
    } catch (const Ort::Exception& error) {
      throw InputError("{}: ONNX Runtime cannot run it ({}); check --size, or export it again",
                       name, cause_of(error));
    }
  }
};

Session::Session(const Graph& graph, Device device, Optimization optimization)
    : state_(std::make_shared<State>(graph.name(), open(graph, device, optimization))) {}

std::vector<Tensor> Session::run(const std::vector<NamedTensor>& inputs,
                                 const std::vector<std::string>& outputs) const {
  std::vector<const char*> names;
  std::vector<Ort::Value> values;
  for (const auto& [name, tensor] : inputs) {
    names.push_back(name.c_str());
    values.push_back(wrap(tensor.type, tensor.dims, tensor.bytes.data(), tensor.bytes.size()));
  }
  // The runtime fills only the first of two outputs with one name.
  std::vector<std::string> distinct = outputs;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  std::vector<Ort::Value> results;
  state_->run(names, values.data(), c_strings(distinct), results);

  std::vector<Tensor> tensors;
  for (const std::string& name : outputs) {
    const Ort::Value& result = results[std::ranges::lower_bound(distinct, name) - distinct.begin()];
    Tensor& tensor = tensors.emplace_back(ElementType::kUnknown);
    if (!result.IsTensor()) continue;
    const auto info = result.GetTensorTypeAndShapeInfo();
    tensor.type = static_cast<ElementType>(info.GetElementType());
    tensor.dims = info.GetShape();
    if (const size_t size = info.GetElementCount() * element_size(tensor.type); size > 0) {
      tensor.bytes.assign(static_cast<const char*>(result.GetTensorRawData()), size);
    }
  }
  return tensors;
}

struct Binding::State {
  std::shared_ptr<Session::State> session;
  std::string input_name;
  std::vector<std::string> output_names;
  std::vector<const char*> output_pointers;
  std::vector<uint8_t> buffer;
  Ort::Value input{nullptr};
  std::vector<Ort::Value> outputs;
};

Binding::Binding(const Session& session, const Port& input, const std::vector<std::string>& outputs)
    : state_(std::make_unique<State>(session.state_, input.name, outputs)) {
  state_->output_pointers = c_strings(state_->output_names);
  state_->buffer.resize(element_count(input.dims) * element_size(input.type));
  state_->input = wrap(input.type, input.dims, state_->buffer.data(), state_->buffer.size());
}

Binding::Binding(Binding&&) noexcept = default;
Binding& Binding::operator=(Binding&&) noexcept = default;
Binding::~Binding() = default;

uint8_t* Binding::input() { return state_->buffer.data(); }

void Binding::run() {
  const char* name = state_->input_name.c_str();
  state_->session->run({&name, 1}, &state_->input, state_->output_pointers, state_->outputs);
}

TensorView Binding::output(size_t index) const {
  const Ort::Value& value = state_->outputs[index];
  const auto info = value.GetTensorTypeAndShapeInfo();
  return {static_cast<ElementType>(info.GetElementType()), value.GetTensorRawData(),
          info.GetElementCount()};
}

}  // namespace nnfuzz
