// A folder of class folders, or of images alone.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "data/form.h"

namespace nnfuzz {
namespace {

using Classes = std::map<std::string, std::vector<std::string>>;

bool hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
}

// A file that is named as an image counts even if it is not one, so that it is reported.
bool is_image(const fs::directory_entry& entry) {
  return has_image_extension(entry.path().filename().string()) || starts_as_image(entry.path());
}

bool is_folder(const fs::directory_entry& entry) {
  std::error_code broken_link;
  return entry.is_directory(broken_link);
}

// Links to folders are not followed below a class folder, since they may form a loop.
void find_images(const fs::path& root, const fs::path& folder, std::vector<std::string>& files) {
  for (const fs::directory_entry& entry : fs::directory_iterator(root / folder)) {
    throw_if_interrupted();
    if (hidden(entry.path())) continue;
    const fs::path relative = folder / entry.path().filename();
    if (!is_folder(entry)) {
      if (is_image(entry)) files.push_back(relative.string());
    } else if (!entry.is_symlink()) {
      find_images(root, relative, files);
    }
  }
}

// Reading "train" and "test" as two classes would go unnoticed.
void refuse_splits(const Classes& classes, const DataRequest& request) {
  const auto is_split = [](const Classes::value_type& entry) {
    const std::string name = lower_case(entry.first);
    return name == "train" || name == "training" || name == "test" || name == "testing" ||
           name == "val" || name == "valid" || name == "validation";
  };
  // "train" is a class in some sets, and so are "valid" and "invalid".
  const size_t splits = std::ranges::count_if(classes, is_split);
  if (splits < 2) return;
  throw InputError("{}: holds the parts of a dataset, not classes; name one, such as {}",
                   request.name(),
                   (request.path / std::ranges::find_if(classes, is_split)->first).string());
}

[[noreturn]] void no_images(const DataRequest& request) {
  std::vector<fs::path> others;
  for (const fs::directory_entry& entry : fs::directory_iterator(request.path)) {
    const fs::path extension = entry.path().extension();
    if (extension == ".npz" || extension == ".npy" || extension == ".csv" ||
        entry.path().filename().string().find("idx3") != std::string::npos) {
      others.push_back(entry.path());
    }
  }
  throw InputError("{}: holds no PNG, JPEG, WebP or BMP images; {}", request.name(),
                   others.empty()
                       ? "check the path"
                       : "name a file in it, such as " + std::ranges::min(others).string());
}

DataForm read_class_folders(Classes classes, const DataRequest& request) {
  refuse_splits(classes, request);
  DataForm form;
  std::vector<std::string> files;
  for (auto& [name, images] : classes) {
    std::ranges::sort(images);
    form.labels.values.insert(form.labels.values.end(), images.size(), form.labels.intern(name));
    std::ranges::move(images, std::back_inserter(files));
  }
  form.images = file_rows(request.path, std::move(files), request);
  return form;
}

}  // namespace

DataForm read_image_folder(const DataRequest& request) {
  std::vector<std::string> loose;
  Classes classes;
  for (const fs::directory_entry& entry : fs::directory_iterator(request.path)) {
    if (hidden(entry.path())) continue;
    const std::string name = entry.path().filename().string();
    if (is_folder(entry)) {
      find_images(request.path, name, classes[name]);
    } else if (is_image(entry)) {
      loose.push_back(name);
    }
  }
  const auto empty = [](const Classes::value_type& entry) { return entry.second.empty(); };
  const size_t filled = classes.size() - std::ranges::count_if(classes, empty);
  if (const fs::path table = request.path / "labels.csv"; filled <= 1 && fs::exists(table)) {
    request.console.note(fmt::format("{}: reading {}", request.name(), table.string()));
    return read_csv({table, "", request.options, request.console});
  }
  if (filled == 0) {
    if (loose.empty()) no_images(request);
    std::ranges::sort(loose);
    return {file_rows(request.path, std::move(loose), request)};
  }
  if (!loose.empty()) {
    request.console.note(fmt::format("{}: passed over {} outside its class folders", request.name(),
                                     counted(loose.size(), "image")));
  }
  // An empty folder keeps its place in sorted order only where it completes the model's classes.
  const bool complete = std::cmp_equal(classes.size(), request.options.classes) &&
                        request.options.class_names.empty();
  if (!complete) std::erase_if(classes, empty);
  return read_class_folders(std::move(classes), request);
}

}  // namespace nnfuzz
