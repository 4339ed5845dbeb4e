// A table with a row for each image, and the columns that hold its labels.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/form.h"
#include "data/table.h"

namespace nnfuzz {

struct LabelTable {
  CsvRow header;
  std::vector<CsvRow> rows;
  size_t file_column = 0;
};

// "Class ID" and "class_id" are one heading.
std::string plain_heading(std::string_view heading);
// The column whose heading says most clearly that it holds the labels.
std::optional<size_t> label_heading(const CsvRow& header);
bool is_index_heading(std::string_view heading);

// The plain headings that one column may have.
using Headings = std::vector<std::string_view>;

// A table whose columns go by their headings, with any separator, and any titles above it.
class HeadedTable {
 public:
  // Empty unless one of the first rows has all the `wanted` headings. The text must outlive it.
  static std::optional<HeadedTable> find(std::string_view text, const std::vector<Headings>& wanted,
                                         const std::vector<Headings>& optional = {});
  // Each has a cell for each of the headings, in their order. Throws InputError.
  void for_each_row(const std::string& file, const std::function<void(const CsvRow&)>& take) const;
  std::vector<CsvRow> rows(const std::string& file) const;

 private:
  HeadedTable(CsvReader reader, CsvRow header) : reader_(reader), header_(std::move(header)) {}

  CsvReader reader_;
  CsvRow header_;
  std::vector<size_t> columns_;
};

// None if it has no such column; with `headed`, if no heading names one.
StoredLabels labels_of(const LabelTable& table, bool headed, const DataRequest& request);

// JSON Lines, a list of objects, or an object of files and labels, as comma-separated text: a
// header, and then a line for each of its own. Empty if the text is none of those.
std::optional<std::string> json_as_csv(const std::string& text, const DataRequest& request);

struct PixelTable {
  StoredArray pixels;
  StoredLabels labels;
};

// Whether the rows are images' pixels.
bool is_pixel_table(std::string_view text);
// For such a text. Throws InputError.
PixelTable read_pixel_table(std::string_view text, const DataRequest& request);

}  // namespace nnfuzz
