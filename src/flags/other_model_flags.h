// The models that run beside the main one: --against or --baseline, and how each is run.
#pragma once

#include <string>
#include <vector>

#include <map>
#include "flags/model_flags.h"
#include "flags/open_model.h"

namespace nnfuzz {

struct ComparedModels {
  Model main;
  std::vector<Model> others;
};

struct OtherModelFlags {
  std::string flag = "--against";
  std::string own_optimization = "all";  // the main model's
  std::vector<std::string> paths;
  // By what follows the flag, as "size" does in --against-size. Each list is empty, or has one
  // value for all the models, or one for each.
  std::map<std::string, std::vector<std::string>> options;

  // Returns the flag that names the models.
  Flag add_to(Command& command, const std::string& help);
  // `data` settles how each head is read.
  ComparedModels open(const ModelFlags& main_flags, const std::string& data, Context& context,
                      const LoadModel& load_main) const;

  // Of that one among the models.
  std::string value(size_t model, const std::string& name, const std::string& fallback = "") const;
  ModelSpec spec(size_t model, const Model& main) const;

 private:
  // `spec` with what the flags say of that model.
  ModelSpec with_own_flags(size_t model, ModelSpec spec) const;
  OpenedModel open_one(size_t model, const ModelSpec& spec, const ModelFlags& main_flags,
                       const std::string& data, Context& context) const;
  // The first of these models, if the main one is a file of predictions that needs it.
  std::optional<OpenedModel> open_source(const ModelFlags& main_flags, const std::string& data,
                                         Context& context) const;
  // The first of them, if its own file shows it to be a classifier or a multi-label model.
  std::optional<OpenedModel> open_beside_classifier(const Model& main, const ModelFlags& main_flags,
                                                    const std::string& data,
                                                    Context& context) const;
};

}  // namespace nnfuzz
