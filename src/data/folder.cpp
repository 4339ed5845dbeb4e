// A folder of class folders, or of images alone.
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/memo.h"
#include "base/text.h"
#include "data/class_finder.h"
#include "data/form.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

using Classes = std::map<std::string, std::vector<std::string>>;

bool hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
}

// A file that is named as an image counts even if it is not one, so that it is reported. One that
// is named as labels are is not opened.
bool is_image(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  const auto ends_name = [&](const char* ending) { return name.ends_with(ending); };
  if (std::ranges::any_of(std::array{".txt", ".xml", ".json", ".csv"}, ends_name)) return false;
  return has_image_extension(name) || starts_as_image(path);
}

bool is_folder(const fs::directory_entry& entry) {
  std::error_code broken_link;
  return entry.is_directory(broken_link);
}

bool is_split(const std::string& folder) {
  static const std::set<std::string> kSplits = {"train", "training", "test",       "testing",
                                                "val",   "valid",    "validation", "eval"};
  const std::string name = lower_case(folder);
  // As in seg_train, test_set and val2017.
  const size_t end = std::min(name.find_first_of("_-0123456789"), name.size());
  const std::string rest =
      name.substr(std::min(name.find_first_not_of("_-0123456789", end), name.size()));
  const bool plain_rest = rest.empty() || rest == "set" || rest == "data" || rest == "images";
  return (kSplits.contains(name.substr(0, end)) && plain_rest) || name.ends_with("_train") ||
         name.ends_with("_test");
}

bool holds_images(const std::string& folder) {
  const std::string name = lower_case(folder);
  return name == "images" || name == "imgs" || name == "img" || name == "jpegimages";
}

bool names_a_class(const std::string& folder, const DataOptions& options) {
  const auto number = label_number(folder);
  return (number && (options.classes == 0 || *number <= options.classes)) ||
         !ClassFinder(options.class_names).find(folder).empty();
}

// Reading "train" and "test" as two classes would go unnoticed.
void refuse_splits(const Classes& classes, const fs::path& within, const DataRequest& request) {
  std::vector<std::string> splits;
  for (const auto& [name, images] : classes) {
    if (is_split(name) && !names_a_class(name, request.options)) splits.push_back(name);
  }
  // "train" is a class in some sets, and so are "valid" and "invalid".
  if (splits.size() < 2) return;
  throw InputError("{}: holds the parts of a dataset, not classes; name one, such as {}",
                   request.name(), request.inside(within / splits[0]).name());
}

[[noreturn]] void no_images(const DataRequest& request) {
  std::string fix = "check the path";
  for (const fs::path& path : visible_entries(request.path)) {
    const fs::path extension = path.extension();
    if (extension == ".npz" || extension == ".npy" || extension == ".csv" ||
        extension == ".parquet" || path.filename().string().find("idx3") != std::string::npos) {
      fix = "name a file in it, such as " + request.inside(path.filename()).name();
      break;
    }
  }
  throw InputError("{}: holds no {} images; {}", request.name(), kImageFormats, fix);
}

bool is_usual_table(const fs::path& file) {
  const std::string name = lower_case(file.filename().string());
  return name == "labels.csv" || name == "metadata.csv" || name == "metadata.jsonl" ||
         name == "_classes.csv" || name.ends_with("_annotations.txt");
}

bool may_hold_labels(const fs::path& file) {
  const std::string name = lower_case(file.filename().string());
  const fs::path extension = fs::path(name).extension();
  if (extension == ".csv" || extension == ".tsv" || extension == ".jsonl" || extension == ".xlsx")
    return true;
  return (extension == ".txt" || extension == ".json" || extension == ".xml") &&
         std::ranges::any_of(std::array{"label", "annot", "truth"},
                             [&](const char* word) { return name.find(word) != name.npos; });
}

// What one folder holds. Paths start from DATA.
struct Listing {
  std::vector<std::string> loose;
  Classes classes;
  std::vector<fs::path> tables;

  Listing(const fs::path& root, const fs::path& within) {
    for (const fs::path& path : visible_entries(root / within)) {
      throw_if_interrupted();
      const fs::path relative = within / path.filename();
      if (std::error_code broken_link; fs::is_directory(path, broken_link)) {
        find_images(root, relative, classes[path.filename().string()]);
      } else if (may_hold_labels(path)) {
        tables.push_back(relative);
      } else if (is_image(path)) {
        loose.push_back(relative.string());
      }
    }
  }

  std::vector<std::string> filled() const {
    std::vector<std::string> names;
    for (const auto& [name, images] : classes) {
      if (!images.empty()) names.push_back(name);
    }
    return names;
  }
};

Listing listing_of(const fs::path& within, const DataRequest& request) {
  return *remembered(fmt::format("{:?} {:?}", request.path.string(), within.string()),
                     request.console, [&] { return Listing(request.path, within); });
}

// A table of a usual name, if it can be read and has labels. One named labels.csv has to.
std::optional<DataForm> read_usual_table(std::vector<fs::path>& tables,
                                         const DataRequest& request) {
  const auto table = std::ranges::find_if(tables, is_usual_table);
  if (table == tables.end()) return std::nullopt;
  const DataRequest inner = request.inside(*table);
  const bool certain = table->filename() == "labels.csv";
  tables.erase(table);
  try {
    DataForm form = read_table(inner, inner.path.stem() == "metadata");
    if (certain || !form.labels.values.empty()) {
      request.console.note(fmt::format("{}: reading {}", request.name(), inner.name()));
      return form;
    }
    request.console.warn(
        fmt::format("Passed over {}: no column is headed \"label\"", inner.name()));
  } catch (const InputError& error) {
    if (certain) throw;
    request.console.warn(fmt::format("Passed over {}", error.what()));
  }
  return std::nullopt;
}

