#include "data/image_facts.h"

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "data/class_finder.h"
#include "data/image_list.h"
#include "data/label_table.h"

namespace nnfuzz {
namespace {

constexpr size_t kLinesProbed = 64;
constexpr size_t kMostFactColumns = 256;

// Finds the rows of the data that a cell names. One file may be listed in several.
class RowFinder {
 public:
  explicit RowFinder(const DataReader& reader) : reader_(&reader), files_(reader) {
    for (uint32_t row = 0; row < reader.info().rows && reader.file(row) != nullptr; ++row)
      rows_[*reader.file(row)].push_back(row);
  }

  // `first` is the number of the first row.
  std::vector<uint32_t> find(std::string_view cell, bool by_number, int first = 0) const {
    if (by_number) {
      const int64_t row = int64_t{label_number(cell).value_or(-1)} - first;
      if (row < 0 || std::cmp_greater_equal(row, reader_->info().rows)) return {};
      return {static_cast<uint32_t>(row)};
    }
    const auto row = files_.find(std::string(cell));
    return row ? rows_.at(*reader_->file(*row)) : std::vector<uint32_t>();
  }

 private:
  const DataReader* reader_;
  ImageFinder files_;
  std::map<std::string, std::vector<uint32_t>> rows_;
};

struct FactLayout {
  char separator = ',';
  CsvRow header;
  size_t key = 0;  // the column that names the images
  bool by_number = false;
};

bool heads_images(std::string_view heading) {
  const std::string plain = plain_heading(heading);
  return plain.find("image") != plain.npos || plain.find("file") != plain.npos || plain == "path";
}

// The heading under which the most lines name an image. Titles may stand above it.
std::optional<FactLayout> find_fact_layout(std::string_view text, const RowFinder& finder) {
  std::optional<FactLayout> best;
  std::tuple<size_t, bool, size_t> most{0, true, SIZE_MAX};
  for (const char separator : {',', ';', '\t', '|'}) {
    std::vector<CsvRow> lines;
    CsvReader reader(text, separator);
    for (std::optional<CsvRow> line; lines.size() < kLinesProbed && (line = reader.next());)
      lines.push_back(std::move(*line));
    for (size_t top = 0; top + 1 < lines.size() && top < kLinesProbed / 4; ++top) {
      const CsvRow& header = lines[top];
      for (size_t key = 0; key < std::min(header.cells.size(), kMostFactColumns); ++key) {
        const std::string heading = plain_heading(header[key]);
        const bool by_number = heading == "row" || heading == "index";
        if (!finder.find(header[key], false).empty() || has_image_extension(header[key]) ||
            label_number(header[key]) || key == label_heading(header))
          continue;
        // A bare number could be anything, unless its heading says what it is.
        const bool takes_numbers = heads_images(heading) || is_index_heading(heading);
        std::set<std::vector<uint32_t>> named;
        for (const CsvRow& line : std::span(lines).subspan(top + 1)) {
          if (takes_numbers || line[key].find_first_not_of("0123456789.,+-% ") != std::string::npos)
            named.insert(finder.find(line[key], by_number));
        }
        named.erase(std::vector<uint32_t>());
        // A file's name is surer than a number, and a header is wider than a title.
        const std::tuple score(named.size(), !is_index_heading(heading), header.cells.size());
        if (score <= most) continue;
        most = score;
        best = {separator, header, key, by_number};
      }
    }
  }
  return best;
}

class FactTable {
 public:
  FactTable(const fs::path& file, const DataReader& reader)
      : reader_(&reader), file_(file.string()) {
    const std::string stored = read_text(file);
    Console silent = Console::silent();
    const DataOptions options{.parts = {.tags = true}};
    const std::string text = json_as_csv(stored, {file, "", options, silent}).value_or(stored);
    const RowFinder finder(reader);
    const std::optional<FactLayout> layout = find_fact_layout(text, finder);
    if (!layout) return;
    layout_ = *layout;
    const int first = layout_.by_number && counts_from_one(text) ? 1 : 0;
    CsvReader lines(text, layout_.separator);
    while (std::optional<CsvRow> line = lines.next()) {
      if (line->line <= layout_.header.line || line->cells == layout_.header.cells) continue;
      line->require_whole(file_);
      std::vector<uint32_t> rows = finder.find((*line)[layout_.key], layout_.by_number, first);
      // A table in the data's own order tells apart the rows that share a file.
      if (std::ranges::binary_search(rows, lines_.size()))
        rows = {static_cast<uint32_t>(lines_.size())};
      if (!rows.empty()) lines_.emplace_back(std::move(*line), std::move(rows));
    }
  }

