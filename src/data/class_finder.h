// Matches the names that data uses for classes with those of a class list.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace nnfuzz {

// The text without its case or Unicode composition. A file name that is not UTF-8 stays as it is.
std::string folded(const std::string& text);
// The name without what varies between spellings: case, Unicode composition, the marks between
// words, a final full stop. "Great_White-Shark" becomes "great white shark".
std::string plain_name(std::string_view name);

class ClassFinder {
 public:
  explicit ClassFinder(const std::vector<std::string>& names);

  // The classes that match `text` most closely: to the letter, else as plain names, else in part.
  // "n01440764 tench, Tinca tinca" also goes by its code, by the rest, and by each synonym.
  std::set<int32_t> find(const std::string& text) const;

 private:
  std::map<std::string, std::set<int32_t>> exact_, whole_, parts_;
};

}  // namespace nnfuzz
