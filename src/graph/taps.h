// Adds the nodes that read values out of a graph, or feed values into it.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace nnfuzz {

// nnfuzz's own operator, for the CPU. It takes an 8-bit tensor with its features last, and gives
// each image's dequantized means in one pass; standard operators take several.
constexpr const char* kTapDomain = "nnfuzz";
constexpr const char* kByteMeansOp = "ByteMeans";

// A tensor as a trial run showed it.
struct TapPoint {
  std::string tensor;
  ElementType type = ElementType::kFloat32;
  int rank = 2;
  int feature_axis = 1;
};

class TapBuilder {
 public:
  explicit TapBuilder(const Graph& graph, bool gpu = false) : graph_(&graph), gpu_(gpu) {}

  // Each of these adds nodes, and returns the name of the float32 tensor that they make.
  std::string as_float(const std::string& tensor, ElementType type);
  // One row an image: every point's mean over positions, side by side. With `single`, the batch
  // holds one image, and so the points' first axes need not be the batch.
  std::string neurons(const std::vector<TapPoint>& points, bool absolute, bool single);
  // A new input, which the readers of `tensor` read in its place.
  std::string feed(const std::string& tensor, ElementType type);
  // A new float32 input, which is added to `tensor`. A single zero leaves that as it is.
  std::string disturb(const std::string& tensor, ElementType type);

  // The graph with these outputs and only the nodes that they need.
  Graph finish(const std::vector<std::string>& outputs);

 private:
  std::string add(const std::string& op, std::vector<std::string> inputs,
                  Attributes attributes = {});
  std::string constant(const Dims& values);
  std::string cast(const std::string& tensor, ElementType type);
  std::string reduce_mean(const std::string& value, const TapPoint& point, bool single);
  std::string byte_means(const std::string& bytes, const TapPoint& point, float scale,
                         int64_t zero_point);
  std::string mean_over_positions(const TapPoint& point, bool absolute, bool single);

  const Graph* graph_;
  bool gpu_;
  GraphEdit edit_;
};

// Turns int8 activations into uint8 ones of the same values. ONNX Runtime does this itself before
// it fuses a QDQ graph into integer operations, but not where a tap has become a second reader; the
// layer would then run in float, slowly and with other rounding.
Graph with_unsigned_activations(const Graph& graph);

// ONNX Runtime's CPU convolutions work on whole blocks of channels, but its pools keep that layout
// only where the channels fill the blocks. Elsewhere each pool, and so each tap, copies its input
// first.
// The same results, with narrow convolutions widened by channels of zeros through the pools that
// follow them, and cut back after those.
Graph with_whole_blocks(const Graph& graph, int64_t block);

}  // namespace nnfuzz
