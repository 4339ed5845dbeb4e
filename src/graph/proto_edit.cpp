// Rewrites of the protobuf message; see GraphEdit.
#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "graph/proto.h"

namespace nnfuzz {
namespace {

void remove_where(auto& field, auto predicate) {
  field.erase(std::remove_if(field.begin(), field.end(), predicate), field.end());
}

void set_constants(const std::map<std::string, Tensor>& constants, onnx::ModelProto& model) {
  if (constants.empty()) return;
  auto& graph = *model.mutable_graph();
  std::map<std::string, onnx::TensorProto*> initializers;
  for (auto& tensor : *graph.mutable_initializer()) initializers[tensor.name()] = &tensor;
  remove_where(*graph.mutable_node(), [&](const onnx::NodeProto& node) {
    return node.op_type() == "Constant" && node.output_size() == 1 &&
           constants.contains(node.output(0));
  });
  for (const auto& [name, value] : constants) {
    onnx::TensorProto*& tensor = initializers[name];
    if (tensor == nullptr) tensor = graph.add_initializer();
    tensor->set_name(name);
    to_proto(value, *tensor);
  }
  // Before IR version 4 every initializer had to be listed as an input too.
  if (model.ir_version() < 4) {
    model.set_ir_version(4);
    remove_where(*graph.mutable_input(),
                 [&](const auto& input) { return initializers.contains(input.name()); });
  }
}

void set_outputs(const std::vector<Port>& ports, onnx::GraphProto& graph) {
  const auto old = graph.output();
  graph.clear_output();
  for (const Port& port : ports) {
    const auto same = std::ranges::find_if(old, [&](auto& out) { return out.name() == port.name; });
    if (same != old.end() && port.type == ElementType::kUnknown) {
      *graph.add_output() = *same;
    } else {
      to_proto(port, *graph.add_output());
    }
  }
}

void import_domain(const std::string& domain, onnx::ModelProto& model) {
  const auto same = [&](const auto& entry) { return entry.domain() == domain; };
  if (domain.empty() || std::ranges::any_of(model.opset_import(), same)) return;
  auto& entry = *model.add_opset_import();
  entry.set_domain(domain);
  entry.set_version(1);
}

void prune(onnx::GraphProto& graph) {
  std::set<std::string> needed;
  for (const auto& output : graph.output()) needed.insert(output.name());
  const auto is_needed = [&](const onnx::NodeProto& node) {
    return std::ranges::any_of(node.output(), [&](auto& name) { return needed.contains(name); });
  };
  for (int i = graph.node_size() - 1; i >= 0; --i) {
    if (!is_needed(graph.node(i))) continue;
    for (auto& name : names_read(graph.node(i))) needed.insert(std::move(name));
  }
  remove_where(*graph.mutable_node(), [&](const auto& node) { return !is_needed(node); });
}

}  // namespace

void sort_nodes(onnx::GraphProto& graph, const Origin& origin) {
  const int count = graph.node_size();
  std::map<std::string, int> producers;
  for (int i = 0; i < count; ++i) {
    for (const auto& output : graph.node(i).output()) {
      if (!output.empty() && !producers.emplace(output, i).second) {
        throw InputError("{}: two nodes both make tensor '{}'; export the model again", origin.name,
                         output);
      }
    }
  }
  std::vector<std::vector<int>> waiting(count);
  std::vector<int> missing(count);
  std::set<int> ready;
  for (int i = 0; i < count; ++i) {
    for (const auto& name : names_read(graph.node(i))) {
      const auto producer = producers.find(name);
      if (producer == producers.end()) continue;
      waiting[producer->second].push_back(i);
      ++missing[i];
    }
    if (missing[i] == 0) ready.insert(i);
  }
  google::protobuf::RepeatedPtrField<onnx::NodeProto> sorted;
  while (!ready.empty()) {
    const int next = ready.extract(ready.begin()).value();
    sorted.Add(std::move(*graph.mutable_node(next)));
    for (const int reader : waiting[next]) {
      if (--missing[reader] == 0) ready.insert(reader);
    }
  }
  if (sorted.size() != count) {
    throw InputError("{}: its graph has a cycle; export the model again", origin.name);
  }
  graph.mutable_node()->Swap(&sorted);
}

void apply_edit(const GraphEdit& edit, onnx::ModelProto& model, const Origin& origin) {
  auto& graph = *model.mutable_graph();
  remove_where(*graph.mutable_node(), [&](const onnx::NodeProto& node) {
    return node.output_size() > 0 && std::ranges::count(edit.remove_nodes, node.output(0)) > 0;
  });
  remove_where(*graph.mutable_value_info(), [&](const auto& info) {
    return std::ranges::count(edit.remove_nodes, info.name()) > 0;
  });
  for (auto& node : *graph.mutable_node()) {
    for (auto& input : *node.mutable_input()) {
      const auto target = edit.redirect.find(input);
      if (target != edit.redirect.end()) input = target->second;
    }
    if (node.output_size() > 0 && edit.node_names.contains(node.output(0)))
      node.set_name(edit.node_names.at(node.output(0)));
    for (auto& output : *node.mutable_output()) {
      if (const auto target = edit.rename.find(output); target != edit.rename.end())
        output = target->second;
    }
  }
  for (const Node& node : edit.add_nodes) {
    to_proto(node, *graph.add_node());
    import_domain(node.domain, model);
  }
  remove_where(*graph.mutable_input(), [&](const auto& input) {
    return std::ranges::count(edit.remove_inputs, input.name()) > 0;
  });
  for (const Port& port : edit.add_inputs) to_proto(port, *graph.add_input());
  set_constants(edit.constants, model);
  if (edit.outputs) set_outputs(*edit.outputs, graph);
  remove_where(*model.mutable_metadata_props(),
               [&](const auto& entry) { return edit.metadata.contains(entry.key()); });
  for (const auto& [key, value] : edit.metadata) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  if (edit.prune) {
    sort_nodes(graph, origin);
    prune(graph);
  }
}

}  // namespace nnfuzz
