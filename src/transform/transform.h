// What nnfuzz knows of one way to change an image. Flags, help, ranges, descriptions, minimising
// and the rates by transform all read these rows, so nothing else names a transform.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "image/window.h"
#include "transform/kernels.h"

namespace nnfuzz {

class Dose;
class Plane;
struct Transform;

// One use of a transform. An amount of zero changes nothing, and one nearer to zero is milder.
struct Step {
  const Transform* transform = nullptr;
  int16_t amount = 0;
  int16_t amount_y = 0;
  uint32_t key = 0;

  // The amount in the users' unit, counted from the value that changes nothing.
  double value() const;
  bool operator==(const Step&) const = default;
};

// A small grid of values (HWC) that is scaled up to the image.
using Field = std::array<int8_t, 3 * kFieldCells>;

// In the counts of Step::amount. From zero to zero turns a transform off.
struct Range {
  int low = 0;
  int high = 0;

  bool enabled() const { return low != 0 || high != 0; }
  int reach() const { return std::max(-low, high); }
};

// How Step::amount stands to the values that users give and read.
struct Scale {
  double unit = 1;     // one count
  double neutral = 0;  // the value that changes nothing: 1 for a factor
  Range limits;        // the amounts that can be applied at all
  int notch = 1;       // the counts between amounts that are round to a reader
};

// What a step holds beside its amount.
enum class Extra {
  kNone,
  kAmountY,  // a second amount, in the same range
  kKey,      // a random key
  kField,    // the recipe's field; so a recipe has one such step at most
};

// What the default ranges depend on.
struct Preset {
  bool wide = false;
  Shape shape;

  // The constraint reins blur in on a digit's hard edges, but not on a thumbnail's soft ones, where
  // a whole pixel of it wipes out a deer's legs, and strong noise drowns a dim face.
  bool thumbnail() const { return shape.channels == 3 && std::min(shape.height, shape.width) < 64; }
};

// What a step changes: an image, or the photo within its letterbox.
struct Extent {
  Shape shape;
  int side = 0;  // the whole image's shorter one, with which a condition's lengths scale

  static Extent of(Shape image, const Window& window = {}) {
    return {window.shape_in(image), std::min(image.height, image.width)};
  }
};

// All that a transform works with. `in` and `out` have one size and do not overlap.
struct Canvas : Extent {
  ConstPixels in;
  Pixels out;
  const Field& field;
  Filters& filters;
};

// What brings a real condition about, in the order in which light meets them.
enum class Cause { kNone, kFraming, kWeather, kOptics, kLight, kSensor, kStorage };

struct Transform {
  std::string_view name;       // the key of its range in a stored run
  std::string_view family;     // its name in --transforms and in reports; `name` if left empty
  const char* flag = nullptr;  // for its range; a condition has none
  const char* help = nullptr;
  Scale scale;
  Extra extra = Extra::kNone;
  Range (*default_range)(const Preset&) = nullptr;
  std::string (*describe)(const Step&) = nullptr;

  // It has one of these two. A warp moves the reference image too, and a recipe has one at most.
  // Stored recipes depend on the bytes that they give: to change those, add a new transform.
  void (*apply)(const Step&, const Canvas&) = nullptr;
  Affine (*warp)(const Step&, Shape) = nullptr;

  // Where `apply` moves the scene or hides part of it, these say how, so that labels can follow.
  Affine (*moves)(const Step&, Extent) = nullptr;
  Plane (*covers)(const Step&, Extent) = nullptr;  // from 0 to 1

  // How often a fresh recipe has it.
  double chance = 1;
  // It meets the constraint by changing few pixels, which any other pixel step would undo.
  bool sparse = false;
  // If not zero: a step that the constraint refuses is tried again weaker, down to this amount.
  int weakest_retry = 0;

  Cause cause = Cause::kNone;  // unless it is a condition
  // Of a condition: what it does, in units that a person can check.
  std::string (*in_units)(const Dose&) = nullptr;

  uint8_t id = 0;  // in stored recipes; the table sets it
};

inline double Step::value() const { return amount * transform->scale.unit; }

// Every transform, in the order in which a fresh recipe applies those that are no warps.
std::span<const Transform* const> all_transforms();
// Null if there is none.
const Transform* transform_with_id(int id);
const Transform* find_transform(std::string_view name);
// The transform that gives a family its name and its id.
const Transform& head_of_family(const Transform& transform);
// Those of all families, by id.
std::vector<const Transform*> family_heads();

// Adds a row to the table, before any thread reads it. Throws if its id or name is taken.
const Transform& add_transform(uint8_t id, Transform transform);

}  // namespace nnfuzz
