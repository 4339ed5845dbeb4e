#include "record/prediction_layout.h"

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

// A Prediction's members in order, and one more word that stands for any unknown field.
using Words = std::array<uint32_t, 5>;
struct Padded {
  Prediction prediction;
  uint32_t unknown = 0;
};

}  // namespace

PredictionLayout::PredictionLayout(std::string_view text) : text_(text) {
  const std::vector<std::string> known = split(kFields, ',');
  for (const std::string& name : split(text, ','))
    places_.push_back(std::ranges::find(known, name) - known.begin());
}

std::string PredictionLayout::encode(const Predictions& predictions) const {
  std::string bytes;
  for (const Prediction& prediction : predictions.each()) {
    for (const size_t place : places_)
      put_number(bytes, std::bit_cast<Words>(Padded{prediction})[place]);
  }
  return bytes;
}

bool PredictionLayout::decode(std::string_view bytes, Predictions& predictions) const {
  if (bytes.size() != predictions.count * places_.size() * sizeof(uint32_t)) return false;
  for (Prediction& prediction : std::span(predictions.all).first(predictions.count)) {
    auto words = std::bit_cast<Words>(Padded{});
    for (const size_t place : places_) words[place] = take_number<uint32_t>(bytes);
    prediction = std::bit_cast<Padded>(words).prediction;
  }
  return true;
}

}  // namespace nnfuzz
