// Resize, as one matrix product for each axis.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "learn/torch/operators.h"

namespace nnfuzz {
namespace {

struct ResizedAxis {
  int64_t axis;
  int64_t from;
  int64_t to;
  double scale;
};

class Resampler {
 public:
  explicit Resampler(const Call& call)
      : call_(&call),
        mode_(text("mode", "nearest")),
        // Before opset 11 there was one convention.
        coordinates_(
            text("coordinate_transformation_mode", call.opset < 11 ? "asymmetric" : "half_pixel")),
        rounding_(text("nearest_mode", call.opset < 11 ? "floor" : "round_prefer_floor")) {
    if (coordinates_ == "tf_crop_and_resize")
      throw std::invalid_argument("cropping is not supported");
  }

  std::vector<ResizedAxis> axes() const {
    const Call& call = *call_;
    const size_t first = call.opset < 11 ? 1 : 2;
    std::vector<double> scales = call.reals(first);
    for (const float scale : call.node.attribute("scales", std::vector<float>{}))
      scales.push_back(scale);
    const Dims sizes = call.ints(3);
    const Dims named = call.node.attribute("axes", Dims());
    std::vector<ResizedAxis> all;
    for (size_t i = 0; i < std::max(scales.size(), sizes.size()); ++i) {
      const int64_t axis =
          named.empty() ? static_cast<int64_t>(i) : (named[i] + call[0].dim()) % call[0].dim();
      const int64_t from = call[0].size(axis);
      const bool batch =
          axis == 0 && call.on_activation && !sizes.empty() && sizes[i] == call.mode.declared_batch;
      const int64_t to =
          batch ? from
          : sizes.empty()
              ? static_cast<int64_t>(static_cast<float>(from) * static_cast<float>(scales[i]))
              : sizes[i];
      all.push_back(
          {axis, from, to,
           sizes.empty() ? scales[i] : static_cast<double>(to) / static_cast<double>(from)});
    }
    const std::string policy = text("keep_aspect_ratio_policy", "stretch");
    if (policy == "stretch" || sizes.empty()) return all;
    const auto [least, most] = std::ranges::minmax(all, {}, &ResizedAxis::scale);
    for (ResizedAxis& axis : all) {
      axis.scale = (policy == "not_larger" ? least : most).scale;
      axis.to = std::lround(axis.scale * static_cast<double>(axis.from));
    }
    return all;
  }

  // With whole factors, these two conventions both repeat each pixel.
  bool repeats(const std::vector<ResizedAxis>& all) const {
    const std::string convention = coordinates_ + " " + rounding_;
    return mode_ == "nearest" && all.size() == 4 && all[0].scale * all[1].scale == 1 &&
           !call_->node.attributes.contains("axes") &&
           std::ranges::all_of(
               all, [](const ResizedAxis& axis) { return axis.scale == std::floor(axis.scale); }) &&
           (convention == "asymmetric floor" || convention == "half_pixel round_prefer_floor");
  }

  // Each source value's share of each result.
  at::Tensor weights(const ResizedAxis& axis) const {
    std::vector<float> matrix(axis.from * axis.to);
    const double squeeze = call_->integer("antialias", 0) != 0 ? std::min(axis.scale, 1.0) : 1;
    const auto reach = static_cast<int64_t>(std::ceil(2 / squeeze));
    for (int64_t i = 0; i < axis.to; ++i) {
      const double x = source_of(static_cast<double>(i), axis);
      const std::span row(&matrix[i * axis.from], axis.from);
      const auto near = static_cast<int64_t>(mode_ == "nearest" ? rounded(x) : std::floor(x));
      for (int64_t j = near - reach; j <= near + reach; ++j) {
        if ((j < 0 || j >= axis.from) && mode_ != "nearest" &&
            call_->integer("exclude_outside", 0) != 0)
          continue;
        row[std::clamp<int64_t>(j, 0, axis.from - 1)] +=
            mode_ == "nearest" ? (j == near ? 1 : 0)
                               : kernel(std::abs(static_cast<double>(j) - x) * squeeze);
      }
      const float total = std::reduce(row.begin(), row.end());
      for (float& weight : row) weight /= total;
    }
    return at::tensor(matrix).view({axis.to, axis.from}).t();
  }

 private:
  std::string text(const char* name, const char* fallback) const {
    return call_->node.attribute<std::string>(name, fallback);
  }

  double source_of(double i, const ResizedAxis& axis) const {
    const auto from = static_cast<double>(axis.from);
    const auto to = static_cast<double>(axis.to);
    if (coordinates_ == "asymmetric") return i / axis.scale;
    if (coordinates_ == "tf_half_pixel_for_nn") return (i + 0.5) / axis.scale;
    if (to == 1 && (coordinates_ == "align_corners" || coordinates_ == "pytorch_half_pixel"))
      return 0;
    if (coordinates_ == "align_corners") return i * (from - 1) / (to - 1);
    const double offset = coordinates_ == "half_pixel_symmetric" ? (from - to / axis.scale) / 2 : 0;
    return offset + (i + 0.5) / axis.scale - 0.5;
  }

  double rounded(double x) const {
    constexpr double kSlack = 1e-6;  // so that rounding errors do not decide ties
    if (rounding_ == "floor") return std::floor(x + kSlack);
    if (rounding_ == "ceil") return std::ceil(x - kSlack);
    return rounding_ == "round_prefer_ceil" ? std::floor(x + 0.5 + kSlack)
                                            : std::ceil(x - 0.5 - kSlack);
  }

  float kernel(double x) const {
    if (mode_ != "cubic") return static_cast<float>(std::max(1 - x, 0.0));
    const double a = call_->node.attribute("cubic_coeff_a", -0.75F);
    return static_cast<float>(x <= 1  ? ((a + 2) * x - a - 3) * x * x + 1
                              : x < 2 ? (((x - 5) * x + 8) * x - 4) * a
                                      : 0);
  }

  const Call* call_;
  std::string mode_;
  std::string coordinates_;
  std::string rounding_;
};

at::Tensor resize(const Call& call) {
  const Resampler resampler(call);
  const std::vector<ResizedAxis> axes = resampler.axes();
  if (resampler.repeats(axes)) return at::upsample_nearest2d(call[0], {axes[2].to, axes[3].to});
  at::Tensor x = call[0];
  for (const ResizedAxis& axis : axes) {
    if (axis.scale == 1) continue;
    x = x.transpose(axis.axis, -1)
            .matmul(resampler.weights(axis).to(x.options()))
            .transpose(axis.axis, -1);
  }
  return x;
}

}  // namespace

OperatorTable resize_operators() { return {{"Resize", resize}, {"Upsample", resize}}; }

}  // namespace nnfuzz
