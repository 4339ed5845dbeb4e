#include "diagnose/advice.h"

#include "diagnose/alternatives.h"

namespace nnfuzz {

// A good model's mAP or mean IoU is far lower than its accuracy would be.
bool is_suspicious(const Estimate& figure, const Model& model) {
  constexpr double kLowFigure = 0.3;
  return model.task().parts.label ? figure.high < model.budgets().suspicious_accuracy
                                  : figure.value < kLowFigure;
}

Advice advise(const AdviceRequest& request) {
  if (!request.model.task().parts.label) return advise_by_metric(request);
  return request.labelled ? advise_by_labels(request) : advise_by_confidence(request);
}

std::string explain_flat_images(const std::filesystem::path& data, DataOptions options,
                                WorkerPool& pool) {
  Console silent = Console::silent();
  options.framing.alpha = true;
  const Images images = load_data(data, options, pool, silent, 16).samples.images;
  size_t flat = 0;
  for (size_t i = 0; i < images.count(); ++i) flat += is_flat(images.shape, images[i]) ? 1 : 0;
  return 2 * flat > images.count() ? "check how they were saved"
                                   : "their ink is only in the alpha channel, which is dropped; "
                                     "add :alpha to --preprocess to read it";
}

}  // namespace nnfuzz
