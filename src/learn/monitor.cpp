#include "learn/monitor.h"

#include <nlohmann/json.hpp>

#include "generator/measures.h"
#include "generator/sample.h"
#include "model/predictor.h"
#include "stats/rates.h"

namespace nnfuzz {

// As multiples of the spacing of real images.
constexpr double kCollapsed = 0.25;
constexpr double kUnreal = 1.5;

std::vector<std::string> Inspection::warnings() const {
  std::vector<std::string> found;
  if (spacing < kCollapsed * real_spacing) {
    found.push_back(fmt::format(
        "the generator has collapsed: images of a class are {:.2f} apart, and real ones {:.2f}",
        spacing, real_spacing));
  }
  if (referee_agreement < 0.5) {
    found.push_back(fmt::format(
        "the generator's images are not valid: the referee sees the requested class in only {}",
        rate_text(from_share(referee_agreement, images))));
  }
  if (real_spacing > 0 && distance_to_real > kUnreal * real_spacing) {
    found.push_back(
        fmt::format("the generator's images are not valid: they lie {:.2f} from the nearest real "
                    "image, and real ones {:.2f} from each other",
                    distance_to_real, real_spacing));
  }
  if (real_agreement < 0.7) {
    found.push_back(
        fmt::format("the referee gets only {} right, so it cannot vouch for generated ones; train "
                    "for longer, or give a better --referee",
                    rate_text(from_share(real_agreement, real_images), "training image")));
  }
  return found;
}

std::string Inspection::text() const {
  return fmt::format("errors {}, errors that the referee keeps {}, spacing {:.2f} (real {:.2f})",
                     rate_text(from_share(error_rate, images)),
                     share_text(from_share(kept_error_rate, images)), spacing, real_spacing);
}

Json Inspection::json() const {
  return {{"images", images},
          {"error_rate", error_rate},
          {"referee_agreement", referee_agreement},
          {"referee_kept_error_rate", kept_error_rate},
          {"nearest_neighbour", spacing},
          {"real_nearest_neighbour", real_spacing},
          {"nearest_real", distance_to_real},
          {"warnings", warnings()}};
}

Inspection inspect_generator(const std::filesystem::path& generator, const Model& model,
                             const Model& referee, const Dataset& training, size_t count,
                             WorkerPool& pool) {
  const Samples drawn =
      draw_sample(Generator(generator, {.onnxruntime = model.spec().onnxruntime}), count, 0, pool)
          .samples;
  const Samples real = matching_sample(training.samples, drawn.labels, 0);
  ParallelPredictor refereeing(referee, pool);
  const auto predicted = ParallelPredictor(model, pool).predict(drawn.images.span()).predicted;
  const auto refereed = refereeing.predict(drawn.images.span()).predicted;
  return {
      .images = drawn.size(),
      .error_rate = 1 - accuracy(predicted, drawn.labels),
      .referee_agreement = accuracy(refereed, drawn.labels),
      .kept_error_rate = valid_error_rates(drawn.labels, predicted, refereed).overall,
      .real_agreement = accuracy(refereeing.predict(real.images.span()).predicted, real.labels),
      .real_images = real.size(),
      .spacing = nearest_distance(drawn, drawn, pool).value_or(0),
      .real_spacing = nearest_distance(real, real, pool).value_or(0),
      .distance_to_real = nearest_distance(drawn, real, pool).value_or(0),
      .sheet = sample_sheet_png(drawn, predicted, refereed, training.info.class_names),
  };
}

}  // namespace nnfuzz
