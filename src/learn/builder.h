// Writes a network as an ONNX graph, layer by layer, with freshly drawn weights.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "graph/graph.h"

namespace nnfuzz {

// A tensor under construction.
struct Value {
  std::string name;
  Dims dims;  // after the batch: {channels, height, width}, {features}, or none
};

struct ConvShape {
  int64_t channels = 0;
  int64_t kernel = 3;
  int64_t stride = 1;
  int64_t pad = 1;
  int64_t groups = 1;
};

class GraphBuilder {
 public:
  // `name` stands for the network in messages; `key` decides the weights.
  GraphBuilder(std::string name, uint64_t key) : name_(std::move(name)), random_(key) {}

  Value input(const std::string& name, const Dims& dims, ElementType type = ElementType::kFloat32);
  Value constant(Tensor tensor);
  Value scalar(float value);
  Value ints(const std::vector<int64_t>& values);

  // Any operator. The result has the first input's dimensions unless others are given.
  Value apply(const std::string& op, const std::vector<Value>& inputs, Attributes attributes = {},
              const Dims& dims = {});
  // Names the latest result.
  Value named(const Value& latest, const std::string& name);

  Value conv(const Value& x, const ConvShape& shape);
  // Convolution and batch normalisation, which takes the place of the bias.
  Value conv_norm(const Value& x, const ConvShape& shape);
  // A transposed convolution that doubles height and width, and batch normalisation.
  Value upconv_norm(const Value& x, int64_t channels);
  // Flattens first, if need be. `gain` scales the initial weights.
  Value dense(const Value& x, int64_t features, float gain = 1);
  Value embed(const Value& index, int64_t rows, int64_t width);
  Value norm(const Value& x);

  Value relu(const Value& x) { return apply("Relu", {x}); }
  Value leaky(const Value& x) { return apply("LeakyRelu", {x}, {{"alpha", 0.2F}}); }
  Value add(const Value& a, const Value& b) { return apply("Add", {a, b}); }
  Value rescale(const Value& x, float factor, float offset);
  Value dropout(const Value& x, float ratio) { return apply("Dropout", {x, scalar(ratio)}); }
  Value max_pool(const Value& x);
  Value global_pool(const Value& x);
  Value concat(const std::vector<Value>& parts);
  Value reshape(const Value& x, const Dims& dims);

  Graph finish(const std::vector<Value>& outputs, std::map<std::string, std::string> metadata = {});

 private:
  std::string fresh(const std::string& stem);
  Value weight(const std::string& name, const Dims& dims, const std::vector<float>& values);
  Value uniform(const std::string& name, const Dims& dims, int64_t fan_in, float gain = 1);
  Value convolve(const Value& x, const ConvShape& shape, bool bias);

  std::string name_;
  Random random_;
  GraphEdit edit_;
  std::map<std::string, int> counts_;
};

}  // namespace nnfuzz
