// The models that run beside the main one: --against or --baseline, and how each is run.
#pragma once

#include <string>
#include <vector>

#include "flags/command.h"
#include "model/model.h"

namespace nnfuzz {

struct OtherModelFlags {
  std::string flag = "--against";
  std::string own_optimization = "all";  // the main model's
  std::vector<std::string> paths;
  // Each is empty, or has one value for all the models, or one for each.
  std::vector<std::string> preprocess;
  std::vector<std::string> device;
  std::vector<std::string> optimization;
  std::vector<std::string> output;
  std::vector<std::string> layout;
  std::vector<std::string> size;
  std::vector<std::string> runtime;
  std::vector<std::string> int8;
  std::vector<std::string> float16;
  std::vector<std::string> decode;

  // Returns the flag that names the models.
  Flag add_to(Command& command, const std::string& help);
  std::vector<Model> load(const Model& main) const;
};

}  // namespace nnfuzz
