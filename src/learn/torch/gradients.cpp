// A classifier's gradients, for a search.
#include <ATen/Parallel.h>

#include <algorithm>

#include "base/random.h"
#include "learn/backend.h"
#include "learn/torch/classifier.h"
#include "learn/torch/training.h"

namespace nnfuzz {
namespace {

// For the comparison with ONNX Runtime, which comes before any seed is read.
Images speckled_images(Shape shape) {
  Images images{shape, {}};
  images.resize(2);
  Random random(0);
  for (uint8_t& value : images.pixels) value = random.next();
  return images;
}

class TorchGradients : public Gradients {
 public:
  TorchGradients(Model model, const ModelSpec& of_run, const Backend& backend)
      : model_(std::move(model)),
        class_map_(of_run.class_map),
        device_(torch_device(backend)),
        mode_{.bf16 = backend.bf16},
        classifier_(model_, false, speckled_images(model_.shape()).span(), device_) {
    classifier_.require_slopes(device_);
  }

  Result at(ImageSpan images, std::span<const Objective> objectives) const override {
    at::init_num_threads();  // each worker of the pool computes on its own thread
    const at::Tensor unit = to_unit(view_images(images).to(device_)).detach().requires_grad_();
    const at::Tensor values = values_of(classifier_.read(unit, mode_), objectives);
    return {from_torch(values.detach()).floats(),
            from_torch(classifier_.slopes(values, unit).permute({0, 2, 3, 1}) / 255).floats()};
  }

 private:
  int64_t own_class(int32_t label) const {
    return class_map_.empty() ? label : std::ranges::find(class_map_, label) - class_map_.begin();
  }

  at::Tensor values_of(const Activity& activity, std::span<const Objective> objectives) const {
    std::vector<int64_t> labels;
    std::vector<int64_t> neurons;
    std::vector<float> signs;  // zero for a margin
    for (const Objective& one : objectives) {
      labels.push_back(one.neuron ? 0 : own_class(one.label));
      neurons.push_back(one.neuron.value_or(0));
      signs.push_back(one.neuron ? one.sign : 0);
    }
    at::Tensor margin = margins(activity.logits, at::tensor(labels).to(device_));
    if (!activity.drives.defined()) return margin;
    const at::Tensor sign = at::tensor(signs).to(device_);
    const at::Tensor drive =
        activity.drives.gather(1, at::tensor(neurons).to(device_).unsqueeze(1)).squeeze(1);
    return at::where(sign == 0, margin, sign * drive);
  }

  Model model_;
  std::vector<int32_t> class_map_;
  at::Device device_;
  Mode mode_;
  Classifier classifier_;
};

}  // namespace

std::unique_ptr<Gradients> differentiate(Model model, const ModelSpec& of_run) {
  require_differentiable(model);
  return std::make_unique<TorchGradients>(std::move(model), of_run,
                                          open_backend(of_run.device, "auto", 1));
}

}  // namespace nnfuzz
