#include "graph/proto.h"

#include <onnx/defs/attr_proto_util.h>
#include <algorithm>

#include <fstream>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

using AttributeProto = onnx::AttributeProto;

std::string external_entry(const onnx::TensorProto& tensor, const std::string& key) {
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == key) return entry.value();
  }
  return {};
}

uint64_t external_number(const onnx::TensorProto& tensor, const std::string& key) {
  return to_number<uint64_t>(external_entry(tensor, key)).value_or(0);
}

size_t byte_count(const onnx::TensorProto& tensor) {
  const auto size = static_cast<int64_t>(element_size(ElementType{tensor.data_type()}));
  Dims dims(tensor.dims().begin(), tensor.dims().end());
  dims.push_back(size);
  return element_count(dims);
}

std::string read_external(const onnx::TensorProto& tensor, const Origin& origin) {
  std::ifstream file(external_file(tensor, origin), std::ios::binary);
  std::string bytes(byte_count(tensor), '\0');
  file.seekg(static_cast<std::streamoff>(external_number(tensor, "offset")));
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

// ONNX keeps narrow integers, and float16's bits, in the low bytes of wider fields.
template <typename Field>
std::string pack(const Field& values, size_t size) {
  std::string bytes;
  for (const auto value : values) bytes.append(reinterpret_cast<const char*>(&value), size);
  return bytes;
}

std::string stored_bytes(const onnx::TensorProto& proto, ElementType type, const Origin& origin) {
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) return read_external(proto, origin);
  if (proto.has_raw_data()) return proto.raw_data();
  if (type == ElementType::kFloat32) return pack(proto.float_data(), 4);
  if (type == ElementType::kFloat64) return pack(proto.double_data(), 8);
  if (type == ElementType::kInt64) return pack(proto.int64_data(), 8);
  return pack(proto.int32_data(), element_size(type));
}

Attribute from_proto(const AttributeProto& proto, const Origin& origin) {
  // The oldest files leave the type unset, so go by the field that is filled.
  if (proto.has_t()) {
    auto tensor = nnfuzz::from_proto(proto.t(), origin);
    return tensor ? Attribute(std::move(*tensor)) : Attribute();
  }
  if (proto.has_i() || proto.type() == AttributeProto::INT) return proto.i();
  if (proto.has_f() || proto.type() == AttributeProto::FLOAT) return proto.f();
  if (proto.has_s() || proto.type() == AttributeProto::STRING) return proto.s();
  if (proto.ints_size() > 0 || proto.type() == AttributeProto::INTS) {
    return std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
  }
  if (proto.floats_size() > 0) {
    return std::vector<float>(proto.floats().begin(), proto.floats().end());
  }
  if (proto.strings_size() > 0) {
    return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
  }
  return {};
}

AttributeProto attribute_proto(const std::string& name, const Attribute& attribute) {
  return std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          AttributeProto unset;
          unset.set_name(name);
          return unset;
        } else if constexpr (std::is_same_v<T, Tensor>) {
          onnx::TensorProto tensor;
          nnfuzz::to_proto(value, tensor);
          return onnx::MakeAttribute(name, tensor);
        } else {
          return onnx::MakeAttribute(name, value);
        }
      },
      attribute);
}

void visit_tensors(onnx::GraphProto& graph, const Origin& origin, int depth,
                   const std::function<void(onnx::TensorProto&)>& visit) {
  if (depth > static_cast<int>(kMaxGraphNesting)) {
    throw InputError("{}: subgraphs are nested more than {} deep; export a flatter model",
                     origin.name, kMaxGraphNesting);
  }
  const auto visit_sparse = [&](onnx::SparseTensorProto& sparse) {
    if (sparse.has_values()) visit(*sparse.mutable_values());
    if (sparse.has_indices()) visit(*sparse.mutable_indices());
  };
  for (auto& tensor : *graph.mutable_initializer()) visit(tensor);
  for (auto& sparse : *graph.mutable_sparse_initializer()) visit_sparse(sparse);
  for (auto& node : *graph.mutable_node()) {
    for (auto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) visit(*attribute.mutable_t());
      if (attribute.has_sparse_tensor()) visit_sparse(*attribute.mutable_sparse_tensor());
      for (auto& tensor : *attribute.mutable_tensors()) visit(tensor);
      if (attribute.has_g()) visit_tensors(*attribute.mutable_g(), origin, depth + 1, visit);
      for (auto& inner : *attribute.mutable_graphs())
        visit_tensors(inner, origin, depth + 1, visit);
    }
  }
}

}  // namespace

