// A set of images with boxes, as each format's reader gives it.
#pragma once

#include <optional>
#include "base/error.h"
#include "data/form.h"

namespace nnfuzz {

struct BoxSet {
  std::filesystem::path root;
  std::vector<std::string> files;  // from the root
  std::vector<BoxedImage> images;  // one for each file; none if the set has no labels
  // Objects' labels are places in these lists; with no names they are the model's own numbers.
  std::vector<std::string> names;
  std::vector<int32_t> ids;  // COCO's
  bool numbered = true;      // whether the names' order means anything
};

// From a data.yaml, or a list of images. The request's part names a split.
BoxSet read_yolo_config(const DataRequest& request);
BoxSet read_yolo_list(const DataRequest& request);
// Reads the label file of each of the set's images, if any has one.
void add_yolo_labels(BoxSet& set, const DataRequest& request, bool key_points = false);
// One label file. Throws InputError.
BoxedImage parse_yolo_labels(std::string_view text, const std::string& name,
                             bool key_points = false);

// Empty for JSON of another kind.
std::optional<BoxSet> read_coco(const DataRequest& request);

// The same as add_yolo_labels, from XML files.
void add_voc_labels(BoxSet& set, const DataRequest& request);
BoxedImage parse_voc_labels(const std::string& text, const std::string& name,
                            std::vector<std::string>& names);

// Turns the objects' labels into the model's classes.
MatchedClasses match_classes(BoxSet& set, const DataRequest& request);

// The file with that extension which goes with an image: in the folder that mirrors the images'
// under one of those names, or beside it. Empty if there is none.
std::filesystem::path companion_file(const std::filesystem::path& image,
                                     std::initializer_list<const char*> folders,
                                     const char* extension);
// In order, as paths from `root`, less those in folders of masks.
std::vector<std::string> photos_in(const std::filesystem::path& root,
                                   const std::filesystem::path& folder);
// With a point or a comma; empty for anything but a finite number.
std::optional<float> decimal_in(std::string_view text);

}  // namespace nnfuzz
