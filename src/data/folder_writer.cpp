// Writes folders of PNG files with their labels, and removes an earlier export to make way.
#include <algorithm>
#include <set>
#include <stdexcept>

#include <fmt/ranges.h>
#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "data/annotation_files.h"
#include "data/labels.h"
#include "data/table.h"
#include "data/writer.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

// Tells an index of ours from a user's file of the same name.
constexpr std::string_view kMarker = ".nnfuzz-export";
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

// The files of an earlier export, its index included. The index may have been edited since, so
// only names of the form that an export has are believed.
std::set<std::string> earlier_files(const fs::path& folder) {
  if (!fs::exists(folder / kMarker) || !fs::exists(folder / kExportIndex)) return {};
  std::set<std::string> files = {std::string(kExportIndex)};
  require_replaceable(folder / kExportIndex);
  adopt_output(folder / kExportIndex);
  require_replaceable(folder / kMarker);
  adopt_output(folder / kMarker);
  const TaskKind task =
      task_named(trim(read_file(folder / kMarker).substr(0, 64).erase(0, kMarkerText.size())));
  std::vector<std::string> labels = shared_files(task);
  const std::string text = read_file(folder / kExportIndex);
  CsvReader reader(text, ',');
  while (const auto row = reader.next()) {
    const fs::path file = (*row)[0];
    if ((task == TaskKind::kClassify ? label_number(file.parent_path().string()).has_value()
                                     : file.parent_path() == "images") &&
        file.extension() == ".png" && !fs::is_symlink(folder / file.parent_path())) {
      files.insert(file.string());
      std::ranges::move(companions_of(file.string(), task), std::back_inserter(labels));
    }
  }
  for (const std::string& file : labels) {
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
           const std::vector<std::string>& files, const AnnotatedStream* annotations) try {
  std::vector<uint8_t> pixels(images.shape.size());
  for (size_t i = 0; i < images.count; ++i) {
    throw_if_interrupted();
    images.fill(i, pixels);
    write_file(staging / files[i], encode_png(images.shape, pixels));
  }
  if (annotations != nullptr) write_annotation_files(staging, files, images.shape, *annotations);
} catch (...) {
  fs::remove_all(staging);
  throw;
}

void write_folder(const fs::path& folder, const ImageStream& images,
                  const AnnotatedStream* annotations, const std::vector<int64_t>& labels,
                  const std::vector<std::string>& stems, const std::vector<NamedColumn>& extra,
                  bool force) {
  const TaskKind task = annotations != nullptr ? annotations->task : TaskKind::kClassify;
  const std::vector<std::string> pictures = file_names(labels, stems, annotations == nullptr);
  std::vector<std::string> files = shared_files(task);
  for (const std::string& picture : pictures) {
    files.push_back(picture);
    std::ranges::move(companions_of(picture, task), std::back_inserter(files));
  }
  const std::set<std::string> earlier = check_way(folder, files, force);
  // An earlier export stays whole until all of this one is written.
  const fs::path staging = folder / kStaging;
  write_file(staging / kExportIndex, index_text(pictures, labels, extra));
  stage(staging, images, pictures, annotations);
  write_file(folder / kMarker,
             fmt::format("{}{}", kMarkerText, annotations != nullptr ? words_for(task).name : ""));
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

}  // namespace

void write_class_folders(const fs::path& folder, const ImageStream& images,
                         const std::vector<int64_t>& labels, const std::vector<std::string>& stems,
                         const std::vector<NamedColumn>& extra, bool force) {
  write_folder(folder, images, nullptr, labels, stems, extra, force);
}

void write_annotated_folder(const fs::path& folder, const ImageStream& images,
                            const AnnotatedStream& annotations, const std::vector<int64_t>& labels,
                            const std::vector<std::string>& stems,
                            const std::vector<NamedColumn>& extra, bool force) {
  write_folder(folder, images, &annotations, labels, stems, extra, force);
}

}  // namespace nnfuzz