// The folder that only wraps the data, if there is one.
std::optional<std::string> wrapper_in(const Listing& listing, const fs::path& within,
                                      const DataRequest& request) {
  std::vector<std::string> filled = listing.filled();
  if (std::ranges::any_of(filled, holds_images))
    std::erase_if(filled, [](const std::string& name) {
      return lower_case(name).starts_with("mask") || name == "labels" || name == "annotations";
    });
  if (filled.size() != 1 || names_a_class(filled[0], request.options)) return std::nullopt;
  if (holds_images(filled[0]) || is_split(filled[0])) return filled[0];
  if (std::cmp_equal(listing.classes.size(), request.options.classes)) return std::nullopt;
  const Listing inner = listing_of(within / filled[0], request);
  // An archive of one folder of images is that folder.
  const bool wraps = (inner.loose.empty() && !inner.filled().empty()) ||
                     std::ranges::any_of(inner.tables, is_usual_table) ||
                     (within.empty() && !request.shown.empty());
  return wraps ? std::optional(filled[0]) : std::nullopt;
}

// Those beside the folder that are named after it, as val.csv and val_labels.csv are.
std::vector<std::string> tables_beside(const fs::path& folder) {
  const fs::path whole = folder.has_filename() ? folder : folder.parent_path();
  std::vector<std::string> found;
  for (const char* ending : {".csv", "_labels.csv", "Labels.csv", ".txt", ".jsonl"}) {
    if (fs::is_regular_file(whole.string() + ending)) found.push_back(whole.string() + ending);
  }
  if (const fs::path table = whole.parent_path() / "labels.csv"; fs::is_regular_file(table))
    found.push_back(table.string());
  // A check's list of images to label is given as --labels.
  std::erase_if(found, [](const std::string& table) {
    return lower_case(file_start(table)).find("row") < 5;
  });
  return found;
}

DataForm read_loose_images(std::vector<std::string> files, const std::vector<fs::path>& tables,
                           const DataRequest& request) {
  if (files.empty()) no_images(request);
  std::ranges::sort(files);
  std::vector<std::string> passed = tables_beside(request.path);
  for (const fs::path& table : tables) passed.push_back(request.inside(table).name());
  if (!passed.empty()) {
    request.console.warn(
        fmt::format("{}: read without labels, and passed over {}; if that has them, name it in the "
                    "folder's place",
                    request.name(), fmt::join(passed, ", ")));
  }
  return {file_rows(request.path, std::move(files), request)};
}

DataForm read_class_folders(Listing listing, const std::vector<fs::path>& tables,
                            const DataRequest& request) {
  if (!listing.loose.empty()) {
    request.console.note(fmt::format("{}: passed over {} outside its class folders", request.name(),
                                     counted(listing.loose.size(), "image")));
  }
  DataForm form;
  for (const fs::path& table : tables) {
    if (table.filename() == kExportIndex) {
      form.labels.numbers_are_indices = true;
    } else {
      request.console.note(fmt::format("{}: labels are the folders' names; passed over {}",
                                       request.name(), request.inside(table).name()));
    }
  }
  // An empty folder keeps its place in sorted order only where it completes the model's classes.
  const bool complete = std::cmp_equal(listing.classes.size(), request.options.classes) &&
                        (request.options.class_names.empty() || request.options.names_are_hints);
  std::vector<std::string> files;
  for (auto& [name, images] : listing.classes) {
    if (images.empty() && !complete) continue;
    std::ranges::sort(images);
    form.labels.values.insert(form.labels.values.end(), images.size(), form.labels.intern(name));
    std::ranges::move(images, std::back_inserter(files));
  }
  form.images = file_rows(request.path, std::move(files), request);
  return form;
}

}  // namespace

std::vector<fs::path> visible_entries(const fs::path& folder) {
  // Strings sort several times faster than paths do.
  std::vector<std::string> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    throw_if_interrupted();
    if (!hidden(entry.path())) entries.push_back(entry.path().string());
  }
  std::ranges::sort(entries);
  return {entries.begin(), entries.end()};
}

// Links to folders are not followed below a class folder, since they may form a loop.
void find_images(const fs::path& root, const fs::path& folder, std::vector<std::string>& files) {
  for (const fs::directory_entry& entry : fs::directory_iterator(root / folder)) {
    throw_if_interrupted();
    if (hidden(entry.path())) continue;
    const fs::path relative = folder / entry.path().filename();
    if (!is_folder(entry)) {
      if (is_image(entry.path())) files.push_back(relative.string());
    } else if (!entry.is_symlink()) {
      find_images(root, relative, files);
    }
  }
}

DataForm read_image_folder(const DataRequest& request) {
  constexpr int kDeepestWrapping = 8;
  std::vector<fs::path> tables;
  fs::path within;
  for (int depth = 0;; ++depth) {
    Listing listing = listing_of(within, request);
    const size_t filled = listing.filled().size();
    if (filled <= 1) {
      if (auto form = read_usual_table(listing.tables, request)) return std::move(*form);
    }
    tables.insert(tables.end(), listing.tables.begin(), listing.tables.end());
    if (filled == 0) return read_loose_images(std::move(listing.loose), tables, request);
    const auto wrapper =
        depth < kDeepestWrapping ? wrapper_in(listing, within, request) : std::nullopt;
    if (!wrapper) {
      refuse_splits(listing.classes, within, request);
      return read_class_folders(std::move(listing), tables, request);
    }
    within /= *wrapper;
    request.console.note(
        fmt::format("{}: reading {}", request.name(), request.inside(within).name()));
  }
}

}  // namespace nnfuzz
