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
        classifier_(model_, false, speckled_images(model_.shape()).span(), device_) {}

  Result at(ImageSpan images, std::span<const Objective> objectives) const override {
    at::init_num_threads();  // each worker of the pool computes on its own thread
    const at::Tensor unit = to_unit(view_images(images).to(device_)).detach().requires_grad_();
    const at::Tensor values = values_of(classifier_.read(unit, mode_), objectives);
    go_back(values, unit);
    return {from_torch(values.detach()).floats(),
            from_torch(unit.grad().permute({0, 2, 3, 1}) / 255).floats()};
  }

 private:
  void go_back(const at::Tensor& values, const at::Tensor& unit) const {
    if (!values.requires_grad()) {
      throw InputError(
          "{}: no gradient leads back to its pixels, as when it casts them to integers; export it "
          "without that step",
          model_.name());
    }
    try {
      values.sum().backward({}, false, false, unit);
    } catch (const c10::Error& error) {
      throw InputError("{}: its backward pass fails: {}; export it without the operator at fault",
                       model_.name(), error.what_without_backtrace());
    }
  }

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
  const Images trial = speckled_images(model.shape());
  auto gradients = std::make_unique<TorchGradients>(std::move(model), of_run,
                                                    open_backend(of_run.device, "auto", 1));
  // A model that has no gradient is refused before its run is made.
  gradients->at(trial.span(), std::vector<Objective>(trial.count()));
  return gradients;
}

}  // namespace nnfuzz
