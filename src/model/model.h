// A model ready to run: its signature, preprocessing, head, taps, cost and session, put together.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/console.h"
#include "graph/graph.h"
#include "model/passed_over.h"
#include "record/model_spec.h"
#include "runtime/budgets.h"
#include "runtime/cost.h"
#include "runtime/description.h"
#include "runtime/model_file.h"
#include "runtime/ort/session.h"
#include "runtime/signature.h"
#include "runtime/tapping.h"
#include "task/table.h"

namespace nnfuzz {

// Immutable once made; each worker runs it through a Predictor of its own.
class Model {
 public:
  // Throws InputError for a model that cannot be run on images, or whose outputs cannot be read.
  explicit Model(const ModelSpec& spec, const Taps& taps = {});
  // For a graph in memory; spec.path is not read.
  Model(const Graph& graph, ModelSpec spec, const Taps& taps = {});
  Model(ModelFile file, ModelSpec spec, const Taps& taps = {});

  const std::string& name() const { return graph_.name(); }
  // Of its file.
  uint64_t hash() const;
  // Of its file and runtime, where it has no graph; else zero.
  uint64_t worker_identity() const { return worker_identity_; }
  const ModelFile& file() const { return file_; }
  // Whether ONNX Runtime runs its graph. If not, it has no taps, and graph() may be an outline.
  bool has_graph() const { return file_.runtime == nullptr; }
  // Whether it is a file of predictions, which has outputs only for DATA's clean images.
  bool is_recorded() const { return input().by_row; }
  // Throws an InputError that says that the model `lack`s something, and why.
  void require_graph(std::string_view lack) const;

  const Graph& graph() const { return graph_; }  // with its functions unfolded, and no taps
  const ModelSpec& spec() const { return spec_; }
  const Preprocess& preprocess() const { return preprocess_; }

  // "--preprocess", a config file, "the model's metadata", "the main model" or "the default".
  const std::string& preprocess_from() const { return preprocess_from_; }
  bool inherits_preprocess() const { return preprocess_from_ == kMainModel; }
  // Empty unless the graph leaves the size open, and the model's description gave it.
  const std::string& size_from() const { return size_from_; }
  // The SPEC that its description gives, whether or not it is in use.
  const std::string& described_preprocess() const { return described_; }
  Inherited for_copies() const {
    return {spec_.preprocess, spec_.output, spec_.layout,   described_, "",
            spec_.decode,     false,        described_size_};
  }
  const Signature& signature() const { return signature_; }
  const ImageInput& input() const { return signature_.input; }
  Shape shape() const { return input().shape; }
  View view() const { return {shape(), preprocess_.framing}; }
  const TaskInfo& task() const { return *task_; }
  const Head& head() const { return *head_; }
  // Why its head is read as it is; empty unless images have shown it.
  const std::string& reading_reason() const { return reading_reason_; }
  int classes() const { return head_->classes; }
  int run_classes() const { return spec_.run_classes > 0 ? spec_.run_classes : classes(); }
  // From the user, its graph or its description; often empty.
  const Stated<std::vector<std::string>>& class_names() const { return class_names_; }
  // Whether data that go by other names cannot be meant for it.
  bool insists_on_names() const { return insists_on_names_; }
  // See Description::reduces_labels.
  bool reduces_labels() const { return reduces_labels_; }
  // The run's score threshold, to which its own is moved.
  float run_threshold() const { return run_threshold_; }
  const std::vector<PassedOver>& passed_over() const { return passed_over_; }
  bool reads_passed_over() const { return reads_passed_over_; }

  // Empty unless neurons are tapped.
  const std::vector<Layer>& layers() const { return layers_; }
  std::vector<int> layer_sizes() const;
  std::vector<std::string> layer_names() const;
  int neurons() const;

  const Cost& cost() const { return cost_; }
  const Budgets& budgets() const { return budgets_for(cost_.multiply_adds); }
  // A batch size that runs well. It depends on the model and device alone.
  size_t good_batch() const;

  const Runtime& runtime() const { return *runtime_; }
  // For another session that is to compute as this one does.
  const SessionSettings& session_settings() const { return settings_; }
  RuntimeRecord runtime_record() const;
  // Where it does not run as its file says, or is not all read. Each starts with its name.
  std::vector<std::string> cautions() const;
  void warn(Console& console) const;
  const Reads& reads() const { return reads_; }

  // The same model with no taps, in a session of its own.
  Model unmodified() const;
  // The same model, whose runtime also gives any logits from before a final activation.
  Model with_logits() const;
  // The same session, fed otherwise.
  Model with_preprocess(const std::string& spec) const;
  // How it would be fed, and what its classes would be, with that head. The result cannot be run.
  Model outlined_with(std::shared_ptr<const Head> rival) const;
  // The same model with no taps, whose runtime can give these outputs too.
  Model giving(const std::vector<std::string>& outputs) const;
  // The same session, with why its head is read as it is, and any doubt of that as a caution.
  Model read_because(std::string reason, const std::string& doubt, bool hurried) const;
  // Whether --time left too few images to choose that reading by.
  bool reading_is_hurried() const { return reading_is_hurried_; }
  // The same session, with the names that the user gave for its classes in that file.
  Model with_class_names(std::vector<std::string> names, const std::string& file) const;
  // The same session, predicting in the classes of a run that has so many; see class_order.h.
  Model in_classes(std::vector<int32_t> map, int count) const;
  // The same session, with scores that reach this where its own reach its own threshold.
  Model at_threshold(float threshold) const;
  // The same model with no taps, whose predictions hold what its head passes over.
  Model reading_passed_over() const;

 private:
  static constexpr const char* kMainModel = "the main model";

  void set_preprocess(const std::string& spec);
  ImageInput find_input(const Description& description);
  Trial try_out(const ImageInput& input, const Preprocess& preprocess,
                const std::vector<std::string>& tensors) const;
  std::shared_ptr<Head> find_outputs(const Description& description);
  void choose_preprocess(const Description& description, const std::string& given);
  void apply_description(Description& description, const std::string& given);
  Trial study_graph(const Taps& taps);
  void complete_signature(const Trial& trial);
  void open_session(const Taps& taps);

  ModelFile file_;
  Graph graph_;
  ModelSpec spec_;
  Signature signature_;
  const TaskInfo* task_ = nullptr;
  std::shared_ptr<const Head> head_;
  std::string reading_reason_;
  Stated<std::vector<std::string>> class_names_;
  bool insists_on_names_ = false;
  bool reduces_labels_ = false;
  float run_threshold_ = 0;
  std::vector<PassedOver> passed_over_;
  bool reads_passed_over_ = false;
  Preprocess preprocess_;
  std::string preprocess_from_;
  std::string size_from_;
  std::string described_;
  std::pair<int, int> described_size_;
  std::vector<std::string> cautions_;
  bool reading_is_hurried_ = false;
  std::vector<Layer> layers_;
  Cost cost_;
  Reads reads_;
  uint64_t worker_identity_ = 0;
  SessionSettings settings_;
  std::shared_ptr<const Runtime> runtime_;
};

}  // namespace nnfuzz
