// What a model says of itself: in its metadata, and in the config files of timm and Hugging
// Face that lie beside it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json.h"
#include "graph/graph.h"
#include "image/image.h"

namespace nnfuzz {

// A value, and where it was found. Both are empty if nothing gives it.
template <typename T>
struct Stated {
  T value{};
  std::string from;
};

// The labels of its classifier node, in the order of the scores; empty if they are just 0, 1, 2...
std::vector<std::string> labels_in_graph(const Graph& graph);

// Unlike Ultralytics' other detectors, it takes stretched photos and gives centres as shares.
bool is_ultralytics_rtdetr(const Graph& graph);

class Description {
 public:
  // `path` is the model's file, or empty. A config that cannot be read becomes a caution.
  Description(const Graph& graph, const std::string& path);

  // Passes over the files, with a caution, if they are for another number of classes.
  void expect_classes(int classes);

  // Height and width.
  Stated<std::pair<int, int>> size() const;
  // A SPEC. With `raw`, the model takes pixels as they are, so only their framing is given.
  Stated<std::string> preprocess(Shape shape, bool raw) const;
  Stated<std::vector<std::string>> class_names() const;
  // Ultralytics' `task`. Else, by a Hugging Face architecture, "depth", "detect", "semantic", or
  // "segment" for a mask of each object. Else its `problem_type`.
  std::string task() const;
  // Hugging Face's `do_reduce_labels`: a mask's 0 does not count, and its 1 is the first class.
  bool reduces_labels() const;
  const std::vector<std::string>& cautions() const { return cautions_; }

 private:
  using File = Stated<std::shared_ptr<const Json>>;
  File read_beside(const std::string& path, const char* name);

  Graph graph_;
  std::vector<std::string> cautions_;
  File config_;
  File processor_;
};

}  // namespace nnfuzz
