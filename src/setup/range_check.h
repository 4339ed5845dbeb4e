// Tries the ranges on the seeds before a search, since one that the constraint refuses tests
// nothing.
#pragma once

#include "base/console.h"
#include "image/image.h"
#include "transform/mutation.h"

namespace nnfuzz {

// Throws InputError for a range of which nothing gets through, and warns of one that the user chose
// and of which much does not.
void check_ranges(const MutationSettings& settings, ImageSpan seeds, Console& console);

}  // namespace nnfuzz
