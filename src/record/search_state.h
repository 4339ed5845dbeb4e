// What a search needs to resume: columns of numbers or recipes, each under a name. A column that is
// absent reads as defaults, so a search can gain one with no new format.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "transform/recipe.h"

namespace nnfuzz {

// The searches' names, under which runs store them.
inline constexpr const char* kCorpusSearch = "corpus";
inline constexpr const char* kMarginSearch = "margin";
inline constexpr const char* kSeveritySearch = "severity";
inline constexpr const char* kRandomSearch = "random";
inline constexpr const char* kGeneratorSearch = "generator";
inline constexpr const char* kFrontierSearch = "frontier";
inline constexpr const char* kHeadroomSearch = "headroom";

// The values of --schedule. The frontier is a search of its own, and the others are the corpus's.
inline constexpr const char* kDeepHunterSchedule = "deephunter";
inline constexpr const char* kUniformSchedule = "uniform";
inline constexpr const char* kTensorFuzzSchedule = "tensorfuzz";
inline constexpr const char* kDeepTestSchedule = "deeptest";
inline constexpr const char* kSchedules[] = {kDeepHunterSchedule, kFrontierSearch, kUniformSchedule,
                                             kTensorFuzzSchedule, kDeepTestSchedule};

class SearchState {
 public:
  // Empty for bytes that are no state.
  static std::optional<SearchState> decode(std::string_view bytes);
  std::string encode() const;

  // One member of every row.
  template <typename Rows, typename Member>
  void put(const std::string& name, const Rows& rows, Member member) {
    std::string& bytes = columns_[name];
    for (const auto& row : rows) append(bytes, std::invoke(member, row));
  }
  // False if the column is there, but does not fit the rows.
  template <typename Rows, typename Member>
  bool get(const std::string& name, Rows& rows, Member member) const {
    const auto column = columns_.find(name);
    if (column == columns_.end()) return true;
    std::string_view bytes = column->second;
    for (auto& row : rows) {
      if (!take(bytes, std::invoke(member, row))) return false;
    }
    return bytes.empty();
  }

  // Of a column of four-byte numbers; zero if it is absent.
  size_t rows(const std::string& name) const {
    return columns_.contains(name) ? columns_.at(name).size() / sizeof(uint32_t) : 0;
  }

 private:
  template <typename T>
  static void append(std::string& bytes, T number) {
    put_number(bytes, number);
  }
  template <typename T>
  static bool take(std::string_view& bytes, T& number) {
    const bool whole = bytes.size() >= sizeof(T);
    number = take_number<T>(bytes);
    return whole;
  }
  static void append(std::string& bytes, const Recipe& recipe);
  static bool take(std::string_view& bytes, Recipe& recipe);

  std::map<std::string, std::string> columns_;
};

}  // namespace nnfuzz
