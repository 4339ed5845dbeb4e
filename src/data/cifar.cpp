// CIFAR's binary batches: records of one label (CIFAR-10) or a coarse and a fine one (CIFAR-100),
// then a 32x32 image, plane by plane.
#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "data/form.h"

namespace nnfuzz {
namespace {

constexpr size_t kImageBytes = 3 * 32 * 32;

struct Batch {
  fs::path path;
  size_t label_bytes = 0;
  size_t rows = 0;
};

// The batch's labels, if it reads as records with that many label bytes.
std::optional<std::vector<int32_t>> labels_of(const fs::path& path, size_t label_bytes) {
  const uint64_t size = fs::file_size(path);
  const size_t record = label_bytes + kImageBytes;
  if (size == 0 || size % record != 0) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  std::vector<int32_t> labels;
  for (uint64_t at = label_bytes - 1; at < size; at += record) {
    const int label = file.seekg(static_cast<std::streamoff>(at)).get();
    if (label < 0 || label >= (label_bytes == 1 ? 10 : 100)) return std::nullopt;
    labels.push_back(label);
  }
  return labels;
}

Batch scan(const fs::path& path, std::vector<int32_t>& all_labels) {
  require_file(path);
  for (const size_t label_bytes : {1, 2}) {
    if (const auto labels = labels_of(path, label_bytes)) {
      all_labels.insert(all_labels.end(), labels->begin(), labels->end());
      return {path, label_bytes, labels->size()};
    }
  }
  throw InputError(
      "{}: is not a whole CIFAR batch, with records of 3,073 or 3,074 bytes that start with a "
      "label; fetch it again",
      path.string());
}

// The images of all batches, without their labels.
class BatchStream final : public ByteStream {
 public:
  BatchStream(const std::string& name, std::vector<Batch> batches)
      : ByteStream(name), batches_(std::move(batches)) {}

  size_t read_some(std::span<uint8_t> out) override {
    if (bytes_left_ == 0) {
      if (rows_left_ == 0) {
        if (next_ == batches_.size()) return 0;
        file_ = std::ifstream(batches_[next_].path, std::ios::binary);
        rows_left_ = batches_[next_++].rows;
      }
      file_.ignore(static_cast<std::streamsize>(batches_[0].label_bytes));
      --rows_left_;
      bytes_left_ = kImageBytes;
    }
    const size_t count = std::min(out.size(), bytes_left_);
    if (!file_.read(reinterpret_cast<char*>(out.data()), static_cast<std::streamsize>(count)))
      cut_short();
    bytes_left_ -= count;
    return count;
  }

 private:
  std::vector<Batch> batches_;
  size_t next_ = 0;
  std::ifstream file_;
  size_t rows_left_ = 0;
  size_t bytes_left_ = 0;
};

// Training and test images are never mixed.
void keep_one_part(std::vector<fs::path>& batches, const DataRequest& request) {
  const auto is_test = [](const fs::path& path) {
    return path.filename().string().starts_with("test");
  };
  const size_t tests = std::ranges::count_if(batches, is_test);
  if (request.part.empty()) {
    if (tests == 0 || tests == batches.size()) return;
    request.console.note(fmt::format(
        "{0}: reading the training batches; {0}:test is the test batch", request.name()));
  }
  const bool known = request.part.empty() || request.part == "train" || request.part == "test";
  std::erase_if(batches,
                [&](const fs::path& path) { return is_test(path) != (request.part == "test"); });
  if (!known || batches.empty()) {
    throw InputError("{}: has no \"{}\" batches; name one .bin file", request.name(), request.part);
  }
}

}  // namespace

std::vector<fs::path> cifar_batches(const fs::path& path) {
  if (!fs::is_directory(path)) {
    return path.extension() == ".bin" ? std::vector{path} : std::vector<fs::path>{};
  }
  std::vector<fs::path> batches;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    throw_if_interrupted();
    const std::string name = entry.path().filename().string();
    const bool usual = name.find("batch") != std::string::npos || name.starts_with("train") ||
                       name.starts_with("test");
    if (usual && name.ends_with(".bin") && !name.starts_with('.')) batches.push_back(entry.path());
  }
  std::ranges::sort(batches);
  return batches;
}

DataForm read_cifar(std::vector<fs::path> paths, const DataRequest& request) {
  keep_one_part(paths, request);
  DataForm form;
  std::vector<Batch> batches;
  for (const fs::path& path : paths) {
    batches.push_back(scan(path, form.labels.values));
    if (batches.back().label_bytes != batches[0].label_bytes) {
      throw InputError("{}: mixes CIFAR-10 and CIFAR-100 batches; keep them apart", request.name());
    }
  }
  const fs::path names =
      paths[0].parent_path() /
      (batches[0].label_bytes == 1 ? "batches.meta.txt" : "fine_label_names.txt");
  if (fs::exists(names)) form.labels.class_names = read_class_names(names);
  const StoredArray array{.name = request.name(),
                          .dims = {form.labels.values.size(), 3, 32, 32},
                          .open = [name = request.name(), batches] {
                            return std::make_unique<BatchStream>(name, batches);
                          }};
  form.images = array_rows(array, request);
  return form;
}

}  // namespace nnfuzz
