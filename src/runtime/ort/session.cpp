#include "runtime/ort/session.h"

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/files.h"
#include "graph/taps.h"
#include "runtime/ort/operators.h"
#include "runtime/ort/options.h"

namespace nnfuzz {
namespace {

using Value = OrtOwned<OrtValue>;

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

[[noreturn]] void refuse_graph(const Graph& graph, const OrtLibrary& library, Device device,
                               const std::string& cause) {
  constexpr int kOldestOpset = 7;
  if (graph.opset() < kOldestOpset) {
    throw InputError(
        "{}: uses ONNX opset {}, and ONNX Runtime needs {} or later; export it again, or upgrade "
        "it with onnx.version_converter",
        graph.name(), graph.opset(), kOldestOpset);
  }
  static const std::regex too_new(R"(IR version: (\d+), max supported IR version: (\d+))");
  if (std::smatch versions; std::regex_search(cause, versions, too_new)) {
    throw InputError(
        "{0}: has IR version {1}, and ONNX Runtime {2} reads up to {3}; name a newer one with "
        "this model's --onnxruntime flag, or save it with ir_version = {3} and an opset that "
        "this version has",
        graph.name(), versions.str(1), library.version(), versions.str(2));
  }
  throw InputError("{}: ONNX Runtime {} cannot load it on {} ({}); {}", graph.name(),
                   library.version(), device.text(), cause,
                   device.cuda ? "check nvidia-smi, or use --device cpu"
                               : "export it again with standard operators at opset 13 to 21, or "
                                 "name a newer runtime with --onnxruntime");
}

OpenSession open_graph(const OrtLibrary& library, const Graph& graph,
                       const SessionSettings& settings) try {
  std::map<std::string, std::string> entries;
  if (!graph.folder().empty())
    entries["session.model_external_initializers_file_folder_path"] = graph.folder();
  return open_session(library, with_rounding(graph, settings.halves).serialize(), settings,
                      entries);
} catch (const OrtFailure& failure) {
  refuse_graph(graph, library, settings.device, failure.what());
}

OpenSession open_compact(const OrtLibrary& library, const std::string& path,
                         const SessionSettings& settings) try {
  return open_session(library, read_file(path), settings, {{"session.load_model_format", "ORT"}});
} catch (const OrtFailure& failure) {
  throw InputError(
      "{}: ONNX Runtime {} cannot load it as ORT format ({}); convert it again, or give the .onnx "
      "file",
      path, library.version(), failure.what());
}

std::vector<const char*> c_strings(const std::vector<std::string>& names) {
  std::vector<const char*> pointers;
  pointers.reserve(names.size());
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

}  // namespace

RuntimeBuild runtime_build(const std::string& onnxruntime) {
  const OrtLibrary& library = OrtLibrary::at(onnxruntime);
  return {library.file().string(), library.version(), library.has_cuda()};
}

struct Session::State {
  std::string name;
  const OrtLibrary& library;
  OpenSession open;

  // It refers to the bytes, and does not copy them.
  Value wrap(ElementType type, const Dims& dims, const void* bytes, size_t size) const {
    const OrtCalls& ort = library.calls();
    return ort.own(ort->ReleaseValue, ort->CreateTensorWithDataAsOrtValue, library.memory(),
                   const_cast<void*>(bytes), size, dims.data(), dims.size(),
                   static_cast<ONNXTensorElementDataType>(type));
  }

