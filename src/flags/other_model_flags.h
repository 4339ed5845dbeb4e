// The models that run beside the main one: --against or --baseline, and how each is run.
#pragma once

#include <string>
#include <vector>

#include <map>
#include "flags/command.h"
#include "model/model.h"

namespace nnfuzz {

struct OtherModelFlags {
  std::string flag = "--against";
  std::string own_optimization = "all";  // the main model's
  std::vector<std::string> paths;
  // By what follows the flag, as "size" does in --against-size. Each list is empty, or has one
  // value for all the models, or one for each.
  std::map<std::string, std::vector<std::string>> options;

  // Returns the flag that names the models.
  Flag add_to(Command& command, const std::string& help);
  std::vector<Model> load(const Model& main) const;
};

}  // namespace nnfuzz
