// Reads any form of DATA as images of one shape with their labels.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/console.h"
#include "base/pool.h"
#include "data/options.h"

namespace nnfuzz {

struct Samples {
  Images images;
  std::vector<int32_t> labels;          // kNoLabel throughout for unlabelled data
  std::vector<uint32_t> rows;           // each image's row in DATA; skipped images leave gaps
  std::vector<std::string> names;       // each image's file within DATA; empty for arrays
  std::vector<Annotation> annotations;  // see DataOptions::parts
  // Set this to have a reader give each image as pack_image does too, unless they are too small.
  bool wants_packed = false;
  std::vector<std::string> packed;

  size_t size() const { return labels.size(); }
  // Adds the image and label at that place in `from`.
  void add(const Samples& from, size_t i) {
    images.shape = from.images.shape;
    images.add(from.images[i]);
    const Photo* photo = from.images.span().photo(i);
    images.photos.push_back(photo != nullptr ? photo->outline() : Photo{});
    rows.push_back(size());
    labels.push_back(from.labels[i]);
  }
  // All that is known of one image.
  Annotation annotation(size_t i) const {
    if (!annotations.empty()) return annotations[i];
    return {.label = labels[i] == kNoLabel ? std::nullopt : std::optional(labels[i])};
  }
};

// Labelled objects, and those that have the mask or the key points that are wanted.
struct FigureCount {
  size_t objects = 0;
  size_t figures = 0;
};

struct DataInfo {
  size_t rows = 0;  // unreadable images included
  Shape shape;      // of the images handed out
  bool labelled = false;
  // Indexed by label: those of DataOptions, else the data's own; empty if there are none.
  std::vector<std::string> class_names;
  bool by_name = false;  // the labels were matched to the classes by name, and not by number
  std::vector<std::string> unknown_classes;  // in the labels, and left out since no model has them
  bool one_label_each = false;               // of tags
  std::map<int32_t, FigureCount> figures;    // by class
  size_t skipped = 0;  // unreadable images met so far; each was named in a warning
  uint64_t annotations_hash = 0;
  std::vector<std::string> image_ids;  // by row, of COCO's labels; else empty
  std::filesystem::path table;         // that lists the images, if one does
};

// Streams a dataset from first row to last in constant memory.
class DataReader {
 public:
  virtual ~DataReader() = default;
  virtual const DataInfo& info() const = 0;
  // Replaces `batch` with the next images, at most `count`, decoded on the pool. False at the end.
  virtual bool next(size_t count, Samples& batch) = 0;
  // The same for these rows, which rise. Going back may mean another pass over a compressed file.
  virtual void read_rows(std::span<const uint32_t> rows, Samples& batch) = 0;
  // By row; empty for unlabelled data.
  virtual std::span<const int32_t> labels() const = 0;
  // The row's file within DATA; null for arrays.
  virtual const std::string* file(uint32_t row) const = 0;
  // Where the row's image and any mask are; none for arrays.
  virtual std::vector<std::filesystem::path> paths(uint32_t row) const = 0;
  // Those in the row's labels. Any thread may call it.
  virtual std::set<int32_t> classes_in(uint32_t row) const = 0;
};

// Throws InputError for data that is missing, corrupt, empty or does not fit the options. Tells the
// console how names were mapped to labels. The pool and console must outlive the reader.
std::unique_ptr<DataReader> open_data(const std::filesystem::path& path, const DataOptions& options,
                                      WorkerPool& pool, Console& console);

// "mnist.npz:test" is the file and its part, unless a file has that whole name.
std::pair<std::filesystem::path, std::string> split_part(const std::filesystem::path& path);

struct Dataset {
  DataInfo info;
  Samples samples;
};

// The whole dataset, with a progress bar; or, if it has more than `limit` rows (and that is not
// zero), `limit` of them spread evenly from first to last.
Dataset load_data(const std::filesystem::path& path, const DataOptions& options, WorkerPool& pool,
                  Console& console, size_t limit = 0, bool wants_packed = false);

}  // namespace nnfuzz
