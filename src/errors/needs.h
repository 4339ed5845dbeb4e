// What to collect: the weak slices of the data, joined to the weak conditions of a sweep.
#pragma once

#include "errors/slices.h"
#include "report/sweep_rates.h"

namespace nnfuzz {

struct SweptConditions {
  Shape shape;  // of the sweep's images
  std::vector<ConditionRates> conditions;
  std::vector<std::string> cautions;
};

// Those of the model, in a run of `sweep` or `check`. Throws InputError for any other run.
SweptConditions read_sweep(const std::filesystem::path& run, const Model& model);

struct Need {
  std::string name;  // "dark images"
  std::string text;
  const WeakSlice* slice = nullptr;
  const Transform* condition = nullptr;
  double severity = 0;            // at which the model gives way to that
  std::optional<Estimate> share;  // of the data that is like that; empty if that cannot be told

  // Whether the data hardly contain such images.
  bool is_scarce() const;
};

// First what both the data and the sweep show, and then what the data hardly contain.
std::vector<Need> find_needs(const Census& census, const ClassStudy& classes,
                             const std::vector<WeakSlice>& slices, const SweptConditions& swept,
                             WorkerPool& pool);

}  // namespace nnfuzz
