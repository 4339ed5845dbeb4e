// Frames a photo anew for a model, from an image that holds it framed in another way, and carries
// annotations between the two.
#pragma once

#include "image/annotation.h"
#include "image/resize.h"

namespace nnfuzz {

class Reframing {
 public:
  // An image of an unknown photo is taken to be framed rightly, and is only resized.
  Reframing(Shape image, const Photo* photo, const View& view);

  // Whether the view is the whole image, at most at another size.
  bool is_plain() const { return plain_; }
  void apply(ConstPixels image, Pixels viewed) const;

  Box to_view(const Box& box) const;
  // What the view cuts off is left out.
  Annotation to_view(Annotation annotation) const;
  // What the view does not show becomes a mask's background.
  Annotation to_image(Annotation annotation) const;

 private:
  Shape image_;
  View view_;
  // The part of the image that shows the photo, and where that part lies in the view.
  Placement held_;
  Placement placed_;
  bool plain_ = true;
};

}  // namespace nnfuzz
