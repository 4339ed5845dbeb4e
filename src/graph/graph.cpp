#include "graph/graph.h"

#include <climits>
#include <set>

#include <onnx/inliner/inliner.h>
#include <algorithm>
#include <mutex>
#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "graph/proto.h"

namespace nnfuzz {

struct Graph::State {
  State(onnx::ModelProto proto, Origin from);

  onnx::ModelProto model;
  Origin origin;
  std::set<fs::path> external_files;
  std::vector<Node> nodes;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::map<std::string, const onnx::TensorProto*> initializers;
  std::map<std::string, const Node*> producers;
  std::map<std::string, std::vector<const Node*>> consumers;
  std::set<std::string> activations;
  mutable std::once_flag hashing;
  mutable uint64_t hash = 0;
};

Graph::State::State(onnx::ModelProto proto, Origin from)
    : model(std::move(proto)), origin(std::move(from)) {
  auto& graph = *model.mutable_graph();
  for_each_tensor(graph, origin, [&](onnx::TensorProto& tensor) {
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
      protect_input(*external_files.insert(external_file(tensor, origin)).first);
    }
  });
  sort_nodes(graph, origin);
  for (const auto& tensor : graph.initializer()) initializers[tensor.name()] = &tensor;
  for (const auto& input : graph.input()) {
    if (initializers.contains(input.name())) continue;
    inputs.push_back(from_proto(input));
    activations.insert(input.name());
  }
  for (const auto& output : graph.output()) outputs.push_back(from_proto(output));

  nodes.reserve(graph.node_size());
  for (const auto& stored : graph.node()) {
    const Node& node = nodes.emplace_back(from_proto(stored, origin));
    if (node.outputs.empty() || (node.inputs.empty() && node.attributes.empty())) {
      throw InputError("{}: a {} node is not connected; the file is damaged, export it again",
                       origin.name, node.op);
    }
    bool active = false;
    for (const auto& name : names_read(stored)) {
      auto& readers = consumers[name];
      if (readers.empty() || readers.back() != &node) readers.push_back(&node);
      active = active || activations.contains(name);
    }
    for (const auto& name : node.outputs) {
      if (name.empty()) continue;
      producers[name] = &node;
      if (active && node.op != "Shape" && node.op != "Size") activations.insert(name);
    }
  }
}

namespace {

// What people most often mistake for an ONNX file, and what to do about it.
std::string advice_for(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs")) return "it is a Git LFS pointer: git lfs pull";
  if (bytes.starts_with("PK") || bytes.starts_with("\x80")) {
    return "it looks like a PyTorch, Keras or NumPy archive: export the model to ONNX first";
  }
  if (bytes.starts_with("\x89HDF")) return "it looks like a Keras file: convert it with tf2onnx";
  if (bytes.size() > 8 && bytes.substr(4, 4) == "TFL3") {
    return "it is a LiteRT file, which runs with --runtime litert where no graph is needed";
  }
  if (bytes.size() > 8 && bytes.substr(4, 4) == "ORTM")
    return "it is in ORT format, which runs as an .ort file where no graph is needed";
  return "check that it is the right file and was copied whole";
}

void read_weights_in(onnx::ModelProto& model, const Origin& origin) {
  for_each_tensor(*model.mutable_graph(), origin, [&](onnx::TensorProto& tensor) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    const auto value = from_proto(tensor, origin);
    if (!value) {
      throw InputError("{}: cannot copy external tensor '{}'; save the model as one file first",
                       origin.name, tensor.name());
    }
    to_proto(*value, tensor);
  });
}

}  // namespace

Graph Graph::load(const fs::path& path) {
  return parse(read_file(path), path.string(), fs::absolute(path).parent_path());
}

void Graph::protect_weights(const fs::path& path) {
  onnx::ModelProto model;
  if (!model.ParseFromString(read_file(path))) return;
  const Origin origin{path.string(), fs::absolute(path).parent_path()};
  for_each_tensor(*model.mutable_graph(), origin, [&](const onnx::TensorProto& tensor) {
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") protect_input(origin.folder / entry.value());
    }
  });
}

Graph Graph::parse(const std::string& bytes, const std::string& name, const fs::path& folder) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes) || model.graph().output_size() == 0) {
    throw InputError("{}: not an ONNX model, or one that is damaged or nested too deeply; {}", name,
                     advice_for(bytes));
  }
  return Graph(std::make_shared<State>(std::move(model), Origin{name, folder}));
}

Graph Graph::empty(const std::string& name) {
  onnx::ModelProto model;
  model.set_ir_version(8);
  model.set_producer_name("nnfuzz");
  model.add_opset_import()->set_version(17);
  model.mutable_graph()->set_name(name);
  return Graph(std::make_shared<State>(std::move(model), Origin{name, {}}));
}

const std::string& Graph::name() const { return state_->origin.name; }
const fs::path& Graph::folder() const { return state_->origin.folder; }
const std::vector<Node>& Graph::nodes() const { return state_->nodes; }
const std::vector<Port>& Graph::inputs() const { return state_->inputs; }
const std::vector<Port>& Graph::outputs() const { return state_->outputs; }
const std::string& Graph::exporter() const { return state_->model.producer_name(); }

