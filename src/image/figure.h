// What is known of an object beyond its box: its mask, or its key points.
#pragma once

#include <array>

#include "image/silhouette.h"

namespace nnfuzz {

struct KeyPoint {
  Point at;
  // In labels, as COCO has it: 0 if it is not labelled, 1 if it is hidden, and 2 if it shows. In a
  // prediction, its score.
  float seen = 0;
};

// The score from which a model is sure of a point. Every labelled point reaches it.
constexpr float kSurePoint = 0.5F;
// Ultralytics' estimate of the share of its box that a person fills.
constexpr float kUsualFill = 0.53F;

struct Figure {
  std::optional<Silhouette> silhouette;
  std::optional<MaskField> field;  // in its place, until it is drawn
  std::vector<KeyPoint> points;
  float area = 0;     // of an object with labelled points, which sets how near they have to be
  float stretch = 1;  // how many times wider the framing has made the photo, for its height

  bool has_mask() const { return silhouette || field; }
  // The mask's part within that box.
  Silhouette drawn(const Lattice& lattice, const Box& within) const;
  size_t labelled_points() const;
  // The same figure, where each unit square of the image has become a cell of that lattice.
  Figure carried(const Lattice& map) const;
};

// With any mask drawn on the image's pixels, so that it can be kept without the model's planes.
Object with_mask_drawn(Object object, const Box& frame);

// Of the 17 points of COCO's people.
constexpr size_t kCocoPoints = 17;
// The lines of a skeleton with so many points; none unless it is COCO's or a hand's.
std::span<const std::array<uint8_t, 2>> limbs_of(size_t points);
// COCO's name for it, or else its number.
std::string point_name(size_t point, size_t points);
// For each point, its twin on the other side. Empty if that is not known.
std::vector<int> mirrored_points(size_t points);

}  // namespace nnfuzz
