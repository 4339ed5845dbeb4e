#include "record/opinion_layout.h"

#include <variant>

#include "base/bytes.h"
#include "base/text.h"

namespace nnfuzz {

struct OpinionLayout::Field {
  std::string_view name;
  std::variant<int32_t Opinion::*, float Opinion::*> member;
};

std::span<const OpinionLayout::Field> OpinionLayout::known_fields() {
  static constexpr Field kFields[] = {
      {"label", &Opinion::label}, {"confidence", &Opinion::confidence}, {"gap", &Opinion::gap}};
  return kFields;
}

OpinionLayout::OpinionLayout() {
  for (const Field& field : known_fields()) {
    text_ += fmt::format("{}{}", text_.empty() ? "" : ",", field.name);
    fields_.push_back(&field);
  }
}

OpinionLayout::OpinionLayout(std::string_view text) : text_(text) {
  for (const std::string& name : split(text, ',')) {
    const auto field = std::ranges::find(known_fields(), name, &Field::name);
    fields_.push_back(field == known_fields().end() ? nullptr : &*field);
  }
}

std::string OpinionLayout::encode(const Opinions& opinions) const {
  std::string bytes;
  for (const Opinion& opinion : opinions.each()) {
    for (const Field* field : fields_) {
      if (field == nullptr) {
        put_number(bytes, int32_t{0});
      } else {
        std::visit([&](auto member) { put_number(bytes, opinion.*member); }, field->member);
      }
    }
  }
  if (!opinions.scene) return bytes;
  return bytes + encode_scene(*opinions.scene);
}

bool OpinionLayout::decode(std::string_view bytes, Opinions& opinions) const {
  if (bytes.size() != size(opinions)) return false;
  for (Opinion& opinion : std::span(opinions.all).first(opinions.count)) {
    for (const Field* field : fields_) {
      if (field == nullptr) {
        bytes.remove_prefix(sizeof(int32_t));
      } else {
        std::visit(
            [&]<typename T>(T Opinion::* member) { opinion.*member = take_number<T>(bytes); },
            field->member);
      }
    }
  }
  return true;
}

}  // namespace nnfuzz
