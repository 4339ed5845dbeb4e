// A classifier ready to run: its graph, preprocessing, and the layers whose neurons are read.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "graph/layers.h"
#include "record/model_spec.h"
#include "runtime/session.h"
#include "runtime/signature.h"

namespace nnfuzz {

// What to read from a model beside its output. The default leaves it unmodified.
struct Taps {
  bool logits = false;  // read them from before a final softmax, so none saturates
  bool neurons = false;
  std::vector<std::string> layers;  // empty for the default layers
  bool absolute = false;            // a neuron is the mean of absolute values, as in FuzzGAN
};

struct Layer {
  LayerSite site;
  int neurons = 0;
  int axis = 1;  // of the tensor's features; a neuron is the mean over the other axes but the batch
  Dims dims;     // the tensor's, in a trial run
  ElementType type = ElementType::kFloat32;
};

// Immutable once made; each worker runs it through a Runner of its own.
class Model {
 public:
  // Throws InputError for a model that cannot be run as an image classifier.
  explicit Model(const ModelSpec& spec, const Taps& taps = {});
  // For a graph in memory; spec.path is not read.
  Model(Graph graph, ModelSpec spec, const Taps& taps = {});

  const Graph& graph() const { return graph_; }  // as loaded, with no taps
  const ModelSpec& spec() const { return spec_; }
  const ImageInput& input() const { return input_; }
  const ScoreOutput& output() const { return output_; }
  const Preprocess& preprocess() const { return preprocess_; }
  Shape shape() const { return input_.shape; }
  // Two for a model with a single score.
  int classes() const { return scores_per_image_ == 1 ? 2 : scores_per_image_; }
  // From the model's metadata or its map output; usually empty.
  const std::vector<std::string>& class_names() const { return class_names_; }

  // Empty unless neurons are tapped.
  const std::vector<Layer>& layers() const { return layers_; }
  std::vector<int> layer_sizes() const;
  std::vector<std::string> layer_names() const;
  int neurons() const;

  // Whether an image's result depends on the rest of its batch; it is then run alone.
  bool batch_dependent() const { return batch_dependent_; }
  // Whether the graph computes in integers or float16, where a tap can change results noticeably.
  bool low_precision() const { return low_precision_; }
  // Multiply-adds for one image.
  double cost() const { return cost_; }
  // By cost: 0 for a LeNet, 1 for a CIFAR network, 2 for an ImageNet one.
  int size_class() const { return cost_ < 5e6 ? 0 : cost_ < 1e8 ? 1 : 2; }
  // Of class 2, a ResNet-50 and not a MobileNet.
  bool heavy() const { return cost_ > 2e9; }
  // A batch size that runs well. It depends on the model and device alone.
  size_t good_batch() const;

  // The same model with no taps, in a session of its own.
  Model unmodified() const;
  // The same session, fed otherwise.
  Model with_preprocess(const std::string& spec) const;

 private:
  friend class Runner;
  void set_preprocess(const std::string& spec);
  void examine(const Taps& taps);
  void open_session(const Taps& taps);

  Graph graph_;
  ModelSpec spec_;
  ImageInput input_;
  ScoreOutput output_;
  Preprocess preprocess_;
  std::vector<std::string> class_names_;
  std::vector<Layer> layers_;
  int scores_per_image_ = 0;
  ElementType score_type_ = ElementType::kFloat32;
  ElementType logit_type_ = ElementType::kFloat32;
  size_t trial_batch_ = 1;
  size_t forced_batch_ = 0;  // the only batch size that can be run, or zero
  bool batch_dependent_ = false;
  bool low_precision_ = false;
  double cost_ = 0;
  std::vector<std::string> reads_;  // the session's outputs: scores, then any logits and neurons
  int logits_read_ = -1;
  int neurons_read_ = -1;
  std::shared_ptr<const Session> session_;
};

}  // namespace nnfuzz
