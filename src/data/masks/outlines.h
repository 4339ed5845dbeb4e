// Turns a set's outlines into the regions and the legend from which its masks are drawn.
#pragma once

#include "data/boxes/box_set.h"

namespace nnfuzz {

// Moves them into the form, unless the set has files of masks. Outlines may well be for another
// model, as COCO's are for most; those are passed over with a warning.
void take_regions(BoxSet& set, DataForm& form, const DataRequest& request);

}  // namespace nnfuzz
