// The inputs that killed a worker, kept as images.
#pragma once

#include "base/files.h"
#include "image/image.h"

namespace nnfuzz {

// Before any model runs: where this process keeps them; otherwise a temporary folder. With
// `pass_over`, those that are there already are not run again, and count as non-finite scores.
void keep_crashes_in(const fs::path& folder, bool pass_over);

// `model` is a Model's worker_identity(): what kills one model still runs on the others.
bool is_known_crash(uint64_t model, ConstPixels image);
// Returns its file. One that is not `proven` was only in the batch, and is never passed over.
fs::path keep_crash(uint64_t model, Shape shape, ConstPixels image, bool proven);

}  // namespace nnfuzz
