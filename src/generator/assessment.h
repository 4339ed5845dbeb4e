// The quality report on a generator: the paper's evaluation, with each measure beside real data's.
#pragma once

#include <string>

#include "base/console.h"
#include "base/json.h"
#include "base/pool.h"
#include "data/dataset.h"
#include "generator/neurons.h"

namespace nnfuzz {

// A generator's ONNX metadata entry for the hash of the referee that it was trained to satisfy.
inline constexpr const char* kRefereeHashKey = "nnfuzz.referee_hash";

// Reads the layer that the judge's answer is worked out from, for the Fréchet distance.
Taps judge_taps(const Graph& judge);

struct AssessTask {
  const Generator& generator;
  const Model& model;  // with the generator's taps
  const Model* judge;  // with judge_taps; null leaves the measures that need one null
  const Dataset& real;
  size_t images = 2000;
  GrowthSettings growth;
};

// Returns the generator's measures, with real data's under "real". `sheet` gets a PNG of samples.
Json assess_generator(const AssessTask& task, std::string& sheet, WorkerPool& pool,
                      Console& console);

std::string assessment_text(const Json& assessment);

}  // namespace nnfuzz
