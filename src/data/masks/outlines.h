// Turns a set's outlines into the regions and the legend from which its masks are drawn.
#pragma once

#include "data/boxes/box_set.h"
#include "data/masks/drawings.h"

namespace nnfuzz {

// Replaces the set's images with its drawings, or with nothing if it has files of masks.
void make_drawings(BoxSet& set, const DataOptions& options);

// Outlines may well be for another model, as COCO's are for most. Warns if they are.
bool drawings_fit(const Drawings& drawings, const DataRequest& request);

}  // namespace nnfuzz
