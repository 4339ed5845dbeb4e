// Each of these chooses one kind of fault on the first half of the photos, beside those that are
// planted already. It returns `now` with that fault if the second half confirms it, else `now`.
#pragma once

#include "explain/planting.h"

namespace nnfuzz {

// Changes one part of the feed at a time, for as long as that helps.
Planting find_feed(const Planting& now);
// For a classifier whose classes may be in another order too: a first change, not yet confirmed.
std::optional<Feed> feed_in_any_order(const Planting& now);
// Any mean and deviation, by Gauss and Newton's method. It needs a dense study.
Planting fit_scaling(const Planting& now);

Planting find_decoding(const Planting& now);
// Its candidates where only the models' final boxes can be compared.
std::vector<Decoding> faults_of_boxes(const Planting& now);
// The usual ones in masks and key points, if the model has those.
std::vector<Decoding> faults_of_figures(const Planting& now);

Planting find_class_order(const Planting& now);
// The reference's class for each of the copy's, or -1, as their names and numbering say.
std::vector<int32_t> stated_order(const Model& reference, const Model& copy);

}  // namespace nnfuzz
