// One column of the user's own table, read as numbers, dates, times of day or text.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nnfuzz {

enum class FactKind { kNumber, kDate, kTime, kText };

struct FactColumn {
  std::string name;
  FactKind kind = FactKind::kNumber;
  std::vector<double> values;  // by row; NaN where there is none
  // Unless it holds numbers, a value is a place in this. Dates and times are in their order.
  std::vector<std::string> texts;
  std::string unit;   // what follows every number, with any space before it
  std::string doubt;  // why it cannot be sliced as its user may expect

  // "dates", or the like.
  const char* kind_name() const;
};

// The cells are of a kind if nearly all of them are. Timestamps give two columns: their dates and
// their times of day.
std::vector<FactColumn> read_fact_column(const std::string& name,
                                         std::span<const std::string_view> cells);

}  // namespace nnfuzz
