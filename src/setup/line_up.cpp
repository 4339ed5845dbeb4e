#include "setup/line_up.h"

#include "advice/sample.h"
#include "base/error.h"
#include "data/order.h"
#include "model/class_order.h"
#include "setup/common_classes.h"

namespace nnfuzz {
namespace {

// Large enough that stretching a photo to it costs no model any detail, and no larger than the
// photos are. So images that all have one modest size stay exactly as they are.
Shape shape_for_whole_photos(const RunModels& models, const SeedSource& source, bool swept,
                             WorkerPool& pool) {
  constexpr size_t kProbed = 16;
  // A larger shape would make noise milder. But a search has no other copy of a clean photo.
  int limit = swept ? 0 : 256;
  for (const Model* model : models.compared())
    limit = std::max(limit, 2 * std::max(model->shape().height, model->shape().width));
  Console silent = Console::silent();
  const auto reader = open_data(source.path, source.options, pool, silent);
  const size_t rows = reader->info().rows;
  Samples samples;
  reader->read_rows(spread_rows(rows, reader->file(0) != nullptr ? std::min(rows, kProbed) : 1, {}),
                    samples);
  if (samples.size() == 0) return {limit, limit, source.options.shape.channels};
  Shape shape{.channels = source.options.shape.channels};
  for (const Photo& photo : samples.images.photos) {
    shape.height = std::min(std::max(shape.height, photo.shape.height), limit);
    shape.width = std::min(std::max(shape.width, photo.shape.width), limit);
  }
  return shape;
}

// Whether the main model's image serves them all, once it is turned grey for any that want that.
bool share_a_view(const RunModels& models) {
  const View own = models.main.view();
  return std::ranges::all_of(models.others, [&](const Model& other) {
    const auto [shape, framing] = other.view();
    if (framing.alpha != own.framing.alpha) {
      throw InputError(
          "{} and {}: only one reads the images' alpha channel, so they cannot be given the same "
          "images; add :alpha to the preprocessing of both, or of neither",
          models.main.name(), other.name());
    }
    return framing == own.framing && shape.height == own.shape.height &&
           shape.width == own.shape.width && shape.channels <= own.shape.channels;
  });
}

}  // namespace

void read_whole_photos(const RunModels& models, Shape shape, bool swept, DataOptions& options) {
  options.shape = shape;
  options.framing = {.filter = Framing::kLanczos, .alpha = models.main.view().framing.alpha};
  // A search's seeds must be just what its findings are rebuilt from.
  for (const Model* model : models.compared()) {
    if (swept) options.views.push_back(model->view());
  }
}

RunModels line_up(RunPlan& plan, Model main, std::vector<Model> others,
                  std::optional<Model> referee, SeedSource& source, WorkerPool& pool,
                  Console& console) {
  RunSettings& settings = plan.settings;
  others.insert(others.begin(), std::move(main));
  const bool hurried = std::ranges::any_of(others, &Model::reading_is_hurried);
  CommonClasses common =
      common_classes(std::move(others), settings.kind->failure == Failure::kRegression ? 1 : 0,
                     source.path, source.options, pool, console, plan.set_up);
  plan.job.hurried_set_up = hurried || common.is_hurried;
  source.options = common.options;
  settings.sweep.labels_follow = common.first;
  for (const std::string& caution : common.cautions)
    console.warn(plan.job.cautions.emplace_back(caution));
  if (referee) {
    referee =
        in_run_classes(*referee, source.options.all_class_names(), common.models[0].run_classes());
  }
  RunModels models(*settings.kind, common.models[0],
                   {common.models.begin() + 1, common.models.end()}, std::move(referee));

  for (const Model& other : models.others)
    source.options.shape.channels = std::max(source.options.shape.channels, other.shape().channels);
  if (!share_a_view(models)) {
    settings.model_shape = models.main.shape();
    read_whole_photos(models, shape_for_whole_photos(models, source, settings.kind->swept, pool),
                      settings.kind->swept, source.options);
    console.note(
        "The models frame photos in different ways, so each whole photo is changed first, and then "
        "framed for each model");
  }
  settings.shape = source.options.shape;
  prepare_for_advice(models.compared(), source.path, source.options);
  return models;
}

}  // namespace nnfuzz
