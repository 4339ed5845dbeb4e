// The table of transforms.
#include <algorithm>
#include <deque>
#include <stdexcept>

#include "transform/transform.h"

// A row is an id, which is stored in runs and so is never changed or used again, and the function
// in nnfuzz::transforms that describes the transform.
#define NNFUZZ_TRANSFORMS(ROW) \
  ROW(4, translation)          \
  ROW(5, scaling)              \
  ROW(6, shear)                \
  ROW(7, rotation)             \
  ROW(8, speckle)              \
  ROW(2, blur)                 \
  ROW(1, contrast)             \
  ROW(0, brightness)           \
  ROW(3, noise)                \
  ROW(9, smooth_noise)         \
  ROW(32, low_light)           \
  ROW(33, overexposure)        \
  ROW(34, white_balance)       \
  ROW(35, fog)                 \
  ROW(36, dashed_rain)         \
  ROW(58, rain)                \
  ROW(37, motion_blur)         \
  ROW(38, defocus_blur)        \
  ROW(39, jpeg_compression)    \
  ROW(40, pixelate)            \
  ROW(41, occlusion)           \
  ROW(42, tilt)                \
  ROW(43, off_centre)          \
  ROW(44, gaussian_noise)      \
  ROW(45, shot_noise)          \
  ROW(46, impulse_noise)       \
  ROW(47, glass_blur)          \
  ROW(48, zoom_blur)           \
  ROW(49, snow)                \
  ROW(50, frost)               \
  ROW(51, daylight)            \
  ROW(52, low_contrast)        \
  ROW(53, elastic_transform)   \
  ROW(54, speckle_noise)       \
  ROW(55, gaussian_blur)       \
  ROW(56, spatter)             \
  ROW(57, saturate)

namespace nnfuzz {

namespace transforms {
#define NNFUZZ_DECLARE(id, function) Transform function();
NNFUZZ_TRANSFORMS(NNFUZZ_DECLARE)
}  // namespace transforms

namespace {

struct Table {
  std::deque<Transform> rows;
  std::vector<const Transform*> in_order;
  std::array<const Transform*, 256> by_id{};

  Table() {
#define NNFUZZ_ADD(id, function) add(id, transforms::function());
    NNFUZZ_TRANSFORMS(NNFUZZ_ADD)
  }

  const Transform& add(uint8_t id, Transform transform) {
    if (by_id[id] != nullptr || std::ranges::count(rows, transform.name, &Transform::name) > 0) {
      throw std::logic_error(fmt::format("transform {}: its id or name is taken", transform.name));
    }
    transform.id = id;
    if (transform.family.empty()) transform.family = transform.name;
    by_id[id] = in_order.emplace_back(&rows.emplace_back(transform));
    return rows.back();
  }
};

Table& table() {
  static Table instance;
  return instance;
}

}  // namespace

std::span<const Transform* const> all_transforms() { return table().in_order; }

const Transform* transform_with_id(int id) {
  return id >= 0 && id < std::ssize(table().by_id) ? table().by_id[id] : nullptr;
}

const Transform* find_transform(std::string_view name) {
  const auto found = std::ranges::find(all_transforms(), name, &Transform::name);
  return found == all_transforms().end() ? nullptr : *found;
}

const Transform& head_of_family(const Transform& transform) {
  return *find_transform(transform.family);
}

std::vector<const Transform*> family_heads() {
  std::vector<const Transform*> heads;
  for (const Transform* transform : table().by_id) {
    if (transform != nullptr && transform->name == transform->family) heads.push_back(transform);
  }
  return heads;
}

const Transform& add_transform(uint8_t id, Transform transform) {
  return table().add(id, transform);
}

}  // namespace nnfuzz
