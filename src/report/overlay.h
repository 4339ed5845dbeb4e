// Draws boxes and masks on a seed and on its finding. Green is what the model gives, and blue what
// another model does; amber is the finding's object in the seed, and red what went wrong.
#pragma once

#include "record/finding.h"
#include "record/settings.h"

namespace nnfuzz {

// The longest side at which such images are shown.
constexpr int kOverlaySide = 416;

// Whether the run's labels have a part to draw. If not, the functions below change no pixel.
bool has_overlay(const RunSettings& settings);

Image drawn_seed(const RunSettings& settings, const Seed& seed, const Finding& finding);
// `seed` is null for a generated image.
Image drawn_finding(const RunSettings& settings, const Seed* seed, const Finding& finding,
                    ConstPixels pixels);

}  // namespace nnfuzz
