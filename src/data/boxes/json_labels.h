// A JSON file of labels, which is read in one pass and never held whole.
#pragma once

#include <set>

#include "data/boxes/json_set.h"

namespace nnfuzz {

class JsonLabels {
 public:
  // Reads the file. Throws InputError only for one that is no text or is too large.
  explicit JsonLabels(DataRequest request);

  // These two go by the file's words. One that is cut short counts, so that its error is shown.
  bool looks_like_coco() const;
  bool looks_like_other_set() const;

  // COCO's, Label Studio's, Create ML's or labelme's. Empty for JSON of another kind, unless boxes
  // are wanted. Throws InputError.
  std::optional<BoxSet> take_set() &&;

 private:
  void find_words(std::string_view block);
  void take(std::string_view list, size_t place, const PlainJson& entry);
  std::optional<BoxSet> known_set();

  DataRequest request_;
  std::set<std::string_view> words_;  // of those that tell the formats apart
  std::string tail_;                  // of the last block, where a word may start
  std::optional<PlainJson> rest_;     // less its long lists; empty if it is not valid
  std::unique_ptr<EntryReader> coco_;
  std::unique_ptr<EntryReader> studio_;
  std::unique_ptr<EntryReader> create_ml_;
};

}  // namespace nnfuzz
