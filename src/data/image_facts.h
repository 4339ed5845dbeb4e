// What the user's own table says of each image, such as its camera or the time of day.
#pragma once

#include "data/dataset.h"

namespace nnfuzz {

struct FactColumn {
  std::string name;
  std::vector<double> values;      // by row; NaN where there is none
  std::vector<std::string> texts;  // in order, if the column holds text; a value is a place in this
};

// The columns of a table with a line for each image, less those that name the image or its label.
// Throws InputError unless the table has headings, and names images of the data.
std::vector<FactColumn> read_image_facts(const std::filesystem::path& table,
                                         const DataReader& reader, Console& console);
// Those of the table that lists the data's images; none if there is no such table.
std::vector<FactColumn> own_image_facts(const DataReader& reader);

}  // namespace nnfuzz
