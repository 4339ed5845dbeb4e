// How a run stores predictions: four bytes for each of a list of named fields, which it stores
// once, as a table does its header. A field that the list lacks keeps its default.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "record/prediction.h"

namespace nnfuzz {

class PredictionLayout {
 public:
  // This release's, in the order of Prediction's members.
  static constexpr std::string_view kFields = "label,confidence,gap,status";

  // From text(). Fields of a later release are passed over.
  explicit PredictionLayout(std::string_view text = kFields);

  const std::string& text() const { return text_; }
  std::string encode(const Predictions& predictions) const;
  // False unless the bytes hold `predictions.count` of them.
  bool decode(std::string_view bytes, Predictions& predictions) const;

 private:
  std::string text_;
  std::vector<size_t> places_;  // of each field among the members
};

}  // namespace nnfuzz
