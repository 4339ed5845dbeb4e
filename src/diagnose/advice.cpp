#include "diagnose/advice.h"

#include "diagnose/alternatives.h"

namespace nnfuzz {
namespace {

struct OutOfTime : std::exception {};

}  // namespace

// A good model's mAP or mean IoU is far lower than its accuracy would be.
bool is_suspicious(const Estimate& figure, const Model& model) {
  constexpr double kLowFigure = 0.3;
  return model.task().parts.label ? figure.high < model.budgets().suspicious_accuracy
                                  : figure.value < kLowFigure;
}

void AdviceRequest::check_time() const {
  if (clock.seconds() >= seconds) throw OutOfTime();
}

Advice advise(const AdviceRequest& request) try {
  // A run may read its data for several models.
  DataOptions options = request.options;
  options.shape = request.model.shape();
  options.views.clear();
  const AdviceRequest own{request.model, request.data,  options,         request.labelled,
                          request.pool,  request.known, request.seconds, request.clock};
  own.check_time();
  if (!own.model.task().parts.label) return advise_by_metric(own);
  return own.labelled ? advise_by_labels(own) : advise_by_confidence(own);
} catch (const OutOfTime&) {
  return {.cut_short = true,
          .text = "there was no time to try other set-ups; `nnfuzz inspect --data` does that"};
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
