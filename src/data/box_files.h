// Writes the boxes of an exported folder, with any masks or key points, as YOLO and COCO have them.
#pragma once

#include "data/annotation_files.h"

namespace nnfuzz {

// See PartFiles::write.
void write_boxes(const PartFiles& self, const std::filesystem::path& folder,
                 const std::vector<std::string>& files, const ImageStream& images,
                 const LabelStream& annotations);

}  // namespace nnfuzz
