// The runtimes of a stored run's models, given again. Only a Python file named here may start.
#pragma once

#include <string>
#include <vector>

#include "flags/command.h"
#include "record/settings.h"

namespace nnfuzz {

struct RuntimeFlags {
  std::string main;
  std::vector<std::string> others;
  std::string referee;

  void add_to(Command& command);
  // The settings with these runtimes. Unless `may_change`, each must be the stored one, though a
  // Python file may have moved.
  RunSettings applied_to(RunSettings settings, bool may_change = false) const;
};

}  // namespace nnfuzz