  std::vector<Value> run(std::span<const char* const> input_names, const OrtValue* const* inputs,
                         std::span<const char* const> output_names) const try {
    const OrtCalls& ort = library.calls();
    std::vector<OrtValue*> made(output_names.size());
    ort.check(ort->Run(open.session.get(), nullptr, input_names.data(), inputs, input_names.size(),
                       output_names.data(), output_names.size(), made.data()));
    std::vector<Value> outputs;
    outputs.reserve(made.size());
    for (OrtValue* value : made) outputs.emplace_back(value, ort->ReleaseValue);
    return outputs;
  } catch (const OrtFailure& failure) {
    throw InputError("{}: ONNX Runtime cannot run it ({}); check --size, or export it again", name,
                     failure.what());
  }
};

Session::Session(const Graph& graph, const SessionSettings& settings) {
  const OrtLibrary& library = OrtLibrary::at(settings.onnxruntime);
  state_ = std::make_shared<State>(graph.name(), library, open_graph(library, graph, settings));
}

Session::Session(const std::string& path, const SessionSettings& settings) {
  const OrtLibrary& library = OrtLibrary::at(settings.onnxruntime);
  state_ = std::make_shared<State>(path, library, open_compact(library, path, settings));
}

Outline Session::outline() const {
  const OrtCalls& ort = state_->library.calls();
  const OrtSession* session = state_->open.session.get();
  auto* allocator = ort.get<OrtAllocator*>(ort->GetAllocatorWithDefaultOptions);
  const auto take = [&](char* text) {
    std::string copy = text;
    allocator->Free(allocator, text);
    return copy;
  };
  const auto ports = [&](auto count, auto name, auto type) {
    std::vector<Port> all(ort.get<size_t>(count, session));
    for (size_t i = 0; i < all.size(); ++i) {
      all[i].name = take(ort.get<char*>(name, session, i, allocator));
      const auto info = ort.own(ort->ReleaseTypeInfo, type, session, i);
      const auto* tensor =
          ort.get<const OrtTensorTypeAndShapeInfo*>(ort->CastTypeInfoToTensorInfo, info.get());
      if (tensor == nullptr) continue;
      const auto [element, dims] = ort.type_of(tensor);
      all[i] = {all[i].name, element, dims};
    }
    return all;
  };
  Outline outline{
      ports(ort->SessionGetInputCount, ort->SessionGetInputName, ort->SessionGetInputTypeInfo),
      ports(ort->SessionGetOutputCount, ort->SessionGetOutputName, ort->SessionGetOutputTypeInfo)};

  const auto metadata = ort.own(ort->ReleaseModelMetadata, ort->SessionGetModelMetadata, session);
  char** keys = nullptr;
  const auto count = ort.get<int64_t>(ort->ModelMetadataGetCustomMetadataMapKeys, metadata.get(),
                                      allocator, &keys);
  for (char* stored : std::span(keys, count)) {
    const std::string key = take(stored);
    outline.metadata[key] = take(ort.get<char*>(ort->ModelMetadataLookupCustomMetadataMap,
                                                metadata.get(), allocator, key.c_str()));
  }
  if (keys != nullptr) allocator->Free(allocator, static_cast<void*>(keys));
  return outline;
}

RuntimeRecord Session::describe() const {
  return {.name = std::string(kOnnxRuntime),
          .version = state_->library.version(),
          .precision = "as stored"};
}

std::vector<std::string> Session::cautions() const {
  if (!state_->open.partly_on_cpu) return {};
  return {
      "ONNX Runtime placed some of its nodes on the CPU, not the GPU; that is usual for those that "
      "compute shapes, and slow for others"};
}

std::vector<Tensor> Session::run(const std::vector<NamedTensor>& inputs,
                                 const std::vector<std::string>& outputs) const {
  const OrtCalls& ort = state_->library.calls();
  std::vector<const char*> names;
  std::vector<Value> owned;
  std::vector<const OrtValue*> values;
  for (const auto& [name, tensor] : inputs) {
    names.push_back(name.c_str());
    owned.push_back(
        state_->wrap(tensor.type, tensor.dims, tensor.bytes.data(), tensor.bytes.size()));
    values.push_back(owned.back().get());
  }
  // The runtime fills only the first of two outputs with one name.
  std::vector<std::string> distinct = outputs;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  const std::vector<Value> results = state_->run(names, values.data(), c_strings(distinct));

  std::vector<Tensor> tensors;
  for (const std::string& name : outputs) {
    const OrtValue* result =
        results[std::ranges::lower_bound(distinct, name) - distinct.begin()].get();
    Tensor& tensor = tensors.emplace_back(ElementType::kUnknown);
    if (ort.get<int>(ort->IsTensor, result) == 0) continue;
    const auto [element, dims] = ort.type_of(result);
    tensor = {element, dims};
    if (const size_t size = element_count(dims) * element_size(element); size > 0)
      tensor.bytes.assign(static_cast<const char*>(ort.data_of(result)), size);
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
        input_(session_->wrap(input.type, input.dims, buffer_.data(), buffer_.size())) {}

  uint8_t* input() override { return buffer_.data(); }

  void run() override {
    const char* name = input_name_.c_str();
    const OrtValue* value = input_.get();
    outputs_.clear();
    outputs_ = session_->run({&name, 1}, &value, output_pointers_);
  }

  TensorView output(size_t index) const override {
    const OrtCalls& ort = session_->library.calls();
    const auto [element, dims] = ort.type_of(outputs_[index].get());
    return {element, ort.data_of(outputs_[index].get()), element_count(dims)};
  }

 private:
  std::shared_ptr<State> session_;
  std::string input_name_;
  std::vector<std::string> output_names_;
  std::vector<const char*> output_pointers_;
  std::vector<uint8_t> buffer_;
  Value input_;
  std::vector<Value> outputs_;
};

std::unique_ptr<Executor> Session::bind(const Port& input,
                                        const std::vector<std::string>& outputs) const {
  return std::make_unique<Binding>(state_, input, outputs);
}

}  // namespace nnfuzz
