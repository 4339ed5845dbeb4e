// How DATA is to be read.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "image/annotation.h"
#include "image/resize.h"

namespace nnfuzz {

class LargePhotos;

constexpr int32_t kNoLabel = -1;

struct DataOptions {
  // What every image is brought to. A part left at zero is taken from the data.
  Shape shape;
  Framing framing;
  // Each photo is also framed so; see Photo::framed. A view with no channels only limits its size.
  std::vector<View> views;
  // If set, the readers that are opened with copies of these options share them.
  std::shared_ptr<LargePhotos> large_photos;
  // Class names in the order of the model's outputs, if known.
  std::vector<std::string> class_names;
  // Those that only other models have. They are numbered after `classes`, and go by name alone.
  std::vector<std::string> added_classes;
  // Whether the names come from the model's metadata, and so give way to data that has other names.
  bool names_are_hints = false;
  // The number of classes that the model has, or zero. A label outside them is an error.
  int classes = 0;
  // Added to every label that is given as a number or by sorted order.
  int label_offset = 0;
  // Whether `shape` is a model's. Arrays that evidently are not meant for it are then an error.
  bool for_model = true;
  // Where a table's images are; empty to look for them.
  std::filesystem::path images;

  // The labels to read. Without a class label, images come with annotations, and every label is 0.
  Parts parts{.label = true};
  size_t points = 0;            // key points of each object
  bool open_classes = false;    // `classes` is only a bound
  bool sparse_classes = false;  // the model counts them from 1, as COCO's ids do
  std::filesystem::path masks;
  bool reduce_labels = false;  // a mask's 0 does not count, and its 1 is the first class

  // Of the model's classes and then the added ones.
  std::vector<std::string> all_class_names() const;
};

// The file given as --classes: class names in label order.
std::vector<std::string> read_class_names(const std::filesystem::path& path);

}  // namespace nnfuzz
