// What a model gives that its head does not read. A check cannot judge it, and can only see whether
// two models give the same there.
#pragma once

#include "task/head.h"

namespace nnfuzz {

struct PassedOver {
  std::string output;
  std::optional<Columns> columns;  // where the rest of that output is read
  bool numeric = true;             // otherwise it cannot be compared either

  // "the output 'masks'".
  std::string text() const;
};

// Less those that only restate what the head reads, as probabilities and a label restate logits.
// `ends` is as in HeadClues.
std::vector<PassedOver> find_passed_over(const Graph& ends, const Head& head);

// The place in `theirs` of what answers to each of `ours`: by name, or else by order.
std::vector<std::optional<size_t>> counterparts(const std::vector<PassedOver>& ours,
                                                const std::vector<PassedOver>& theirs);

// One image's values in those columns.
void take_columns(Values table, const Columns& columns, std::vector<float>& values);

// By more than another runtime, or float16, would round them.
bool values_differ(Values values, Values reference);

}  // namespace nnfuzz
