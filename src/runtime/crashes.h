// The inputs that killed a worker, kept as images.
#pragma once

#include <string>

#include "base/files.h"
#include "image/image.h"

namespace nnfuzz {

// Before any model runs: where this process keeps them; otherwise a temporary folder. With
// `pass_over`, those that are there already are not run again, and count as non-finite scores.
void keep_crashes_in(const fs::path& folder, bool pass_over);

bool is_known_crash(ConstPixels image);
// Returns its file. One that is not `proven` was only in the batch, and is never passed over.
fs::path keep_crash(Shape shape, ConstPixels image, bool proven);

}  // namespace nnfuzz
