// Matches a dataset's list of classes with a model's, where the two agree only in part.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/console.h"
#include "data/options.h"

namespace nnfuzz {

struct NameMatch {
  // The model's class for each name, or kOtherClass. Empty if the names are of no use.
  std::vector<int32_t> classes;
  // Names that are not the model's, each with the one that it was taken for.
  std::vector<std::pair<std::string, std::string>> guesses;

  void warn_of_guesses(const std::string& data, Console& console) const;
};

// A name that the model has always gets that class. If the list is mostly the model's own, the rest
// go by their spelling. They go by their place only in a long, `ordered` list of which nearly all
// names are in the model's places.
NameMatch match_names(const std::vector<std::string>& names, bool ordered,
                      const DataOptions& options);

bool is_background(const std::string& name);

void tell_of_other_classes(const std::set<std::string>& others, const std::string& data,
                           Console& console);

// Gives the label that name, if it is one of so many classes. Gaps are filled with numbers.
void name_class(std::vector<std::string>& names, int32_t label, const std::string& name,
                int classes);

}  // namespace nnfuzz
