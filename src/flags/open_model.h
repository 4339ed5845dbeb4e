// Opens a model with the user's images at hand, which settle what its file leaves open.
#pragma once

#include "advice/reading_choice.h"
#include "flags/command.h"

namespace nnfuzz {

using LoadModel = std::function<Model(const ModelSpec&)>;

class OpenedModel {
 public:
  // `data` may be empty. Throws InputError.
  OpenedModel(ModelSpec spec, std::string data, LoadModel load, OptionsFor options,
              Context& context);

  // Whether or not its reading can be trusted.
  const Model& model() const { return model_; }
  bool is_read() const { return choice_.refusal.empty(); }
  // Tells the user how it is read. Throws InputError if that cannot be trusted.
  Model accept() const;

  // A broken copy fits no reading, or another one than its original's. Either way it has to be
  // judged as a program that was written for the original would read it.
  // `flag` is the copy's --decode.
  void read_as_a_copy_of(const OpenedModel& original, std::string_view flag);

 private:
  Model load_as_its_task();
  Model load_at_some_size();
  // Where the labels have only boxes, the model is a detector.
  void settle_figures();
  void choose();
  void find_entries();
  void settle_task();

  ModelSpec spec_;
  std::string data_;
  LoadModel load_;
  OptionsFor options_;
  Context* context_;
  Model model_;
  bool is_stated_;  // its metadata name its head
  ReadingChoice choice_;
};

}  // namespace nnfuzz
