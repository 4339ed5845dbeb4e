#include "learn/torch/image_changes.h"

#include <numbers>
#include "transform/kernels.h"

namespace nnfuzz {
namespace {

// Uniform between -limit and limit, one for each image.
at::Tensor spread(const at::Tensor& images, double limit) {
  return at::empty({images.size(0)}, images.options()).uniform_(-limit, limit);
}

at::Tensor warp(const at::Tensor& images, const Augmentation& limits) {
  const at::Tensor angle = spread(images, limits.degrees * std::numbers::pi / 180);
  const at::Tensor zoom = spread(images, limits.scale) + 1;
  const at::Tensor cos = angle.cos() * zoom;
  const at::Tensor sin = angle.sin() * zoom;
  // The grid runs from -1 to 1 along both sides, whatever their lengths.
  const double aspect = static_cast<double>(images.size(2)) / images.size(3);
  const at::Tensor matrices = at::stack({cos, sin * -aspect, spread(images, 2 * limits.shift),
                                         sin / aspect, cos, spread(images, 2 * limits.shift)},
                                        1);
  const at::Tensor grid =
      at::affine_grid_generator(matrices.view({-1, 2, 3}), images.sizes(), false);
  constexpr int64_t kBilinear = 0;
  constexpr int64_t kNearestEdge = 1;
  return at::grid_sampler(images, grid, kBilinear, kNearestEdge, false);
}

// Cells x pixels: the share that each cell of the field has in each pixel along one side.
at::Tensor field_shares(const at::Tensor& images, int64_t axis) {
  const int64_t length = images.size(axis);
  const at::Tensor places =
      at::arange(length, images.options()) *
      ((kFieldSide - 1.0) / static_cast<double>(std::max<int64_t>(length - 1, 1)));
  return (1 - (places - at::arange(kFieldSide, images.options()).unsqueeze(1)).abs()).relu();
}

// With every cell at 1 or -1, as a search leaves it.
at::Tensor random_fields(const at::Tensor& images) {
  const at::Tensor cells = at::randn({images.size(0), 1, kFieldSide, kFieldSide}, images.options());
  return field_shares(images, 2).t().matmul(cells.sign()).matmul(field_shares(images, 3));
}

at::Tensor local_mean(const at::Tensor& images) {
  // Channels first on CUDA, as in pool_operators.cpp.
  return at::avg_pool2d(images.is_cuda() ? images.contiguous() : images, 3, 1, 1, false, false);
}

// For each image, two sizes of its finest detail. Photos have little of it in colour, and what
// they have in light is spread out, where a speck stands alone.
at::Tensor specks(const at::Tensor& images) {
  constexpr double kFloor = 1e-10;  // keeps the roots' gradients finite
  const at::Tensor detail = images - local_mean(images);
  const at::Tensor light = detail.mean(1, true);
  return at::stack({((detail - light).square().mean({1, 2, 3}) + kFloor).sqrt(),
                    (light.square().square().mean({1, 2, 3}) + kFloor).sqrt().sqrt()},
                   1);
}

}  // namespace

at::Tensor augment(const at::Tensor& images, const Augmentation& limits) {
  const auto each = [&](double limit) { return spread(images, limit).view({-1, 1, 1, 1}); };
  at::Tensor x = limits.degrees + limits.scale + limits.shift > 0 ? warp(images, limits) : images;
  if (limits.flip) x = at::where(each(1) > 0, x.flip(3), x);
  if (limits.blur > 0) x = x + (local_mean(x) - x) * each(limits.blur).relu();
  if (limits.colour > 0) x = x + (x - 0.5) * each(limits.colour) + each(limits.colour / 2);
  if (limits.noise > 0) x = x + at::randn_like(x) * each(limits.noise);
  if (limits.blotches > 0) x = x + random_fields(x) * each(limits.blotches);
  return limits.colour + limits.noise + limits.blotches > 0 ? x.clamp(0, 1) : x;
}

at::Tensor slide(const at::Tensor& images) {
  constexpr int64_t kParts = 8;
  const int64_t most = std::max<int64_t>(std::min(images.size(2), images.size(3)) / 16, 1);
  const at::Tensor corners = at::randint(2 * most + 1, {kParts, 2}, at::kLong);
  const int64_t* corner = corners.const_data_ptr<int64_t>();
  std::vector<at::Tensor> parts =
      at::pad(images, {most, most, most, most}, "reflect").chunk(kParts);
  for (at::Tensor& part : parts) {
    part = part.narrow(2, corner[0], images.size(2)).narrow(3, corner[1], images.size(3));
    corner += 2;
  }
  return at::cat(parts).contiguous(at::MemoryFormat::ChannelsLast);
}

at::Tensor shake(const at::Tensor& images, size_t turn) {
  constexpr int64_t kCorners[][2] = {{0, 1}, {2, 2}, {1, 0}, {0, 2},
                                     {2, 1}, {0, 0}, {1, 2}, {2, 0}};
  constexpr double kNoise = 0.03;
  std::vector<at::Tensor> parts =
      at::pad(images, {1, 1, 1, 1}, "replicate").chunk(std::size(kCorners));
  for (at::Tensor& part : parts) {
    const auto [top, left] = kCorners[turn++ % std::size(kCorners)];
    part = part.narrow(2, top, images.size(2)).narrow(3, left, images.size(3));
  }
  // Not clamped: that would stop the gradient wherever the background is black.
  return at::cat(parts) + at::randn_like(images) * spread(images, kNoise).view({-1, 1, 1, 1});
}

at::Tensor excess_specks(const at::Tensor& images, const at::Tensor& real) {
  return (specks(images) / specks(real).mean(0) - 1).relu().sum(1).mean();
}

}  // namespace nnfuzz
