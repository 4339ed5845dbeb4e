// How data is read for a model, before any flag.
#pragma once

#include "data/dataset.h"
#include "runtime/model.h"

namespace nnfuzz {

inline DataOptions data_options_for(const Model& model) {
  const Head* head = model.head();
  return {
      .shape = model.shape(),
      .framing = model.preprocess().framing,
      .class_names = model.output().class_names,
      .names_are_hints = model.graph().metadata(kClassesKey).empty(),
      .classes = model.classes(),
      .task = model.task(),
      .open_classes = model.has_open_classes(),
      .sparse_classes = head != nullptr && (head->layout == Head::kListed ||
                                            (head->layout == Head::kApart && head->columns > 1))};
}

}  // namespace nnfuzz
