// What a model gives that its head does not read. A check cannot judge it, and can only see whether
// two models give the same there.
#pragma once

#include "task/head.h"

namespace nnfuzz {

struct PassedOver {
  std::string output;
  std::optional<Columns> columns;  // where the rest of that output is read
  bool numeric = true;             // otherwise it cannot be compared either
  // If it only restates what the head reads, as probabilities and a label restate logits: how.
  std::optional<std::string> restates;

  // "the output 'masks'".
  std::string text() const;
};

// `ends` is as in HeadClues.
std::vector<PassedOver> find_passed_over(const Graph& ends, const Head& head);

// The places of one output among those that two models pass over. One may lack it.
struct OutputPair {
  std::optional<size_t> ours;
  std::optional<size_t> theirs;
};

// By name, or else by order. Those that restate what is judged in the same way are left out.
std::vector<OutputPair> pair_outputs(const std::vector<PassedOver>& ours,
                                     const std::vector<PassedOver>& theirs);

// One image's values in those columns.
void take_columns(Values table, const Columns& columns, std::vector<float>& values);

// By more than another runtime, or float16, would round them.
bool values_differ(Values values, Values reference);

}  // namespace nnfuzz
