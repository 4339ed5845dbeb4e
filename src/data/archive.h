// Zip and tar archives. Each is unpacked once, into a folder that goes at exit.
#pragma once

#include "data/form.h"

namespace nnfuzz {

// The request for the DATA inside the archive that `request` names. Throws InputError.
DataRequest unpack(const DataRequest& request);

// Whether the file is a temporary one, out of an archive.
bool is_unpacked(const std::filesystem::path& path);

// The message with each such file named as "photos.zip:cat/1.jpg".
std::string with_archive_names(std::string message);

}  // namespace nnfuzz
