// The runtimes of a stored run's models, given again. A run may come from anyone, so only a Python
// file or a library that is named here may start.
#pragma once

#include <string>
#include <vector>

#include "flags/command.h"
#include "record/settings.h"

namespace nnfuzz {

// What starts the flags of the model at that place in RunSettings::models(), as "--baseline-".
const char* flag_prefix(const RunSettings& settings, size_t model);

struct RuntimeFlags {
  // One flag, in its form for each of a run's models.
  struct ForEachModel {
    std::string main;
    std::vector<std::string> others;
    std::string referee;

    void add_to(Command& command, const std::string& name, const char* value);
    // In the order of RunSettings::models(), and empty where none is given.
    std::vector<std::string> values(const RunSettings& settings, std::string_view name) const;
  };

  ForEachModel engines;    // --runtime
  ForEachModel libraries;  // --onnxruntime

  void add_to(Command& command);
  // The settings with these runtimes. Unless `may_change`, each must be the stored one, though a
  // file may have moved. Throws InputError.
  RunSettings applied_to(RunSettings settings, bool may_change = false) const;
  // The ONNX Runtime for a model that takes the place of one of a run's, which may be its second.
  // Throws InputError if that model ran on a named version, and these flags name none.
  std::string library_in_place_of(const ModelRecord& replaced, bool second) const;
};

}  // namespace nnfuzz
