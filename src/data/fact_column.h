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
  // For dates, times and text, `values` holds indices into this list. Dates and times are in their
  // order.
  std::vector<std::string> texts;
  std::string unit;  // what follows every number, with any space before it
  // How it may not be read as its user expects. Each continues "The column NAME".
  std::vector<std::string> doubts;
  bool has_unread = false;  // some cells are filled, and yet have no value

  // "dates", or the like.
  const char* kind_name() const;
};

// The cells are of a kind if nearly all of them are. Timestamps give two columns: their dates and
// their times of day.
std::vector<FactColumn> read_fact_column(const std::string& name,
                                         std::span<const std::string_view> cells);

}  // namespace nnfuzz
