// Set-up advice by the task's main metric; see alternatives.h.
#include "diagnose/alternatives.h"
#include "diagnose/survey_data.h"
#include "verdict/metrics.h"

namespace nnfuzz {
namespace {

// What one way of feeding the model gave on the sample.
struct Feeding {
  Feeding(const AdviceRequest& request, const std::string& preprocess) : spec(preprocess) {
    request.check_time();
    const Model model = request.model.with_preprocess(spec);
    DataOptions options = request.options;
    options.framing = model.preprocess().framing;
    Console silent = Console::silent();
    // About as much work as advice by labels, and no fewer images than can show a gain.
    const auto count =
        std::clamp<size_t>(static_cast<size_t>(4e10 / (model.cost().multiply_adds + 1)), 8, 40);
    const std::unique_ptr<const Task> task = make_task(model.spec());
    Metrics metrics(RunSettings{.model = {.spec = model.spec()}});
    survey_data(model, *open_data(request.data, options, request.pool, silent), count, request.pool,
                silent, [&](Seed& seed, ImageSpan /*image*/) {
                  sure += task->breakable(seed);
                  metrics.update(images.emplace_back(std::move(seed)));
                });
    worth = request.labelled ? metrics.main().value(0, kCleanImages).all.value()
                             : static_cast<double>(sure);
  }

  std::string spec;
  std::vector<Seed> images;
  size_t sure = 0;  // things that it finds with confidence
  double worth = 0;
};

}  // namespace

Advice advise_by_metric(const AdviceRequest& request) {
  constexpr double kLeastGain = 0.02;
  const Model& model = request.model;
  const Feeding now(request, model.preprocess().spec);
  Feeding best = now;
  for (int change = 0; change < 2 && !now.images.empty(); ++change) {
    const std::string start = best.spec;
    for (const std::string& spec : other_specs(model.with_preprocess(start))) {
      Feeding other(request, spec);
      if (other.images.size() == now.images.size() && other.worth > 1.05 * best.worth)
        best = std::move(other);
    }
    if (best.spec == start) break;
  }
  if (best.spec == now.spec) return {};
  // The two are compared as a check compares two models.
  Metrics both(RunSettings{.model = {.spec = model.spec()}});
  for (size_t i = 0; i < now.images.size(); ++i) {
    Seed& image = best.images[i];
    image.predictions.all[image.predictions.count++] = now.images[i].predictions.main();
    std::ranges::copy(now.images[i].matches, std::back_inserter(image.matches));
    both.update(image);
  }
  const bool helps =
      request.labelled
          ? both.main().change(kCleanImages).all.bound(-1, kFalseAlarm, Unseen::kLittle) >
                kLeastGain
          : best.sure >= 3 * now.sure + now.images.size() / 2;
  if (!helps) return {};
  const std::string gain =
      request.labelled ? fmt::format("its {} is then {:.2f}, and now {:.2f}",
                                     both.main().info().title, best.worth, now.worth)
                       : fmt::format("it is then sure of {}, and now of {}",
                                     counted(best.sure, model.task().words.object), now.sure);
  return {"--preprocess " + best.spec, best.spec, false, false,
          fmt::format("try --preprocess {}: on a sample of {}, {}", best.spec,
                      counted(now.images.size(), "image"), gain)};
}

}  // namespace nnfuzz
