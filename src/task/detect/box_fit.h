// How well the boxes of one reading fit some images. Pure: it runs no model.
#pragma once

#include <span>

#include "image/annotation.h"

namespace nnfuzz {

// Of the labelled objects, each as the IoU of its box, among as many boxes as there are objects.
struct LabelFit {
  int objects = 0;
  double placed = 0;   // whatever the box's class
  double classed = 0;  // with the right class

  void add(const Annotation& truth, const Annotation& output);
  // From 0 to 2. Classes that are right only now and then may be so by chance.
  double score() const;
};

// Ways to move all that is in an image.
enum class ImageMove { kMirror, kShift };
inline constexpr ImageMove kImageMoves[] = {ImageMove::kMirror, ImageMove::kShift};

void move_image(ImageMove move, Shape shape, ConstPixels image, Pixels moved);

// Of the surest boxes: how much nearer the moved image's boxes are to where they should go than to
// where they were.
struct MoveFit {
  int boxes = 0;
  double gained = 0;
  double possible = 0;

  void add(ImageMove move, Shape shape, float threshold, const Annotation& before,
           const Annotation& after);
  // 1 if they follow exactly, and about 0 or less if they do not.
  double score() const { return possible > 0 ? gained / possible : 0; }
};

// How many of the surest boxes in one output the other has too, and how many there are.
std::pair<int, int> shared_boxes(const Annotation& one, const Annotation& other, float threshold);

}  // namespace nnfuzz
