#include "learn/torch/feature_maps.h"

#include <cmath>
#include <map>

#include "base/error.h"
#include "learn/backend.h"

namespace nnfuzz {
namespace {

// The last layer at each of a quarter, an eighth and a sixteenth of the image's side.
std::vector<std::string> maps_to_read(const Model& model) {
  std::map<int64_t, std::string> by_halvings;
  for (const Layer& layer : model.layers()) {
    if (layer.dims.size() != 4 || layer.axis != 1) continue;
    const int64_t halvings = std::lround(
        std::log2(static_cast<double>(model.shape().height) / static_cast<double>(layer.dims[2])));
    if (halvings >= 2 && halvings <= 4) by_halvings[halvings] = layer.site.tensor;
  }
  if (by_halvings.empty() || model.shape().channels != 3) {
    throw InputError(
        "{}: has no feature maps of colour images; give --features a convolutional network that "
        "was trained on photos, such as an ImageNet ResNet-18",
        model.name());
  }
  std::vector<std::string> tensors;
  tensors.reserve(by_halvings.size());
  for (const auto& entry : by_halvings) tensors.push_back(entry.second);
  return tensors;
}

}  // namespace

void require_feature_maps(const Model& model, Shape shape) {
  const FeatureMaps maps(model, at::zeros({2, shape.channels, shape.height, shape.width}));
}

FeatureMaps::FeatureMaps(const Model& model, const at::Tensor& real)
    : model_(&model),
      tensors_(maps_to_read(model)),
      feed_(model, real.device()),
      network_(model.graph(), real.device(), tensors_),
      scales_(tensors_.size(), 1) {
  const std::vector<at::Tensor> maps = read(real);
  for (size_t i = 0; i < maps.size(); ++i) {
    scales_[i] = 1 / std::max(maps[i].std().item<double>(), 1e-6);
    dims_.push_back(maps[i].sizes().slice(1).vec());
  }
}

std::vector<at::Tensor> FeatureMaps::read(const at::Tensor& images, const Mode& mode) const {
  std::vector<at::Tensor> maps =
      network_.run({{model_->input().name, feed_(images.expand({-1, 3, -1, -1}))}}, tensors_, mode);
  for (size_t i = 0; i < maps.size(); ++i) maps[i] = maps[i] * scales_[i];
  return maps;
}

}  // namespace nnfuzz
