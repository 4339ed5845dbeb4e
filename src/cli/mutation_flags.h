// --mutation, and the flags that change its ranges one by one.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "cli/command.h"
#include "record/mutation.h"

namespace nnfuzz {

struct MutationFlags {
  std::string preset = "safe";
  std::array<std::string, kStepKinds> ranges;
  std::vector<std::string> transforms;
  Constraint constraint;

  void add_to(Command& command);
  MutationSettings settings(Shape shape) const;
};

}  // namespace nnfuzz
