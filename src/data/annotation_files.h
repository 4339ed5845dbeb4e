// The files that hold the labels of an exported folder.
#pragma once

#include <span>

#include "data/writer.h"

namespace nnfuzz {

// How one part of an annotation is written.
struct PartFiles {
  bool Parts::* part;
  std::string_view word;            // that names it in an export's marker file
  std::vector<std::string> shared;  // the files for all images
  std::string folder;               // that has a file for each image; empty if there is none
  std::string extension;
  // `files` are the images' paths within `root`.
  void (*write)(const PartFiles& self, const std::filesystem::path& root,
                const std::vector<std::string>& files, const ImageStream& images,
                const LabelStream& labels);

  std::string file_of(const std::string& image) const;
};

// Boxes as YOLO and COCO have them, masks as PNG files, and tags as a table.
std::span<const PartFiles> part_files();

}  // namespace nnfuzz
