// Labelled images, split and joined for training.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/dataset.h"

namespace nnfuzz {

struct Split {
  Samples kept;
  Samples held_out;
  std::vector<int64_t> held_groups;  // of each image held out
};

// Holds out about `share` of the groups, chosen at random, and keeps at least one. Images with the
// same entry in `groups` stay together.
Split split_groups(const Samples& samples, const std::vector<int64_t>& groups, double share,
                   uint64_t key);
// The same, image by image.
Split split_images(const Samples& samples, double share, uint64_t key);

// Adds the images and labels alone.
void append(Samples& samples, const Samples& more);

// Of the images and labels, in hexadecimal.
std::string fingerprint(const Samples& samples);

}  // namespace nnfuzz