int Graph::opset() const {
  for (const auto& entry : state_->model.opset_import()) {
    if (entry.domain().empty() || entry.domain() == "ai.onnx") {
      return static_cast<int>(entry.version());
    }
  }
  return 1;
}

std::string Graph::metadata(const std::string& key) const {
  for (const auto& entry : state_->model.metadata_props()) {
    if (entry.key() == key) return entry.value();
  }
  return {};
}

const Node* Graph::producer(const std::string& tensor) const {
  const auto found = state_->producers.find(tensor);
  return found == state_->producers.end() ? nullptr : found->second;
}

const std::vector<const Node*>& Graph::consumers(const std::string& tensor) const {
  static const std::vector<const Node*> none;
  const auto found = state_->consumers.find(tensor);
  return found == state_->consumers.end() ? none : found->second;
}

bool Graph::is_activation(const std::string& tensor) const {
  return state_->activations.contains(tensor);
}

std::optional<Tensor> Graph::constant(const std::string& tensor) const {
  if (const auto found = state_->initializers.find(tensor); found != state_->initializers.end()) {
    return from_proto(*found->second, state_->origin);
  }
  const Node* node = producer(tensor);
  if (node == nullptr || node->op != "Constant" || node->attributes.empty()) return std::nullopt;
  const Attribute& value = node->attributes.begin()->second;
  if (const auto* whole = std::get_if<Tensor>(&value)) return *whole;
  if (const auto* one = std::get_if<int64_t>(&value)) return Tensor::of_ints({}, {one, 1});
  if (const auto* one = std::get_if<float>(&value)) return Tensor::of_floats({}, {one, 1});
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) {
    return Tensor::of_ints({std::ssize(*list)}, *list);
  }
  if (const auto* list = std::get_if<std::vector<float>>(&value)) {
    return Tensor::of_floats({std::ssize(*list)}, *list);
  }
  return std::nullopt;
}

std::optional<Dims> Graph::constant_dims(const std::string& tensor) const {
  if (const auto found = state_->initializers.find(tensor); found != state_->initializers.end()) {
    return Dims(found->second->dims().begin(), found->second->dims().end());
  }
  const auto value = constant(tensor);
  return value ? std::optional(value->dims) : std::nullopt;
}

std::vector<std::string> Graph::constant_texts(const std::string& tensor) const {
  const auto found = state_->initializers.find(tensor);
  if (found == state_->initializers.end()) return {};
  std::vector<std::string> texts(found->second->string_data().begin(),
                                 found->second->string_data().end());
  if (const auto value = constant(tensor); value && !is_floating(value->type)) {
    for (const int64_t number : value->ints()) texts.push_back(std::to_string(number));
  }
  return texts;
}

ElementType Graph::constant_type(const std::string& tensor) const {
  const auto found = state_->initializers.find(tensor);
  return found == state_->initializers.end() ? ElementType::kUnknown
                                             : static_cast<ElementType>(found->second->data_type());
}

bool Graph::has_functions() const { return state_->model.functions_size() > 0; }

Graph Graph::inlined() const {
  if (!has_functions()) return *this;
  onnx::ModelProto model = state_->model;
  try {
    onnx::inliner::InlineLocalFunctions(model, true);
  } catch (const std::exception& error) {
    throw InputError("{}: its functions cannot be unfolded ({}); export it without them", name(),
                     error.what());
  }
  return Graph(std::make_shared<State>(std::move(model), state_->origin));
}

Graph Graph::edited(const GraphEdit& edit) const {
  onnx::ModelProto model = state_->model;
  apply_edit(edit, model, state_->origin);
  return Graph(std::make_shared<State>(std::move(model), state_->origin));
}

std::string Graph::serialize() const { return state_->model.SerializeAsString(); }

Graph Graph::unlinked() const {
  if (std::ranges::none_of(state_->external_files,
                           [](const fs::path& file) { return fs::is_symlink(file); }))
    return *this;
  onnx::ModelProto model = state_->model;
  read_weights_in(model, state_->origin);
  if (model.ByteSizeLong() > INT_MAX)
    throw InputError("{}: has over 2 GB of weights behind links; copy its folder with `cp -rL`",
                     name());
  return Graph(std::make_shared<State>(std::move(model), state_->origin));
}

void Graph::save(const fs::path& path) const {
  onnx::ModelProto model = state_->model;
  read_weights_in(model, state_->origin);
  if (model.ByteSizeLong() > INT_MAX) {
    throw InputError("{}: would be over 2 GB, the most that nnfuzz writes; use a smaller model",
                     path.string());
  }
  write_file(path, model.SerializeAsString());
}

uint64_t Graph::hash() const {
  std::call_once(state_->hashing, [this] {
    state_->hash = hash_text(serialize());
    for (const fs::path& file : state_->external_files)
      state_->hash = split_key(state_->hash, hash_file(file));
  });
  return state_->hash;
}

}  // namespace nnfuzz
