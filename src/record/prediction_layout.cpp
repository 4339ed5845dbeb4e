#include "record/prediction_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

#include "base/bytes.h"
#include "base/text.h"

namespace nnfuzz {

struct PredictionLayout::Field {
  std::string_view name;
  std::variant<int32_t Prediction::*, float Prediction::*, Status Prediction::*> member;
};

std::span<const PredictionLayout::Field> PredictionLayout::known_fields() {
  static constexpr Field kFields[] = {{"label", &Prediction::label},
                                      {"confidence", &Prediction::confidence},
                                      {"gap", &Prediction::gap},
                                      {"status", &Prediction::status}};
  return kFields;
}

PredictionLayout::PredictionLayout() {
  for (const Field& field : known_fields()) {
    text_ += fmt::format("{}{}", text_.empty() ? "" : ",", field.name);
    fields_.push_back(&field);
  }
}

PredictionLayout::PredictionLayout(std::string_view text) : text_(text) {
  for (const std::string& name : split(text, ',')) {
    const auto field = std::ranges::find(known_fields(), name, &Field::name);
    fields_.push_back(field == known_fields().end() ? nullptr : &*field);
  }
}

std::string PredictionLayout::encode(const Predictions& predictions) const {
  std::string bytes;
  for (const Prediction& prediction : predictions.each()) {
    for (const Field* field : fields_) {
      if (field == nullptr) {
        put_number(bytes, int32_t{0});
      } else {
        std::visit([&](auto member) { put_number(bytes, prediction.*member); }, field->member);
      }
    }
  }
  return bytes;
}

bool PredictionLayout::decode(std::string_view bytes, Predictions& predictions) const {
  if (bytes.size() != predictions.count * fields_.size() * sizeof(int32_t)) return false;
  for (Prediction& prediction : std::span(predictions.all).first(predictions.count)) {
    for (const Field* field : fields_) {
      if (field == nullptr) {
        bytes.remove_prefix(sizeof(int32_t));
      } else {
        std::visit(
            [&]<typename T>(T Prediction::* member) { prediction.*member = take_number<T>(bytes); },
            field->member);
      }
    }
  }
  return true;
}

}  // namespace nnfuzz
