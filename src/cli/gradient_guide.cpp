#include "cli/gradient_guide.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "task/classify/score_head.h"

namespace nnfuzz {
namespace {

Differentiator& known_differentiator() {
  static Differentiator differentiator = nullptr;
  return differentiator;
}

[[noreturn]] void refuse_gradients(std::string_view cause) {
  throw InputError(
      "--guide gradient: {}; or start a run with --guide margin, which needs no gradients", cause);
}

// The user's runtime still runs every mutant, and so has the last word on each finding.
Model on_onnx_runtime(const Model& model, const SearchSettings& search) {
  ModelSpec spec = model.spec();
  spec.runtime.clear();
  spec.device = {};
  spec.class_map.clear();
  spec.run_classes = 0;
  Taps taps = taps_for(search);
  taps.layers = model.layer_names();
  taps.neurons = search.has(kFrontierSearch);
  return Model(spec, taps);
}

}  // namespace

void set_differentiator(Differentiator differentiator) { known_differentiator() = differentiator; }

void require_learner(const Context& context) {
  if (known_differentiator() != nullptr) return;
  become_learner(context.arguments);
  refuse_gradients(kLearnerIsMissing);
}

std::unique_ptr<Gradients> open_gradients(const RunSettings& settings, const Model& model) {
  if (!settings.search.gradients) return nullptr;
  if (settings.kind != &kMutationRun)
    refuse_gradients("looks for wrong labels, not disagreements; leave out --against");
  if (settings.mutation.is_real())
    refuse_gradients("cannot follow the conditions of --mutation real; leave that out");
  if (dynamic_cast<const ScoreHead*>(&model.head()) == nullptr) {
    refuse_gradients(fmt::format("is only for classifiers, and {} is {}; give a classifier",
                                 model.name(), model.task().words.model));
  }
  if (!model.has_graph() && (!lower_case(model.spec().path).ends_with(".onnx") ||
                             runtime_of(model.spec()).name == kPython))
    refuse_gradients(
        fmt::format("cannot look inside {}; give the model as an .onnx file", model.name()));
  if (settings.whole_photos())
    refuse_gradients("the referee frames photos otherwise than the model; leave out --referee");
  try {
    return known_differentiator()(on_onnx_runtime(model, settings.search), model.spec());
  } catch (const InputError& error) {
    refuse_gradients(error.what());
  }
}

}  // namespace nnfuzz
