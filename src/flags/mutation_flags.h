// --mutation, and the flags that change its ranges one by one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "flags/command.h"
#include "transform/mutation.h"

namespace nnfuzz {

struct MutationFlags {
  std::string preset = "safe";
  std::map<const Transform*, std::string> ranges;
  std::vector<std::string> transforms;
  Constraint constraint;
  std::vector<std::string> conditions;
  std::string max_severity;

  bool is_real() const { return preset == "real"; }

  void add_to(Command& command);
  MutationSettings settings(Shape shape) const;
};

}  // namespace nnfuzz
