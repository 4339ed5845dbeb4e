// Chooses the images that the page shows, and draws as many as it has room for.
#pragma once

#include "errors/analysis.h"

namespace nnfuzz {

// Those with a mistake or a suspect label. Any first few show the top suspects, each slice, and as
// many cells of the confusion matrix as they can.
std::vector<const ReviewedImage*> images_to_show(const Analysis& analysis);

// The photos of the first of those, in base 64, in about `room` bytes. The more there are, the
// smaller they get. `reader` is the census's.
std::vector<std::string> draw_pictures(const Analysis& analysis,
                                       std::span<const ReviewedImage* const> images, size_t room,
                                       DataReader& reader, WorkerPool& pool);

}  // namespace nnfuzz
