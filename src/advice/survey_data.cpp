#include "advice/survey_data.h"

#include "advice/sample.h"
#include "data/order.h"

namespace nnfuzz {

void survey_data(const Model& model, DataReader& reader, size_t limit, WorkerPool& pool,
                 Console& console, const std::function<void(Seed& seed, ImageSpan image)>& visit,
                 AdviceSample* sample) {
  const size_t all = reader.info().rows;
  survey_rows(model, reader, spread_rows(all, limit == 0 ? all : std::min(limit, all), {}), pool,
              console, visit, sample);
}

void survey_rows(const Model& model, DataReader& reader, std::span<const uint32_t> rows,
                 WorkerPool& pool, Console& console,
                 const std::function<void(Seed& seed, ImageSpan image)>& visit,
                 AdviceSample* sample, const StudyOutput& study) {
  const std::unique_ptr<const Task> task = make_task(model.spec());
  ParallelPredictor predictor(model, pool);
  Samples batch;
  for (size_t first = 0, step = predictor.block_size(); first < rows.size(); first += step) {
    console.progress("Measuring", first, rows.size());
    reader.read_rows(rows.subspan(first, std::min(step, rows.size() - first)), batch);
    const PredictionBatch results = predictor.predict(batch.images.span());
    if (sample != nullptr) sample->keep(batch, &results);
    std::vector<Seed> seeds(batch.size());
    pool.run(batch.size(), [&](int /*worker*/, size_t i) {
      seeds[i] = {.row = batch.rows[i], .truth = {batch.annotation(i), reader.info().labelled}};
      task->survey(seeds[i], {std::array{&results}, i}, true);
      if (study) study(seeds[i], {&results, i}, batch.images.span().slice(i, 1));
    });
    for (size_t i = 0; i < batch.size(); ++i) visit(seeds[i], batch.images.span().slice(i, 1));
  }
}

}  // namespace nnfuzz
