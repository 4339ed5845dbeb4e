#include "learn/builder.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

Dims with_batch(int64_t batch, const Dims& dims) {
  Dims all = {batch};
  all.insert(all.end(), dims.begin(), dims.end());
  return all;
}

Attributes window(int64_t kernel, int64_t stride, int64_t pad) {
  return {{"kernel_shape", Dims(2, kernel)}, {"strides", Dims(2, stride)}, {"pads", Dims(4, pad)}};
}

Dims dims_after(const std::string& network, const Value& x, const ConvShape& shape) {
  Dims dims = {shape.channels};
  for (const int axis : {1, 2}) {
    const int64_t room = x.dims[axis] + 2 * shape.pad - shape.kernel;
    if (room < 0) {
      throw InputError("{}: the images are too small for this network; enlarge them with --size",
                       network);
    }
    dims.push_back(room / shape.stride + 1);
  }
  return dims;
}

}  // namespace

std::string GraphBuilder::fresh(const std::string& stem) {
  return fmt::format("{}_{}", stem, ++counts_[stem]);
}

Value GraphBuilder::input(const std::string& name, const Dims& dims, ElementType type) {
  edit_.add_inputs.push_back({name, type, with_batch(kDynamic, dims)});
  return {name, dims};
}

Value GraphBuilder::constant(Tensor tensor) {
  const std::string name = fresh("constant");
  edit_.constants[name] = std::move(tensor);
  return {name, {}};
}

Value GraphBuilder::scalar(float value) { return constant(Tensor::of_floats({}, {&value, 1})); }

Value GraphBuilder::ints(const std::vector<int64_t>& values) {
  return constant(Tensor::of_ints({static_cast<int64_t>(values.size())}, values));
}

Value GraphBuilder::weight(const std::string& name, const Dims& dims,
                           const std::vector<float>& values) {
  edit_.constants[name] = Tensor::of_floats(dims, values);
  return {name, {}};
}

Value GraphBuilder::uniform(const std::string& name, const Dims& dims, int64_t fan_in, float gain) {
  const double bound = gain / std::sqrt(static_cast<double>(fan_in));
  std::vector<float> values(element_count(dims));
  for (float& value : values) value = static_cast<float>((2 * random_.unit() - 1) * bound);
  return weight(name, dims, values);
}

Value GraphBuilder::apply(const std::string& op, const std::vector<Value>& inputs,
                          Attributes attributes, const Dims& dims) {
  const std::string name = fresh(lower_case(op));
  Node node{.op = op, .outputs = {name}, .attributes = std::move(attributes), .name = name};
  for (const Value& value : inputs) node.inputs.push_back(value.name);
  edit_.add_nodes.push_back(std::move(node));
  return {name, dims.empty() ? inputs[0].dims : dims};
}

Value GraphBuilder::named(const Value& latest, const std::string& name) {
  edit_.add_nodes.back().outputs = {name};
  return {name, latest.dims};
}

Value GraphBuilder::convolve(const Value& x, const ConvShape& shape, bool bias) {
  const Dims dims = dims_after(name_, x, shape);
  const int64_t depth = x.dims[0] / shape.groups;
  const int64_t fan_in = depth * shape.kernel * shape.kernel;
  const std::string stem = fresh("kernel");
  std::vector<Value> inputs = {
      x, uniform(stem + ".weight", {shape.channels, depth, shape.kernel, shape.kernel}, fan_in)};
  if (bias) inputs.push_back(uniform(stem + ".bias", {shape.channels}, fan_in));
  Attributes attributes = window(shape.kernel, shape.stride, shape.pad);
  attributes["group"] = shape.groups;
  return apply("Conv", inputs, attributes, dims);
}

Value GraphBuilder::conv(const Value& x, const ConvShape& shape) {
  return convolve(x, shape, true);
}

Value GraphBuilder::conv_norm(const Value& x, const ConvShape& shape) {
  return norm(convolve(x, shape, false));
}

Value GraphBuilder::upconv_norm(const Value& x, int64_t channels) {
  const Value kernel =
      uniform(fresh("kernel") + ".weight", {x.dims[0], channels, 4, 4}, channels * 16);
  return norm(apply("ConvTranspose", {x, kernel}, window(4, 2, 1),
                    {channels, 2 * x.dims[1], 2 * x.dims[2]}));
}

Value GraphBuilder::dense(const Value& x, int64_t features, float gain) {
  const auto fan_in = static_cast<int64_t>(element_count(x.dims));
  const Value flat = x.dims.size() == 1 ? x : apply("Flatten", {x}, {}, {fan_in});
  const std::string stem = fresh("matrix");
  return apply("Gemm",
               {flat, uniform(stem + ".weight", {features, fan_in}, fan_in, gain),
                uniform(stem + ".bias", {features}, fan_in, gain)},
               {{"transB", int64_t{1}}}, {features});
}

Value GraphBuilder::embed(const Value& index, int64_t rows, int64_t width) {
  std::vector<float> values(rows * width);
  for (float& value : values) value = random_.normal();
  return apply("Gather", {weight(fresh("embedding") + ".weight", {rows, width}, values), index}, {},
               {width});
}

Value GraphBuilder::norm(const Value& x) {
  const std::string stem = fresh("norm");
  const auto filled = [&](const char* part, float value) {
    return weight(stem + part, {x.dims[0]}, std::vector<float>(x.dims[0], value));
  };
  return apply("BatchNormalization", {x, filled(".scale", 1), filled(".bias", 0),
                                      filled(".mean", 0), filled(".variance", 1)});
}

Value GraphBuilder::rescale(const Value& x, float factor, float offset) {
  const Value scaled = apply("Mul", {x, scalar(factor)});
  return add(scaled, scalar(offset));
}

Value GraphBuilder::max_pool(const Value& x) {
  return apply("MaxPool", {x}, window(2, 2, 0), dims_after(name_, x, {x.dims[0], 2, 2, 0}));
}

Value GraphBuilder::global_pool(const Value& x) {
  return apply("GlobalAveragePool", {x}, {}, {x.dims[0], 1, 1});
}

Value GraphBuilder::concat(const std::vector<Value>& parts) {
  Dims dims = parts[0].dims;
  for (size_t i = 1; i < parts.size(); ++i) dims[0] += parts[i].dims[0];
  return apply("Concat", parts, {{"axis", int64_t{1}}}, dims);
}

Value GraphBuilder::reshape(const Value& x, const Dims& dims) {
  return apply("Reshape", {x, ints(with_batch(-1, dims))}, {}, dims);
}

Graph GraphBuilder::finish(const std::vector<Value>& outputs,
                           std::map<std::string, std::string> metadata) {
  edit_.outputs.emplace();
  for (const Value& value : outputs) {
    edit_.outputs->push_back({value.name, ElementType::kFloat32, with_batch(kDynamic, value.dims)});
  }
  edit_.metadata = std::move(metadata);
  return Graph::empty(name_).edited(edit_);
}

}  // namespace nnfuzz
