// Set-up advice: looks for the flags that would make a model do better on the user's data.
#pragma once

#include <optional>
#include <string>

#include "base/deadline.h"
#include "data/dataset.h"
#include "model/model.h"

namespace nnfuzz {

class AdviceSample;

// Whether the task's main metric is so low that the set-up is a likelier cause than the model.
bool is_near_zero(double figure, const Model& model);
// Whether that figure on clean images, or a feed that is not the model's usual one, is reason to
// spend time on a second look at the set-up.
bool is_suspicious(const Estimate& figure, const Model& model);

struct Advice {
  std::string flags;       // to add or change, such as "--preprocess raw"; empty if nothing helped
  std::string preprocess;  // the SPEC among those flags, if there is one
  bool reordered = false;  // the labels seem to be in another order than the model's classes
  bool decisive = false;   // the gain is large and sure enough to put a verdict in doubt
  bool cut_short = false;  // the time ran out
  std::string text;        // a sentence for the user; empty if there is nothing to say
};

struct AdviceRequest {
  const Model& model;
  const std::filesystem::path& data;
  const DataOptions& options;
  bool labelled;
  WorkerPool& pool;
  Deadline deadline;
  std::optional<double> figure;  // the main metric, if it has been measured on all the data

  // Ends the search for advice once its time is up.
  void check_time() const;
};

// Tries other ways to feed the model and to read the labels on a sample of the data, and gives
// advice only where paired scores show a gain. There is always a text for a figure near zero, and
// for a model that gives unlabelled images one answer or none.
Advice advise(const AdviceRequest& request);
// The same, on images that have been read and run already.
Advice advise(AdviceSample& sample);

// Why images are all one colour, and what to do.
std::string explain_flat_images(const std::filesystem::path& data, DataOptions options,
                                WorkerPool& pool);

}  // namespace nnfuzz
