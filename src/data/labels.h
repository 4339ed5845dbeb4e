// Labels as data gives them, and how they become the model's class numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/console.h"
#include "data/array.h"
#include "data/options.h"

namespace nnfuzz {

// The table in a folder that nnfuzz exported.
constexpr std::string_view kExportIndex = "index.csv";
// Marks such a folder, and so tells that table from a user's file of the same name.
constexpr std::string_view kExportMarker = ".nnfuzz-export";

struct StoredLabels {
  // One a row: a class number, or with `texts` an index into them. Empty for unlabelled data.
  std::vector<int32_t> values;
  // Where rows have any number of labels: the end of each row's values.
  std::vector<size_t> set_ends;
  // The distinct folder names or cells that serve as labels.
  std::vector<std::string> texts;
  // Of a table: where each of those texts is first met.
  std::vector<size_t> lines;
  // Whether a text that is a number is the class's number, whatever the classes are named.
  bool numbers_are_indices = false;
  // The data's own names for its class numbers, if it has any.
  std::vector<std::string> class_names;

  // Gives `text` a place among the classes, and returns it.
  int32_t intern(const std::string& text, size_t line = 0);

 private:
  std::unordered_map<std::string, int32_t> places_;
};

// "3", "03", "-1" and "3.0" are numbers.
std::optional<int32_t> label_number(std::string_view text);

// From an array of numbers or names, a column of them, or one-hot rows. It must have `rows` rows.
// With `sets`, a row may have any number of ones.
StoredLabels read_label_array(const StoredArray& array, size_t rows, bool sets = false);

struct MatchedClasses {
  std::vector<std::string> names;    // by label
  bool by_name = false;              // otherwise the labels are taken to be in the model's order
  std::vector<std::string> unknown;  // the data's classes that the model lacks, and are left out
};

struct MappedLabels {
  std::vector<int32_t> values;
  MatchedClasses classes;
};

// Labels follow options.class_names. Without those, numbers are class numbers and names are taken
// in sorted order. Shows the map. `name` is the data's, for messages.
MappedLabels map_labels(StoredLabels stored, const DataOptions& options, const std::string& name,
                        Console& console);

}  // namespace nnfuzz
