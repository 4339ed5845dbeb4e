// Runs one model on clean data, and says what its task makes of each image.
#pragma once

#include "data/dataset.h"
#include "model/predictor.h"

namespace nnfuzz {

class AdviceSample;

// Sees an image with its output before it is visited, on any thread.
using StudyOutput = std::function<void(const Seed& seed, Output output, ImageSpan image)>;

// Visits all images in order, or `limit` spread over the data. Seeds have matches and no pixels.
// Any `sample` gets to keep its images and their outputs.
void survey_data(const Model& model, DataReader& reader, size_t limit, WorkerPool& pool,
                 Console& console, const std::function<void(Seed& seed, ImageSpan image)>& visit,
                 AdviceSample* sample = nullptr);
// The same for these rows, which rise.
void survey_rows(const Model& model, DataReader& reader, std::span<const uint32_t> rows,
                 WorkerPool& pool, Console& console,
                 const std::function<void(Seed& seed, ImageSpan image)>& visit,
                 AdviceSample* sample = nullptr, const StudyOutput& study = {});

}  // namespace nnfuzz
