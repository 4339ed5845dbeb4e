// The files that hold the labels of an exported folder.
#pragma once

#include <functional>
#include "data/writer.h"

namespace nnfuzz {

// Those that go with one image, as paths within the folder; and those for all of them.
std::vector<std::string> companions_of(const std::string& image, TaskKind task);
std::vector<std::string> shared_files(TaskKind task);

// `files` are the images', as paths within the folder.
void write_annotation_files(const std::filesystem::path& folder,
                            const std::vector<std::string>& files, Shape shape,
                            const AnnotatedStream& annotations);

}  // namespace nnfuzz
