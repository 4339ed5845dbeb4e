// Puts each kind of cause into words, with the line that fixes it. Private to this folder.
#pragma once

#include "explain/diagnosis.h"
#include "explain/planting.h"

namespace nnfuzz {

// `plain` has no fault planted.
Explanation feed_cause(const Planting& planted, const Planting& plain);
Explanation order_cause(const Planting& planted, const Planting& plain);
Explanation decode_cause(const Decoding& decoding);
// For a copy that nnfuzz reads rightly, though only in another way than the reference.
Explanation reading_cause(const Study& study);
Explanation overflow_cause(const Study& study);

// The layers of the copy, against those of the reference with the planted feed.
Blame blame_planted(const Planting& planted);
// Whether the first layer shows that the copy's input is not what was planted.
bool belies_feed(const Blame& blame);
// Whether nearly all of the harm is from one layer, which differs by more than rounding would make
// it.
bool has_one_bad_layer(const Blame& blame);
// The few layers that do most of the harm, with their share of it as `explains`. Empty if there are
// none, as in a model that was trained apart. With `outputs_differ`, another cause has changed the
// last layers.
std::optional<Explanation> layer_cause(const Study& study, const Blame& blame, bool outputs_differ);
Explanation unknown_cause(const Planting& planted, const std::optional<Blame>& blame);

}  // namespace nnfuzz
