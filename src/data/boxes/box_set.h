// A set of images with boxes or outlines, as each format's reader gives it.
#pragma once

#include <optional>
#include <unordered_map>
#include "base/error.h"
#include "data/form.h"

namespace nnfuzz {

struct BoxSet {
  std::filesystem::path root;
  std::vector<std::string> files;  // from the root
  std::vector<BoxedImage> images;  // one for each file; none if the set has no labels
  // Objects' labels are places in these lists; with no names they are the model's own numbers.
  std::vector<std::string> names;
  std::vector<int32_t> ids;            // COCO's
  std::vector<std::string> image_ids;  // COCO's, one for each file
  bool numbered = true;                // whether the names' order means anything
  bool has_parent_class = false;       // the first is the supercategory of others, as in Roboflow's
  // If the labels are from a table, whose names of classes may be the model's numbers: its name.
  std::string table;
  std::shared_ptr<const Drawings> drawings;         // for a segmenter, in place of `images`
  std::unordered_map<std::string, int32_t> places;  // of the names that label_of has added

  // The name's place among the names, to which a new one is added.
  int32_t label_of(std::string_view name);
};

// With no objects yet. Its labels give it this size, or none if either is zero.
BoxedImage sized_image(float width, float height);
// Adds one whose box is in that size. `file` is for the error past the limit.
void add_object(BoxedImage& image, Object object, const std::string& file);
// For the object that was added last.
void add_figure(BoxedImage& image, LabelledFigure figure);
// Of the parts of one object.
Box bounds_of(std::span<const Region> parts);
// Adds the parts of one object: the box around them, and the parts themselves if they are wanted.
void add_drawing(BoxedImage& image, int32_t label, std::vector<Region> parts, const Parts& wanted,
                 const std::string& file);
// Throws InputError for a bitmap that is larger than any image.
PixelRuns sized_runs(double left, double top, double width, double height, const std::string& file);
// Points and lines have no area. Says how many were passed over, if any.
void tell_of_points(size_t count, const DataRequest& request);

// Finds the images that the request's file of labels names, perhaps by another machine's paths.
void find_listed_files(BoxSet& set, const DataRequest& request);
// Reads the file of labels that each image has, and drops the images that have none. Leaves the set
// as it is if none has one. `parse` gives nothing for a file of another kind.
using ParseLabels = std::function<std::optional<BoxedImage>(
    const std::string& text, const std::string& name, BoxSet& labelled)>;
void add_companion_labels(BoxSet& set, const char* extension, const ParseLabels& parse,
                          const DataRequest& request);
// Reads whichever labels lie with the set's images: masks, or else YOLO's, VOC's or labelme's.
// Returns whether there are any.
bool add_labels(BoxSet& set, const DataRequest& request, bool key_points = false);

bool is_yaml_file(const std::filesystem::path& file);
// The folder's data.yaml, under any name; empty if it has none.
std::filesystem::path yolo_config_in(const std::filesystem::path& folder);
// From a data.yaml, or a list of images. The request's part names a split.
BoxSet read_yolo_config(const DataRequest& request);
BoxSet read_yolo_list(const DataRequest& request);
// Reads the label file of each of the set's images, if any has one.
void add_yolo_labels(BoxSet& set, const DataRequest& request, bool key_points = false);
// One label file. Polygons and key points are kept if they are `wanted`. Throws InputError.
BoxedImage parse_yolo_labels(std::string_view text, const std::string& name,
                             bool key_points = false, const Parts& wanted = {});

// "CVAT for images".
BoxSet read_cvat(const std::string& text, const DataRequest& request);
// By the start of its text.
bool is_box_table(std::string_view text);
// A row for each box. Empty for a table of another kind.
std::optional<BoxSet> read_box_table(std::string_view text, const DataRequest& request);
// A table's classes that are all numbers are the model's own, unless it has those for names.
void use_class_numbers(BoxSet& set, const DataRequest& request);

void add_labelme_labels(BoxSet& set, const DataRequest& request);

// The same as add_yolo_labels, from XML files.
void add_voc_labels(BoxSet& set, const DataRequest& request);
BoxedImage parse_voc_labels(const std::string& text, const std::string& name, BoxSet& set);

// COCO's 80 classes have ids up to 90, with gaps.
std::vector<int32_t> coco_ids();
// Turns the objects' labels into the model's classes.
MatchedClasses match_classes(BoxSet& set, const DataRequest& request);

// The folders that mirror this absolute one under one of those names, and those within it.
std::vector<std::filesystem::path> companion_folders(const std::filesystem::path& images,
                                                     std::initializer_list<const char*> names);
// For each of the set's images, the file with that extension which goes with it: in the folder that
// mirrors the images' under one of those names, or beside it. Empty for an image that has none.
std::vector<std::string> companion_files(const BoxSet& set,
                                         std::initializer_list<const char*> folders,
                                         const char* extension);
// Whether a folder of masks is on this relative path.
bool is_among_masks(const std::filesystem::path& file);
// In order, as paths from `root`, less those in folders of masks.
std::vector<std::string> photos_in(const std::filesystem::path& root,
                                   const std::filesystem::path& folder);
// With a point or a comma; empty for anything but a finite number.
std::optional<float> decimal_in(std::string_view text);

}  // namespace nnfuzz
