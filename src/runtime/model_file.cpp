#include "runtime/model_file.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/random.h"
#include "base/text.h"
#include "runtime/ort/session.h"
#include "runtime/predictions/predictions.h"
#include "runtime/worker/worker.h"

namespace nnfuzz {
namespace {

std::string extension_of(const ModelSpec& spec) {
  return lower_case(fs::path(spec.path).extension().string());
}

bool is_onnx(const ModelSpec& spec) {
  const std::string extension = extension_of(spec);
  const RuntimeChoice runtime = runtime_of(spec);
  return runtime.name == kOnnxRuntime ? extension != ".ort"
                                      : extension == ".onnx" && runtime.name != kLiteRt;
}

// OpenVINO keeps an .xml's weights in a file of the same name.
fs::path weights_beside(const ModelSpec& spec) {
  const fs::path weights = fs::path(spec.path).replace_extension("bin");
  return extension_of(spec) == ".xml" && fs::exists(weights) ? weights : fs::path();
}

Graph graph_of(const Outline& outline, const std::string& name,
               const std::map<std::string, std::string>& endings = {}) {
  Node whole{.op = "Model"};
  std::vector<Node> nodes;
  for (const Port& port : outline.inputs) whole.inputs.push_back(port.name);
  for (const Port& port : outline.outputs) {
    const auto ending = endings.find(port.name);
    whole.outputs.push_back(ending == endings.end() ? port.name : "nnfuzz/before/" + port.name);
    if (ending != endings.end())
      nodes.push_back({ending->second, {whole.outputs.back()}, {port.name}});
  }
  nodes.insert(nodes.begin(), whole);
  return Graph::empty(name).edited({.add_nodes = nodes,
                                    .add_inputs = outline.inputs,
                                    .outputs = outline.outputs,
                                    .metadata = outline.metadata});
}

}  // namespace

bool has_readable_graph(const ModelSpec& spec) {
  return runtime_of(spec).name == kOnnxRuntime && is_onnx(spec);
}

uint64_t hash_model(const ModelSpec& spec) {
  if (is_onnx(spec)) return Graph::load(spec.path).hash();
  require_file(spec.path);
  const fs::path weights = weights_beside(spec);
  return split_key(hash_file(spec.path), weights.empty() ? 0 : hash_file(weights));
}

ModelFile open_model_file(const ModelSpec& spec) {
  require_file(spec.path);
  if (const fs::path weights = weights_beside(spec); !weights.empty()) require_file(weights);
  std::optional<Graph> graph;
  if (is_onnx(spec)) graph = Graph::load(spec.path);
  if (has_readable_graph(spec)) return {*graph, *graph};
  const RuntimeChoice choice = runtime_of(spec);
  if (choice.name == kOnnxRuntime) {
    const auto session = std::make_shared<Session>(
        spec.path, SessionSettings{spec.onnxruntime, spec.device, spec.optimization});
    const Graph outline = graph_of(session->outline(), spec.path);
    return {outline, outline, session};
  }
  if (choice.name == kPredictions) {
    const auto file = std::make_shared<PredictionsRuntime>(spec);
    const Graph outline = graph_of(file->outline(), spec.path);
    return {outline, outline, file};
  }
  const auto worker = std::make_shared<WorkerRuntime>(spec, graph.has_value());
  const Graph outline = graph_of(worker->outline(), spec.path, worker->endings());
  return {graph.value_or(outline), choice.name == kPython ? outline : graph.value_or(outline),
          worker, worker->outline().input_scale, worker->outline().other_outputs};
}

}  // namespace nnfuzz
