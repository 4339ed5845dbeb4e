#include "runtime/worker/worker.h"

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "runtime/metadata_file.h"
#include "runtime/plain_executor.h"

namespace nnfuzz {
namespace {

// Loading may compile the model, as TensorRT does.
constexpr double kLoadingPatience = 10;

std::vector<Port> ports_of(const Json& list) {
  std::vector<Port> ports;
  for (const Json& port : list)
    ports.push_back({port.at("name"), port.at("type"), port.at("dims")});
  return ports;
}

}  // namespace

WorkerRuntime::WorkerRuntime(const ModelSpec& spec, bool known_input)
    : heard_(runtime_of(spec).name == kPython) {
  const RuntimeChoice choice = runtime_of(spec);
  if (choice.name == kPython && !spec.runtime_given) {
    throw InputError(
        "{}: ran as {}, and a stored run never starts a Python file by itself; if you trust that "
        "file, give it again as --runtime (or --against-runtime, --baseline-runtime, "
        "--referee-runtime)",
        spec.path, spec.runtime);
  }
  if (choice.name == kPython) require_file(choice.file);
  if (spec.device.cuda && choice.name != kPyTorch) {
    throw InputError("--device {}: is for ONNX Runtime, and {} runs on {}; leave the flag out",
                     spec.device.text(), spec.path, choice.name);
  }
  request_ = json_text({{"runtime", choice.name},
                        {"option", choice.option},
                        {"file", choice.file},
                        {"model", spec.path},
                        {"known_input", known_input},
                        {"vouched", spec.runtime_given && !spec.runtime.empty()},
                        {"device", spec.device.text()},
                        {"tf32", spec.device.tf32},
                        {"output", spec.output},
                        {"height", spec.height},
                        {"width", spec.width},
                        {"layout", spec.layout.empty() ? spec.inherited.layout : spec.layout}});
  Json greeting;
  try {
    idle_.push_back(start(greeting));
  } catch (const WorkerFailure& failure) {
    throw InputError("{}: cannot be loaded by {}: {}", spec.path,
                     choice.name == kPython ? spec.runtime : choice.name, failure.what());
  }
  outline_ = {.inputs = ports_of(greeting.at("inputs")),
              .outputs = ports_of(greeting.at("outputs")),
              .metadata = greeting.value("metadata", outline_.metadata),
              .input_scale = {greeting.value("scale", 0.0F), greeting.value("zero_point", 0)}};
  cautions_ = greeting.value("cautions", cautions_);
  try {
    for (const auto& [key, value] : read_metadata_beside(spec.path)) outline_.metadata[key] = value;
  } catch (const InputError& error) {
    cautions_.push_back(fmt::format("passed over {}", error.what()));
  }
  endings_ = greeting.value("endings", endings_);
  outline_.other_outputs = greeting.value("other_outputs", std::map<std::string, bool>());
  record_ = {.name = choice.name == kPython ? spec.runtime : choice.name,
             .version = greeting.at("version"),
             .precision = greeting.at("precision")};
  most_processes_ = greeting.value("workers", most_processes_);
}

std::unique_ptr<WorkerProcess> WorkerRuntime::start(Json& greeting) const {
  auto process = std::make_unique<WorkerProcess>(heard_);
  std::string none;
  greeting = process->ask(Json::parse(request_), {}, none, kLoadingPatience);
  return process;
}

std::unique_ptr<WorkerProcess> WorkerRuntime::borrow() const {
  std::unique_lock guard(mutex_);
  freed_.wait(guard, [&] { return busy_ < most_processes_; });
  ++busy_;
  if (idle_.empty()) return nullptr;
  auto process = std::move(idle_.back());
  idle_.pop_back();
  return process;
}

void WorkerRuntime::give_back(std::unique_ptr<WorkerProcess> process) const {
  const std::scoped_lock guard(mutex_);
  if (process) idle_.push_back(std::move(process));
  --busy_;
  freed_.notify_one();
}

std::vector<Tensor> WorkerRuntime::run(const std::vector<NamedTensor>& inputs,
                                       const std::vector<std::string>& outputs) const {
  Json request{{"outputs", outputs}};
  std::string joined;
  for (const auto& [name, tensor] : inputs) {
    request["inputs"].push_back({{"name", name}, {"type", tensor.type}, {"dims", tensor.dims}});
    if (inputs.size() > 1) joined += tensor.bytes;
  }
  const std::string& sent = inputs.size() > 1 ? joined : inputs.at(0).tensor.bytes;
  std::unique_ptr<WorkerProcess> process = borrow();
  std::string bytes;
  std::vector<Port> ports;
  try {
    if (Json greeting; !process) process = start(greeting);
    ports = ports_of(process->ask(request, sent, bytes).at("outputs"));
  } catch (...) {
    process.reset();
    give_back(nullptr);
    throw;
  }
  give_back(std::move(process));
  std::vector<Tensor> tensors;
  size_t used = 0;
  for (const Port& port : ports) {
    Tensor& tensor = tensors.emplace_back(port.type, port.dims);
    tensor.bytes = bytes.substr(used, element_count(port.dims) * element_size(port.type));
    used += tensor.bytes.size();
  }
  return tensors;
}

std::unique_ptr<Executor> WorkerRuntime::bind(const Port& input,
                                              const std::vector<std::string>& outputs) const {
  return std::make_unique<PlainExecutor>(*this, input, outputs);
}

}  // namespace nnfuzz
