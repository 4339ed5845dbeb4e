// Writes folders of PNG files with their labels, and removes an earlier export to make way.
#include <algorithm>
#include <set>
#include <stdexcept>

#include <fmt/ranges.h>
#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "data/annotation_files.h"
#include "data/labels.h"
#include "data/table.h"
#include "data/writer.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

constexpr std::string_view kStaging = ".nnfuzz-partial";
constexpr std::string_view kMarkerText = "format_version 1\n";

std::string safe_stem(std::string stem) {
  stem.resize(std::min<size_t>(stem.size(), 160));
  std::ranges::replace_if(
      stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return stem.empty() || stem[0] == '.' ? "_" + stem : stem;
}

std::vector<std::string> file_names(const std::vector<int64_t>& labels,
                                    const std::vector<std::string>& stems, bool by_class) {
  std::vector<std::string> files;
  std::set<std::string> taken;
  for (size_t i = 0; i < labels.size(); ++i) {
    std::string file =
        fmt::format("{}/{}", by_class ? std::to_string(labels[i]) : "images", safe_stem(stems[i]));
    while (!taken.insert(file).second) file += fmt::format("-{}", i);
    files.push_back(file + ".png");
  }
  return files;
}

std::string cell(const ImageStream& /*images*/, size_t /*row*/) {
  throw std::invalid_argument("an index cannot hold images");
}
std::string cell(const std::vector<std::string>& texts, size_t row) { return csv_cell(texts[row]); }
std::string cell(const FloatRows& rows, size_t row) {
  return fmt::format("{:g}",
                     fmt::join(std::span(rows.values).subspan(row * rows.width, rows.width), " "));
}

template <typename T>
std::string cell(const std::vector<T>& numbers, size_t row) {
  return fmt::to_string(numbers[row]);
}

std::string index_text(const std::vector<std::string>& files, const std::vector<int64_t>& labels,
                       const std::vector<NamedColumn>& extra) {
  std::string text = "file,label";
  for (const NamedColumn& column : extra) text += "," + csv_cell(column.name);
  for (size_t row = 0; row < files.size(); ++row) {
    text += fmt::format("\n{},{}", files[row], labels[row]);
    for (const NamedColumn& column : extra) {
      text +=
          "," + std::visit([&](const auto& values) { return cell(values, row); }, column.values);
    }
  }
  return text + "\n";
}

// The pictures, and the files of their parts.
std::vector<std::string> with_labels(const std::vector<std::string>& pictures, Parts parts) {
  std::vector<std::string> files = pictures;
  for (const PartFiles& one : part_files()) {
    if (!(parts.*one.part)) continue;
    files.insert(files.end(), one.shared.begin(), one.shared.end());
    for (size_t i = 0; !one.folder.empty() && i < pictures.size(); ++i)
      files.push_back(one.file_of(pictures[i]));
  }
  return files;
}

// The files of an earlier export, its index included. The index may have been edited since, so
// only names of the form that an export has are believed.
std::set<std::string> earlier_files(const fs::path& folder) {
  if (!fs::exists(folder / kExportMarker) || !fs::exists(folder / kExportIndex)) return {};
  for (const std::string_view own : {kExportIndex, kExportMarker}) {
    require_replaceable(folder / own);
    adopt_output(folder / own);
  }
  const std::string marker = read_file(folder / kExportMarker);
  Parts parts;
  for (const PartFiles& one : part_files()) parts.*one.part = marker.find(one.word) != marker.npos;
  const bool by_class = !parts.tags && !parts.located();
  std::vector<std::string> pictures;
  const std::string text = read_file(folder / kExportIndex);
  CsvReader reader(text, ',');
  while (const auto row = reader.next()) {
    const fs::path file = (*row)[0];
    const std::string above = file.parent_path();
    if ((by_class ? label_number(above).has_value() : above == "images") &&
        file.extension() == ".png")
      pictures.push_back(file);
  }
  std::set<std::string> files = {std::string(kExportIndex)};
  for (const std::string& file : with_labels(pictures, parts)) {
    if (!fs::is_symlink((folder / file).parent_path()) || file.find('/') == file.npos)
      files.insert(file);
  }
  return files;
}

// Returns the files to remove.
std::set<std::string> check_way(const fs::path& folder, std::vector<std::string> files,
                                bool force) {
  claim_output_folder(folder);
  fs::remove_all(folder / kStaging);  // of an export that was killed
  if (!force && !is_empty_folder(folder)) {
    throw InputError("{}: already exists; choose another name, or pass --force to replace it",
                     folder.string());
  }
  std::set<std::string> earlier = earlier_files(folder);
  files.emplace_back(kExportIndex);
  for (const std::string& file : files) {
    if (earlier.contains(file) || !fs::exists(folder / file)) continue;
    throw InputError("{}: is in the way, and nnfuzz did not write it; move it, or export elsewhere",
                     (folder / file).string());
  }
  for (const std::string& file : earlier) require_replaceable(folder / file);
  return earlier;
}

void stage(const fs::path& staging, const ImageStream& images,
           const std::vector<std::string>& files, const LabelStream& annotations) try {
  for (size_t i = 0; i < images.count; ++i) {
    throw_if_interrupted();
    const Shape shape = images.shape_of(i);
    std::vector<uint8_t> pixels(shape.size());
    images.fill(i, pixels);
    write_file(staging / files[i], encode_png(shape, pixels));
  }
  for (const PartFiles& one : part_files()) {
    if (annotations.parts.*one.part) one.write(one, staging, files, images, annotations);
  }
} catch (...) {
  fs::remove_all(staging);
  throw;
}

}  // namespace

void write_folder(const fs::path& folder, const ImageStream& images, const LabelStream& annotations,
                  const std::vector<int64_t>& labels, const std::vector<std::string>& stems,
                  const std::vector<NamedColumn>& extra, bool force) {
  const std::vector<std::string> pictures = file_names(labels, stems, annotations.parts.label);
  const std::vector<std::string> files = with_labels(pictures, annotations.parts);
  const std::set<std::string> earlier = check_way(folder, files, force);
  // An earlier export stays whole until all of this one is written.
  const fs::path staging = folder / kStaging;
  write_file(staging / kExportIndex, index_text(pictures, labels, extra));
  stage(staging, images, pictures, annotations);
  std::vector<std::string_view> words;
  for (const PartFiles& one : part_files()) {
    if (annotations.parts.*one.part) words.push_back(one.word);
  }
  write_file(folder / kExportMarker, fmt::format("{}{}", kMarkerText, fmt::join(words, " ")));
  for (const std::string& file : earlier) {
    if (file == kExportIndex) continue;
    fs::remove(folder / file);
    std::error_code still_in_use;
    fs::remove((folder / file).parent_path(), still_in_use);
  }
  // The index comes first, so that --force can clear an export that was cut short.
  fs::rename(staging / kExportIndex, folder / kExportIndex);
  for (const std::string& file : files) {
    fs::create_directories((folder / file).parent_path());
    fs::rename(staging / file, folder / file);
  }
  fs::remove_all(staging);
}

}  // namespace nnfuzz
