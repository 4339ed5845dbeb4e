#include "runtime/ort/session.h"

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/files.h"
#include "graph/taps.h"
#include "runtime/ort/operators.h"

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
                 {"use_tf32", device.tf32 ? "1" : "0"},
                 {"cudnn_conv_algo_search", "HEURISTIC"}});
    options.AppendExecutionProvider_CUDA_V2(*cuda);
  } catch (const Ort::Exception& error) {
    throw InputError("--device {}: CUDA cannot be used ({}); check nvidia-smi, or use --device cpu",
                     device.text(), cause_of(error));
  }
}

GraphOptimizationLevel level_of(Optimization optimization) {
  return optimization == Optimization::kNone       ? ORT_DISABLE_ALL
         : optimization == Optimization::kBasic    ? ORT_ENABLE_BASIC
         : optimization == Optimization::kExtended ? ORT_ENABLE_EXTENDED
                                                   : ORT_ENABLE_ALL;
}

Graph with_rounding(const Graph& graph, const std::vector<std::string>& halves) {
  GraphEdit edit;
  for (const std::string& tensor : halves) {
    if (graph.producer(tensor) == nullptr) continue;
    const std::string unrounded = edit.rename[tensor] = "nnfuzz/unrounded/" + tensor;
    edit.add_nodes.push_back(
        {kKeepHalfOp, {unrounded}, {tensor}, {}, "nnfuzz/round/" + tensor, kTapDomain});
  }
  return edit.add_nodes.empty() ? graph : graph.edited(edit);
}

Ort::SessionOptions options_for(const SessionSettings& settings) {
  environment();
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
  options.SetGraphOptimizationLevel(level_of(settings.optimization));
  options.Add(own_operators());
  if (settings.exact_int8) options.AddConfigEntry("session.x64quantprecision", "1");
  if (settings.device.cuda) use_cuda(options, settings.device);
  return options;
}

// The runtime tells where it placed the nodes only by refusing to place any on the CPU.
Ort::Session open(const std::string& bytes, const Ort::SessionOptions& options, Device device,
                  bool& partly_on_cpu) {
  if (device.cuda) {
    try {
      Ort::SessionOptions strict = options.Clone();
      strict.AddConfigEntry("session.disable_cpu_ep_fallback", "1");
      return {environment(), bytes.data(), bytes.size(), strict};
    } catch (const Ort::Exception&) {
      partly_on_cpu = true;
    }
  }
  return {environment(), bytes.data(), bytes.size(), options};
}

Ort::Session open(const Graph& graph, const SessionSettings& settings, bool& partly_on_cpu) {
  const Device device = settings.device;
  Ort::SessionOptions options = options_for(settings);
  if (!graph.folder().empty()) {
    options.AddConfigEntry("session.model_external_initializers_file_folder_path",
                           graph.folder().c_str());
  }
  try {
    return open(with_rounding(graph, settings.halves).serialize(), options, device, partly_on_cpu);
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

Port port_of(const std::string& name, const Ort::TypeInfo& type) {
  if (type.GetONNXType() != ONNX_TYPE_TENSOR) return {name};
  const auto tensor = type.GetTensorTypeAndShapeInfo();
  return {name, static_cast<ElementType>(tensor.GetElementType()), tensor.GetShape()};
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
  Ort::Session session{nullptr};
  bool partly_on_cpu = false;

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

Session::Session(const Graph& graph, const SessionSettings& settings)
    : state_(std::make_shared<State>(graph.name())) {
  state_->session = open(graph, settings, state_->partly_on_cpu);
}

Session::Session(const std::string& path, const SessionSettings& settings)
    : state_(std::make_shared<State>(path)) {
  Ort::SessionOptions options = options_for(settings);
  options.AddConfigEntry("session.load_model_format", "ORT");
  try {
    state_->session = open(read_file(path), options, settings.device, state_->partly_on_cpu);
  } catch (const Ort::Exception& error) {
    throw InputError(
        "{}: ONNX Runtime {} cannot load it as ORT format ({}); convert it again, or give the "
        ".onnx file",
        path, runtime_version(), cause_of(error));
  }
}

Outline Session::outline() const {
  const Ort::Session& session = state_->session;
  Outline outline;
  for (const std::string& name : session.GetInputNames())
    outline.inputs.push_back(port_of(name, session.GetInputTypeInfo(outline.inputs.size())));
  for (const std::string& name : session.GetOutputNames())
    outline.outputs.push_back(port_of(name, session.GetOutputTypeInfo(outline.outputs.size())));
  Ort::AllocatorWithDefaultOptions allocator;
  const Ort::ModelMetadata metadata = session.GetModelMetadata();
  for (const auto& key : metadata.GetCustomMetadataMapKeysAllocated(allocator)) {
    outline.metadata[key.get()] =
        metadata.LookupCustomMetadataMapAllocated(key.get(), allocator).get();
  }
  return outline;
}

RuntimeRecord Session::describe() const {
  return {
      .name = std::string(kOnnxRuntime), .version = runtime_version(), .precision = "as stored"};
}

std::vector<std::string> Session::cautions() const {
  if (!state_->partly_on_cpu) return {};
  return {
      "ONNX Runtime placed some of its nodes on the CPU, not the GPU; that is usual for those that "
      "compute shapes, and slow for others"};
}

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

class Session::Binding : public Executor {
 public:
  Binding(std::shared_ptr<State> session, const Port& input, std::vector<std::string> outputs)
      : session_(std::move(session)),
        input_name_(input.name),
        output_names_(std::move(outputs)),
        output_pointers_(c_strings(output_names_)),
        buffer_(element_count(input.dims) * element_size(input.type)),
        input_(wrap(input.type, input.dims, buffer_.data(), buffer_.size())) {}

  uint8_t* input() override { return buffer_.data(); }

  void run() override {
    const char* name = input_name_.c_str();
    session_->run({&name, 1}, &input_, output_pointers_, outputs_);
  }

  TensorView output(size_t index) const override {
    const auto info = outputs_[index].GetTensorTypeAndShapeInfo();
    return {static_cast<ElementType>(info.GetElementType()), outputs_[index].GetTensorRawData(),
            info.GetElementCount()};
  }

 private:
  std::shared_ptr<State> session_;
  std::string input_name_;
  std::vector<std::string> output_names_;
  std::vector<const char*> output_pointers_;
  std::vector<uint8_t> buffer_;
  Ort::Value input_;
  std::vector<Ort::Value> outputs_;
};

std::unique_ptr<Executor> Session::bind(const Port& input,
                                        const std::vector<std::string>& outputs) const {
  return std::make_unique<Binding>(state_, input, outputs);
}

}  // namespace nnfuzz
