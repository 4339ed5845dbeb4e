// An ONNX model as an immutable value. A rewrite returns a new graph and keeps tensor names.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/tensor.h"

namespace nnfuzz {

// Subgraphs and other rare kinds appear as monostate.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>,
                               std::vector<float>, std::vector<std::string>, Tensor>;
using Attributes = std::map<std::string, Attribute>;

struct Node {
  std::string op;
  std::vector<std::string> inputs;  // an omitted optional input is ""
  std::vector<std::string> outputs;
  Attributes attributes;
  std::string name;
  std::string domain;  // "" for standard operators

  template <typename T>
  T attribute(const std::string& key, const T& fallback) const {
    const auto found = attributes.find(key);
    const T* value = found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
    return value != nullptr ? *value : fallback;
  }
};

// A graph's input or output. The type is kUnknown for one that is no tensor, or to leave it open.
struct Port {
  std::string name;
  ElementType type = ElementType::kUnknown;
  Dims dims;  // kDynamic where the size is open
};

// Changes to make at once. Nodes are sorted afterwards, so their order here is free.
struct GraphEdit {
  std::vector<Node> add_nodes;
  std::vector<std::string> remove_nodes;    // by first output; applied before add_nodes
  std::map<std::string, Tensor> constants;  // adds initializers, or replaces their values
  std::vector<Port> add_inputs;
  std::vector<std::string> remove_inputs;
  std::optional<std::vector<Port>> outputs;     // replaces the list
  std::map<std::string, std::string> redirect;  // existing nodes read the value for the key
  std::map<std::string, std::string> rename;    // existing nodes make the value in place of the key
  std::map<std::string, std::string> node_names;  // by first output
  std::map<std::string, std::string> metadata;    // adds or replaces
  bool prune = false;                             // drop the nodes that no output needs
};

class Graph {
 public:
  // Throws InputError for a file that is no usable ONNX model. External weights stay on disk.
  static Graph load(const std::filesystem::path& path);
  // Protects the files of a model's external weights as inputs, without checking the model.
  static void protect_weights(const std::filesystem::path& path);
  // `name` stands for the model in messages; external weights are looked for in `folder`.
  static Graph parse(const std::string& bytes, const std::string& name,
                     const std::filesystem::path& folder = {});
  // A model with no nodes, at opset 17, to build on with edited().
  static Graph empty(const std::string& name);

  const std::string& name() const;
  const std::filesystem::path& folder() const;
  // The version of the standard operator set.
  int opset() const;
  // In an order that can be executed.
  const std::vector<Node>& nodes() const;
  // Without those that have an initializer.
  const std::vector<Port>& inputs() const;
  const std::vector<Port>& outputs() const;
  // The name of the tool that wrote it.
  const std::string& exporter() const;
  // "" if absent.
  std::string metadata(const std::string& key) const;

  // Null if no node makes the tensor.
  const Node* producer(const std::string& tensor) const;
  const std::vector<const Node*>& consumers(const std::string& tensor) const;
  // Whether the tensor's values depend on those of the graph's inputs; a shape does not.
  bool is_activation(const std::string& tensor) const;

  // The value of an initializer or of a Constant node's output, if it is one of a named type.
  std::optional<Tensor> constant(const std::string& tensor) const;
  // Its dimensions alone, without reading the values.
  std::optional<Dims> constant_dims(const std::string& tensor) const;

  // The values of an initializer that holds strings or whole numbers, as text.
  std::vector<std::string> constant_texts(const std::string& tensor) const;
  // Of an initializer; kUnknown for any other tensor.
  ElementType constant_type(const std::string& tensor) const;

  Graph edited(const GraphEdit& edit) const;
  bool has_functions() const;
  // With each call of one of the model's own functions replaced by its body.
  Graph inlined() const;

  // As loaded: references to external weights stay references.
  std::string serialize() const;
  // With any external weights that lie behind links read in, since ONNX Runtime follows none.
  Graph unlinked() const;
  // Writes one self-contained file.
  void save(const std::filesystem::path& path) const;
  // Of the serialized model and its external weights.
  uint64_t hash() const;

 private:
  struct State;
  explicit Graph(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace nnfuzz
