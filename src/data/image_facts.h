// What the user's own table says of each image, such as its camera or the time of day.
#pragma once

#include "data/dataset.h"
#include "data/fact_column.h"

namespace nnfuzz {

// The columns of a table with a line for each image, less the one that names the image.
// Throws InputError unless the table has headings, and names images of the data.
std::vector<FactColumn> read_image_facts(const std::filesystem::path& table,
                                         const DataReader& reader, Console& console);
// Those of the table that lists the data's images, less its labels; none if there is no such table.
std::vector<FactColumn> own_image_facts(const DataReader& reader);

}  // namespace nnfuzz
