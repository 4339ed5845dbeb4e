// Finds labels that number or order the classes otherwise than the model does.
#pragma once

#include "advice/feeding.h"

namespace nnfuzz {

struct Reordering {
  std::map<int32_t, int32_t> moved;  // the model's class for each label that is not its own
  size_t things = 0;                 // labelled things that the model gives a class
  size_t right = 0;                  // of those, in that order
  size_t right_now = 0;
};

// Empty unless the model names clearly more things rightly in another order.
std::optional<Reordering> find_reordering(const Feeding& feeding);

// "\"eight\" is its class 8, ..."
std::string reordering_text(const Reordering& order, const std::vector<std::string>& names);

// The value of --label-offset that adds `offset` to the sample's labels. There may be none, as for
// labels that are matched by name.
std::optional<int> flag_for_offset(const AdviceSample& sample, int offset);

}  // namespace nnfuzz
