// Conversions between ONNX's protobuf messages and plain values. Private to this folder.
#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "graph/graph.h"

namespace nnfuzz {

// Where a model came from, for messages and for its external weights.
struct Origin {
  std::string name;
  fs::path folder;
};

// The file that holds an external tensor. Throws InputError unless it exists inside the folder.
fs::path external_file(const onnx::TensorProto& tensor, const Origin& origin);
// Empty for a type that ElementType does not name. Throws InputError for a damaged tensor.
std::optional<Tensor> from_proto(const onnx::TensorProto& proto, const Origin& origin);
Node from_proto(const onnx::NodeProto& proto, const Origin& origin);
Port from_proto(const onnx::ValueInfoProto& proto);

// Keeps the name of `proto`.
void to_proto(const Tensor& tensor, onnx::TensorProto& proto);
void to_proto(const Node& node, onnx::NodeProto& proto);
void to_proto(const Port& port, onnx::ValueInfoProto& proto);

// Every tensor that the graph holds, in attributes and subgraphs too. Throws InputError for
// subgraphs nested past the limit.
void for_each_tensor(onnx::GraphProto& graph, const Origin& origin,
                     const std::function<void(onnx::TensorProto&)>& visit);
// What a node reads: its inputs, and every name that its subgraphs read.
std::vector<std::string> names_read(const onnx::NodeProto& node);

// Puts the nodes in an order that can be executed, keeping the given one where it can.
void sort_nodes(onnx::GraphProto& graph, const Origin& origin);
void apply_edit(const GraphEdit& edit, onnx::ModelProto& model, const Origin& origin);

}  // namespace nnfuzz
