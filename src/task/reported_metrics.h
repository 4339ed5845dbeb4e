// Measures of what a model reports at its score threshold, which is all that its user gets. A
// measure that goes by rank, as mAP does, cannot see a change in that.
#pragma once

#include <functional>
#include <memory>

#include "task/metric.h"

namespace nnfuzz {

// Gives one count for each class that an input has or that the model reports in it.
using Reported = std::function<MatchStats(const MatchStats& matches)>;

// The share of the things that it reports which are right.
std::shared_ptr<Metric> precision(Reported reported);
// The share of the labelled things that it reports.
std::shared_ptr<Metric> recall(Reported reported);
// The same for other things than objects, under another name.
std::shared_ptr<Metric> found_share(MetricInfo info, Reported reported);
// For each class that no label has: the share of the inputs in which it does not report that class.
std::shared_ptr<Metric> specificity(Reported reported);

}  // namespace nnfuzz
