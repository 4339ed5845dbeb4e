// Where a recipe takes each part of its seed, and what it hides.
#pragma once

#include <optional>
#include <vector>
#include "image/annotation.h"
#include "transform/planes/plane.h"
#include "transform/recipe.h"

namespace nnfuzz {

// An object counts in a mutant while this share of it shows.
constexpr float kLeastShown = 0.8F;

class Motion {
 public:
  Motion(const Recipe& recipe, Shape shape);

  Shape shape() const { return shape_; }
  bool is_still() const { return stages_.empty(); }
  // Whether it moves anything, and does not only cover.
  bool warps() const {
    return std::ranges::any_of(stages_, [](const Stage& stage) { return !stage.cover; });
  }

  // The place in the seed that a place in the mutant shows; empty where a border was filled in, or
  // something covers it.
  std::optional<Point> source(Point point) const;

  // Whether a place in the seed is still in the frame, and not covered.
  bool keeps(Point point) const;

  // An object fills less than its box, so a turned one gets a box between those of a turned
  // rectangle and a turned ellipse. It is cut to the frame.
  Box carry(const Box& box) const;
  // Moves the boxes, their figures and the mask. Each box's score becomes the share of it that
  // still shows. A key point that no longer shows is no longer labelled.
  Annotation carry(const Annotation& truth) const;
  // The share of a box of the seed that it keeps.
  float still_shown(const Box& box) const;
  // The share of a box of the mutant that shows that part of the seed.
  float drawn_from(const Box& box, const Box& part) const;

 private:
  struct Map {
    float xx = 1, xy = 0, x0 = 0, yx = 0, yy = 1, y0 = 0;

    Point operator()(Point p) const { return {xx * p.x + xy * p.y + x0, yx * p.x + yy * p.y + y0}; }
  };
  struct Stage {
    Map backward;
    Map forward;
    std::optional<Plane> cover;
  };

  Point forward(Point point) const;
  Figure carry(const Figure& figure) const;
  bool shows(const Stage& stage, Point point) const;

  Shape shape_;
  Box frame_;  // the part of the image that the recipe changes
  std::vector<Stage> stages_;
};

}  // namespace nnfuzz
