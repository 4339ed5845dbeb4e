// The words of a reading, such as "pixels" and "corners", and the layout that they stand for.
#pragma once

#include "task/detect/head_table.h"

namespace nnfuzz {

// "a|b:c" gives {a, c} and {b, c}.
std::vector<std::vector<std::string>> choices_in(std::string_view words);
// Whether it is one of several alternatives there.
bool is_a_choice(std::string_view words, const std::string& word);

// How many classes the head may have, the likeliest first. With `more_columns`, something else may
// follow its scores.
std::vector<int> class_counts(const BoxLayout& wired, const ImageValues& trial, bool more_columns,
                              const HeadClues& clues);

// Empty if the words do not suit those outputs.
std::optional<BoxLayout> laid_out(const HeadRow& row, const Wiring& wiring, int classes,
                                  const std::vector<std::string>& words, const HeadClues& clues);

}  // namespace nnfuzz
