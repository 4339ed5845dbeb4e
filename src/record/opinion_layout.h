// How a run stores opinions: four bytes for each of a list of named fields, which it stores once,
// as a table does its header. A field that the list lacks keeps its default.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "record/finding.h"

namespace nnfuzz {

class OpinionLayout {
 public:
  // All the fields of this release.
  OpinionLayout();
  // From text(). Fields of a later release are passed over.
  explicit OpinionLayout(std::string_view text);

  const std::string& text() const { return text_; }
  // Any scene follows them, after size() bytes.
  std::string encode(const Opinions& opinions) const;
  size_t size(const Opinions& opinions) const {
    return opinions.count * fields_.size() * sizeof(int32_t);
  }
  // False unless the bytes hold `opinions.count` of them.
  bool decode(std::string_view bytes, Opinions& opinions) const;

 private:
  struct Field;
  static std::span<const Field> known_fields();

  std::string text_;
  std::vector<const Field*> fields_;  // null for an unknown one
};

}  // namespace nnfuzz
