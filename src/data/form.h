// What each form of DATA is read into, before labels are mapped and images are fitted.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/pool.h"
#include "data/array.h"
#include "data/label_figures.h"
#include "data/labels.h"
#include "data/masks/legend.h"
#include "data/masks/region.h"

namespace nnfuzz {

struct DataRequest {
  std::filesystem::path path;
  std::string part;  // what followed a colon in DATA, as in "mnist.npz:test"
  const DataOptions& options;
  Console& console;

  std::string shown;  // its name in messages, if that is not its path

  std::string name() const { return shown.empty() ? path.string() : shown; }
  // For a file or folder within this folder.
  DataRequest inside(const std::filesystem::path& relative) const {
    const char* mark = shown.find(':') == std::string::npos ? ":" : "/";
    return {path / relative, "", options, console,
            shown.empty() ? "" : shown + mark + relative.string()};
  }
};

class ImageRows {
 public:
  virtual ~ImageRows() = default;
  // Gives `take` each of `rows`, which rise, by its place among them; from any thread. With
  // `alpha`, see Framing. Where a row is unreadable but the rest may be good, its place in
  // `problems` says why. `file` holds the bytes that were decoded; none for arrays.
  using Take =
      std::function<void(size_t place, Shape shape, ConstPixels pixels, std::string_view file)>;
  virtual void read(std::span<const uint32_t> rows, bool alpha, WorkerPool& pool, const Take& take,
                    std::span<std::string> problems) = 0;
  // The row's file within DATA; null for arrays.
  virtual const std::string* file(uint32_t /*row*/) const { return nullptr; }
  // Where that file is.
  virtual std::filesystem::path path(uint32_t /*row*/) const { return {}; }
  // The EXIF orientation by which the row was turned upright, once it has been read.
  virtual int orientation(uint32_t /*row*/) const { return 1; }
  // Stands in for reading it, where another reader has.
  virtual void note_orientation(uint32_t /*row*/, int /*orientation*/) {}

  size_t count = 0;
  Shape first_shape;
  bool colour = false;  // whether the data is in colour, though its first image may not be
};

struct BoxedImage {
  std::vector<Object> objects;
  bool in_pixels = false;  // else in shares of the image
  // The size that the labels give it, if any. Where this leaves open whether they follow its EXIF
  // orientation, `upright` says that the tool which wrote them always does.
  float width = 0;
  float height = 0;
  bool upright = false;
  std::vector<Region> regions;          // for a segmenter; in that size, or else in pixels
  std::vector<LabelledFigure> figures;  // by object, up to the last that has one
};

struct Drawings;

struct DataForm {
  std::unique_ptr<ImageRows> images;
  StoredLabels labels;
  // Where boxes or tags are wanted, one of these for each row, or none.
  std::vector<BoxedImage> boxes;
  MatchedClasses classes;                    // of those
  std::vector<std::string> image_ids;        // COCO's
  std::shared_ptr<const Drawings> drawings;  // for a segmenter, unless it has files of masks
  std::filesystem::path table;               // that lists the images, if one does
};

// The two ways in which images are stored.
std::unique_ptr<ImageRows> array_rows(const StoredArray& array, const DataRequest& request);
std::unique_ptr<ImageRows> file_rows(const std::filesystem::path& root,
                                     std::vector<std::string> files, const DataRequest& request);

// Empty for a zip archive of other files.
std::optional<DataForm> read_npz(const DataRequest& request);
// A .npy or IDX file, with the labels of the file that is named to match.
DataForm read_array_file(const DataRequest& request);
// A CSV or JSON table of files and labels, or of pixels. With `headed`, labels are taken only from
// a column whose heading says so.
DataForm read_table(const DataRequest& request, bool headed = false);
DataForm read_image_folder(const DataRequest& request);

// A set of boxes or outlines, or where class folders are of no use any folder of images. Empty for
// anything else.
std::optional<DataForm> read_boxed_set(const DataRequest& request);
// A file of CVAT or Label Studio that gives each image a class. Empty for anything else.
std::optional<DataForm> read_tagged_set(const DataRequest& request);

// The CIFAR binary batches that `path` is or holds; none if it is something else.
std::vector<std::filesystem::path> cifar_batches(const std::filesystem::path& path);
DataForm read_cifar(std::vector<std::filesystem::path> batches, const DataRequest& request);

// In order, less hidden ones and those that other systems leave.
std::vector<std::filesystem::path> visible_entries(const std::filesystem::path& folder);
// The images in `folder` and below, as paths from `root`.
void find_images(const std::filesystem::path& root, const std::filesystem::path& folder,
                 std::vector<std::string>& files);

// Where a listed image is. On a cluster's worker, absolute paths lie under another root.
std::filesystem::path image_path(const std::filesystem::path& root, const std::string& file);

// By its extension, formats that nnfuzz cannot read included, so that they are reported.
bool has_image_extension(std::string_view file);
// By its content; false for a file that cannot be read.
bool starts_as_image(const std::filesystem::path& path);
// The first bytes of a file, unpacked if it is gzip: enough to tell its format.
std::string file_start(const std::filesystem::path& path);

}  // namespace nnfuzz
