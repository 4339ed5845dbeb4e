// What a search needs to resume: columns of numbers or recipes, each under a name. A column that is
// absent reads as defaults, so a search can gain one with no new format.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/bytes.h"
#include "transform/recipe.h"

namespace nnfuzz {

// The searches' names, under which runs store them.
inline constexpr const char* kCorpusSearch = "corpus";
inline constexpr const char* kMarginSearch = "margin";
inline constexpr const char* kGradientSearch = "gradient";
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

// It either stores the columns that it is given, or fills them, so a search lists them only once.
class SearchState {
 public:
  // One that stores.
  SearchState() = default;
  // One that fills, from the bytes of encode().
  explicit SearchState(std::string_view bytes);
  std::string encode() const;

  // One member of every row.
  template <typename Member = std::identity>
  void column(const std::string& name, auto&& rows, Member member = {}) {
    if (!fills_) {
      std::string& bytes = columns_[name];
      for (const auto& row : rows) append(bytes, std::invoke(member, row));
    } else if (columns_.contains(name)) {
      std::string_view bytes = columns_.at(name);
      for (auto& row : rows) expect(fits_ && take(bytes, std::invoke(member, row)));
      expect(bytes.empty());
    }
  }

  bool fills() const { return fills_; }
  // Whether the bytes were a state, each column fitted its rows, and all that was expected held.
  bool fits() const { return fits_; }
  void expect(bool holds) { fits_ = fits_ && holds; }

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
  bool fills_ = false;
  bool fits_ = true;
};

}  // namespace nnfuzz