  bool names_images() const { return !lines_.empty(); }
  size_t images_named() const {
    std::set<uint32_t> named;
    for (const auto& [line, rows] : lines_) named.insert(rows.begin(), rows.end());
    return named.size();
  }

  // `with_labels` says that the data's labels come from this table.
  std::vector<FactColumn> columns(bool with_labels, Console& console) const {
    const CsvRow& header = layout_.header;
    const ClassFinder classes(reader_->info().class_names);
    const auto holds_labels = [&](size_t i) {
      return label_heading(header) ? i == label_heading(header)
                                   : !classes.find(header.cells[i]).empty();
    };
    std::vector<FactColumn> all;
    for (size_t i = 0; i < std::min(header.cells.size(), kMostFactColumns); ++i) {
      if (i == layout_.key || header[i].empty() ||
          (with_labels && (holds_labels(i) || is_index_heading(header[i]))))
        continue;
      if (const auto cells = cells_by_row(i, console))
        std::ranges::move(read_fact_column(header.cells[i], *cells), std::back_inserter(all));
    }
    return all;
  }

 private:
  // It does if it has no row 0, and has one that would otherwise be just past the data's end.
  bool counts_from_one(std::string_view text) const {
    bool has_last = false;
    CsvReader lines(text, layout_.separator);
    while (const std::optional<CsvRow> line = lines.next()) {
      const int32_t row = label_number((*line)[layout_.key]).value_or(-1);
      if (row == 0) return false;
      has_last = has_last || std::cmp_equal(row, reader_->info().rows);
    }
    return has_last;
  }

  // Empty if two lines of one image differ in it, as those of its boxes do.
  std::optional<std::vector<std::string_view>> cells_by_row(size_t column, Console& console) const {
    std::vector<std::string_view> cells(reader_->info().rows);
    for (const auto& [line, rows] : lines_) {
      for (const uint32_t row : rows) {
        if (cells[row].empty()) cells[row] = line[column];
        if (line[column].empty() || cells[row] == line[column]) continue;
        console.warn(fmt::format(
            "{}: passed over the column {:?}, since line {} gives an image a second value in it",
            file_, layout_.header[column], line.line));
        return std::nullopt;
      }
    }
    return cells;
  }

  const DataReader* reader_;
  std::string file_;
  FactLayout layout_;
  std::vector<std::pair<CsvRow, std::vector<uint32_t>>> lines_;  // with the rows that each names
};

}  // namespace

std::vector<FactColumn> read_image_facts(const fs::path& table, const DataReader& reader,
                                         Console& console) {
  require_text_table(table);
  const FactTable facts(table, reader);
  if (!facts.names_images()) {
    throw InputError(
        "{}: none of its headed columns names images of the data; it needs one headed {}",
        table.string(),
        reader.file(0) != nullptr
            ? fmt::format("`image`, with each image's file, as in {:?}", *reader.file(0))
            : "`row`, with each image's number from 0");
  }
  if (facts.images_named() < reader.info().rows) {
    console.warn(fmt::format("{}: names only {} of the {}", table.string(),
                             with_commas(facts.images_named()),
                             counted(reader.info().rows, "image")));
  }
  std::vector<FactColumn> columns = facts.columns(false, console);
  if (columns.empty())
    throw InputError("{}: has no column to slice by, beside that of the images; add one",
                     table.string());
  return columns;
}

std::vector<FactColumn> own_image_facts(const DataReader& reader) {
  if (reader.info().table.empty()) return {};
  Console silent = Console::silent();
  return FactTable(reader.info().table, reader).columns(true, silent);
}

}  // namespace nnfuzz
