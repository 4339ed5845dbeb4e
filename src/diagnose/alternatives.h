// The usual other ways to feed a model, a sample of the data to try them on, and the kinds of
// evidence by which one may be better. Private to this folder.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "diagnose/advice.h"
#include "model/predictor.h"

namespace nnfuzz {

// SPECs that differ from the model's in one respect, the commonest first.
std::vector<std::string> other_specs(const Model& model);

class AdviceSample {
 public:
  explicit AdviceSample(const AdviceRequest& request);

  size_t size() const { return rows_.size(); }
  const std::vector<uint32_t>& rows() const { return rows_; }
  const std::vector<int32_t>& labels() const { return labels_; }
  const std::vector<std::string>& class_names() const { return class_names_; }
  // Whether `other` would get the very values that `model` does.
  bool fed_alike(const Model& model, const Model& other);
  // On the images at these places; with none given, on all.
  PredictionBatch run(const Model& model, std::span<const size_t> places = {});

 private:
  const Images& framed(const Framing& framing);

  const AdviceRequest* request_;
  DataOptions options_;
  std::vector<uint32_t> rows_;
  std::vector<int32_t> labels_;
  std::vector<std::string> class_names_;
  std::map<Framing, Images> images_;
};

// A few dozen set-ups are tried, so each may pass by chance only this rarely.
constexpr double kFalseAlarm = 0.002;

// More class labels are right, by a sign test. It tries other layouts and labellings too.
Advice advise_by_labels(const AdviceRequest& request);
// Without them, the classes are clearly more varied and more confident.
Advice advise_by_confidence(const AdviceRequest& request);
// The metric surely rises; or, without labels, the model is sure of several times as much.
Advice advise_by_metric(const AdviceRequest& request);

}  // namespace nnfuzz
