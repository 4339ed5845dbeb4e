// The models that one run uses.
#pragma once

#include <optional>
#include <vector>

#include "model/model.h"
#include "record/job.h"
#include "record/settings.h"
#include "store/run_folder.h"

namespace nnfuzz {

struct RunModels {
  // A model that is not in the run's classes yet is put in them by place. Throws InputError if it
  // cannot be.
  RunModels(const RunKind& kind, Model tapped, std::vector<Model> against = {},
            std::optional<Model> referee_model = {});

  // The main one and the others.
  std::vector<const Model*> compared() const;
  // A sentence for each runtime whose version is not the one that the job records.
  std::vector<std::string> changed_versions(const Job& job) const;

  Model main;
  Model plain;  // the main model with no taps
  std::vector<Model> others;
  std::optional<Model> referee;
  std::shared_ptr<const Task> task;
};

// The taps that a run with these settings reads.
Taps taps_for(const SearchSettings& settings);
// With `search`, as the search ran them; otherwise with no taps and no referee. Throws InputError
// if a file is gone or has changed.
RunModels load_models(const RunFolder& folder, const RunSettings& settings, bool search);

}  // namespace nnfuzz
