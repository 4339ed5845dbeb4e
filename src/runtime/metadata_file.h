// The metadata.yaml that Ultralytics writes beside an OpenVINO model.
#pragma once

#include <map>
#include <string>

namespace nnfuzz {

// Its entries, written as in Ultralytics' ONNX files; none if there is no such file or it is
// another tool's. Throws InputError for one that cannot be read.
std::map<std::string, std::string> read_metadata_beside(const std::string& model);

}  // namespace nnfuzz
