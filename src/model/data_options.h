// How data is read for a model, before any flag.
#pragma once

#include "data/options.h"
#include "model/model.h"

namespace nnfuzz {

inline DataOptions with_classes_of(const Model& model, DataOptions options) {
  if (model.task().parts.values) return options;
  options.class_names = model.class_names().value;
  options.names_are_hints = !model.insists_on_names();
  options.classes = model.classes();
  options.open_classes = model.head().open_classes;
  options.sparse_classes = model.head().sparse_classes;
  options.reduce_labels = model.reduces_labels();
  return options;
}

inline DataOptions data_options_for(const Model& model) {
  return with_classes_of(model, {.shape = model.shape(),
                                 .framing = model.preprocess().framing,
                                 .parts = model.task().parts,
                                 .points = static_cast<size_t>(model.head().points)});
}

}  // namespace nnfuzz