fs::path external_file(const onnx::TensorProto& tensor, const Origin& origin) {
  const fs::path location = external_entry(tensor, "location");
  const fs::path folder = fs::weakly_canonical(origin.folder.empty() ? "." : origin.folder);
  std::error_code error;
  fs::path file = fs::weakly_canonical(folder / location, error);
  const fs::path inside = file.lexically_relative(folder);
  // Hugging Face's cache links a model and its weights into one folder of blobs.
  std::error_code no_file;
  const bool linked_alike = fs::is_symlink(origin.name, no_file) &&
                            std::ranges::count(location, fs::path("..")) == 0 &&
                            file.parent_path() == fs::canonical(origin.name, no_file).parent_path();
  if (linked_alike && !location.is_absolute()) file = folder / location;
  if (error || location.is_absolute() || inside.empty() ||
      (*inside.begin() == ".." && !linked_alike)) {
    throw InputError(
        "{}: its weights file '{}' lies outside the model's folder; save the model again with its "
        "weights beside it",
        origin.name, location.string());
  }
  if (!fs::is_regular_file(file, error)) {
    throw InputError("{}: its weights file '{}' is missing; copy that file next to the model",
                     origin.name, location.string());
  }
  const uint64_t size = fs::file_size(file);
  const uint64_t offset = external_number(tensor, "offset");
  if (offset > size || byte_count(tensor) > size - offset) {
    throw InputError("{}: its weights file '{}' is cut short; copy that file again", origin.name,
                     location.string());
  }
  return file;
}

std::optional<Tensor> from_proto(const onnx::TensorProto& proto, const Origin& origin) {
  const ElementType type{proto.data_type()};
  if (element_size(type) == 0) return std::nullopt;
  Tensor tensor{type, Dims(proto.dims().begin(), proto.dims().end()),
                stored_bytes(proto, type, origin)};
  if (tensor.bytes.size() != byte_count(proto)) {
    throw InputError(
        "{}: tensor '{}' does not hold {} values; the file is damaged, export it again",
        origin.name, proto.name(), dims_text(tensor.dims));
  }
  return tensor;
}

Node from_proto(const onnx::NodeProto& proto, const Origin& origin) {
  Node node{.op = proto.op_type(),
            .inputs = {proto.input().begin(), proto.input().end()},
            .outputs = {proto.output().begin(), proto.output().end()},
            .name = proto.name(),
            .domain = proto.domain() == "ai.onnx" ? "" : proto.domain()};
  for (const auto& attribute : proto.attribute()) {
    node.attributes[attribute.name()] = from_proto(attribute, origin);
  }
  return node;
}

Port from_proto(const onnx::ValueInfoProto& proto) {
  const auto& tensor = proto.type().tensor_type();
  Port port{proto.name(), ElementType{tensor.elem_type()}, {}};
  for (const auto& dim : tensor.shape().dim()) {
    port.dims.push_back(dim.dim_value() > 0 ? dim.dim_value() : kDynamic);
  }
  return port;
}

void to_proto(const Tensor& tensor, onnx::TensorProto& proto) {
  const std::string name = proto.name();
  proto.Clear();
  proto.set_name(name);
  proto.set_data_type(static_cast<int>(tensor.type));
  proto.mutable_dims()->Assign(tensor.dims.begin(), tensor.dims.end());
  proto.set_raw_data(tensor.bytes);
}

void to_proto(const Node& node, onnx::NodeProto& proto) {
  proto.set_op_type(node.op);
  proto.set_name(node.name);
  proto.set_domain(node.domain);
  proto.mutable_input()->Assign(node.inputs.begin(), node.inputs.end());
  proto.mutable_output()->Assign(node.outputs.begin(), node.outputs.end());
  for (const auto& [name, value] : node.attributes)
    *proto.add_attribute() = attribute_proto(name, value);
}

void to_proto(const Port& port, onnx::ValueInfoProto& proto) {
  proto.set_name(port.name);
  if (port.type == ElementType::kUnknown) return;
  auto& tensor = *proto.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(port.type));
  for (size_t axis = 0; axis < port.dims.size(); ++axis) {
    auto& dim = *tensor.mutable_shape()->add_dim();
    if (port.dims[axis] != kDynamic) {
      dim.set_dim_value(port.dims[axis]);
    } else if (axis == 0) {
      dim.set_dim_param("batch");
    }
  }
}

void for_each_tensor(onnx::GraphProto& graph, const Origin& origin,
                     const std::function<void(onnx::TensorProto&)>& visit) {
  visit_tensors(graph, origin, 0, visit);
}

std::vector<std::string> names_read(const onnx::NodeProto& node) {
  std::vector<std::string> names(node.input().begin(), node.input().end());
  for (const auto& attribute : node.attribute()) {
    for (const auto& output : attribute.g().output()) names.push_back(output.name());
    for (const auto& inner : attribute.g().node()) {
      const auto more = names_read(inner);
      names.insert(names.end(), more.begin(), more.end());
    }
  }
  std::erase(names, "");
  return names;
}

}  // namespace nnfuzz
