// Flags that say how to run a model and how to read data for it, shared by most commands.
#pragma once

#include <string>

#include "data/dataset.h"
#include "flags/command.h"
#include "model/model.h"

namespace nnfuzz {

struct ModelFlags {
  std::string path;
  std::string preprocess;
  std::string output;
  std::string size;
  std::string layout;
  std::string device = "cpu";
  std::string runtime;
  std::string onnxruntime;
  std::string int8 = "native";
  std::string float16 = "exact";
  bool tf32 = false;
  std::string classes;
  int label_offset = 0;
  std::string images;
  std::string masks;
  std::string task;
  std::string decode;
  std::optional<double> score_threshold;
  double iou_threshold = 0.5;
  std::optional<double> min_similarity;
  std::string settled_task;  // in place of a --task that is not given; no flag sets it

  // MODEL, and then the flags of add_options.
  void add_to(Command& command);
  // Those of the members above.
  void add_options(Command& command);

  ModelSpec spec() const;
  // The model that `load` makes of that. `data`, if given, settles how its head is read.
  Model open(const std::string& data, Context& context,
             const std::function<Model(const ModelSpec&)>& load) const;
  // Reads --classes and checks it against the model.
  DataOptions data_options(const Model& model) const;
  // For data that is read with no model at hand.
  DataOptions own_data_options() const;
};

void add_images_flag(Command& command, std::string& folder);

// With the names in that file, if one is given. Throws InputError if they do not fit.
Model with_class_list(const Model& model, const std::string& file);
// A model with the very names of the main one has its order, whatever --classes calls them.
Model without_names_of(const Model& main, const Model& other);

// A second model, such as a referee. With no `preprocess` it takes its own metadata's, else the
// main model's, and so with its size; it shares the main model's device, ONNX Runtime and
// arithmetic, and inherits its output and layout. Its runtime goes by its own file, unless one is
// given.
ModelSpec second_model_spec(const std::string& path, const std::string& preprocess,
                            const Model& main, const std::string& runtime = "",
                            const std::string& onnxruntime = "");

// "1,000 images", and how many were skipped if any were.
std::string images_read(size_t count, const DataInfo& info);

}  // namespace nnfuzz
