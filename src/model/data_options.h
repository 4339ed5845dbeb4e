// How data is read for a model, before any flag.
#pragma once

#include "data/options.h"
#include "model/model.h"

namespace nnfuzz {

inline DataOptions data_options_for(const Model& model) {
  return {.shape = model.shape(),
          .framing = model.preprocess().framing,
          .class_names = model.class_names().value,
          .names_are_hints = model.graph().metadata(kClassesKey).empty(),
          .classes = model.classes(),
          .parts = model.task().parts,
          .open_classes = model.head().open_classes,
          .sparse_classes = model.head().sparse_classes};
}

}  // namespace nnfuzz
