// Runs a model on a few of the user's images, as each reading of its head would feed it, and keeps
// all that it gives. Everything is made when it is first asked for.
#pragma once

#include <map>

#include "data/dataset.h"
#include "model/model.h"
#include "task/detect/box_fit.h"

namespace nnfuzz {

// How data is read for a model. Throws InputError if the user's flags do not suit that model.
using OptionsFor = std::function<DataOptions(const Model&)>;

class HeadEvidence {
 public:
  HeadEvidence(const Model& model, std::filesystem::path data, OptionsFor options,
               WorkerPool& pool);

  // Starts again, with so many images.
  void take(size_t count);
  // Below, `fed` and `read` come from Model::outlined_with. Throws InputError if the data cannot be
  // read at all.
  const Samples& images(const Model& fed);
  bool is_labelled() const { return labelled_; }
  // With the labels in that model's classes; null if they do not fit those.
  const Samples* labelled_for(const Model& read);
  // That head's tensors for each image, less those where any is not finite.
  std::vector<ImageValues> values(const Head& head, const Model& fed);
  // What it makes of each image.
  std::vector<Annotation> annotations(const Head& head, const Model& fed,
                                      std::optional<ImageMove> move = {});

 private:
  using Outputs = std::map<std::string, std::vector<float>>;  // of one image
  struct Source {
    std::unique_ptr<DataReader> reader;  // null if the options do not suit the data
    std::optional<Samples> samples;
  };

  const Samples& samples_of(Source& source);
  const std::vector<Outputs>& outputs(const Model& fed, std::optional<ImageMove> move);

  std::vector<std::string> tensors_;  // that any reading needs
  Model model_;
  std::filesystem::path data_;
  OptionsFor options_;
  WorkerPool* pool_;
  Console silent_ = Console::silent();
  size_t count_ = 0;
  bool labelled_ = false;
  std::exception_ptr first_error_;  // in reading the data
  std::map<std::string, Source> sources_;
  std::map<std::pair<std::string, std::optional<ImageMove>>, std::vector<Outputs>> outputs_;
};

}  // namespace nnfuzz
