#include "data/name_match.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <utility>

#include "data/class_finder.h"

namespace nnfuzz {
namespace {

constexpr size_t kNamesShown = 8;

std::set<int32_t> find_or_synonym(const ClassFinder& finder, const std::string& name) {
  static const std::map<std::string, std::string> kVocToCoco = {
      {"aeroplane", "airplane"}, {"motorbike", "motorcycle"},     {"sofa", "couch"},
      {"tvmonitor", "tv"},       {"diningtable", "dining table"}, {"pottedplant", "potted plant"}};
  std::set<int32_t> found = finder.find(name);
  for (const auto& [voc, coco] : kVocToCoco) {
    if (found.empty() && (name == voc || name == coco))
      found = finder.find(name == voc ? coco : voc);
  }
  return found;
}

// "Traffic lights" and "trafficlight" have one stem.
std::string name_stem(const std::string& name) {
  if (is_background(name)) return "background";
  std::string stem = plain_name(name);
  std::erase(stem, ' ');
  if (stem.size() > 3 && stem.ends_with('s')) stem.pop_back();
  return stem;
}

// Letters added, dropped, changed, or swapped with the next.
size_t slips_between(const std::string& a, const std::string& b) {
  std::vector<std::vector<size_t>> slips(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& least = slips[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      least = std::min({slips[i - 1][j] + 1, slips[i][j - 1] + 1,
                        slips[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        least = std::min(least, slips[i - 2][j - 2] + 1);
    }
  }
  return slips[a.size()][b.size()];
}

// "type 1" is no slip for "type 2", nor "cat" for "car".
bool is_spelt_alike(const std::string& a, const std::string& b) {
  constexpr size_t kLongest = 64;
  const auto digits = [](std::string text) {
    std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
    return text;
  };
  const size_t length = std::max(a.size(), b.size());
  return length <= kLongest && digits(a) == digits(b) &&
         slips_between(a, b) <= std::min<size_t>(length / 4, 2);
}

// The names and the classes that are still without a partner.
class Leftovers {
 public:
  Leftovers(const std::vector<std::string>& names, const std::vector<std::string>& model,
            NameMatch& match)
      : names_(names), model_(model), match_(match) {
    for (int32_t label = 0; std::cmp_less(label, model.size()); ++label)
      free_[label] = name_stem(model[label]);
    for (const int32_t label : match.classes) free_.erase(label);
    for (size_t i = 0; i < names.size(); ++i) {
      if (match.classes[i] == kOtherClass) open_[i] = name_stem(names[i]);
    }
  }

  size_t count() const { return open_.size(); }

  // Pairs each name and class that are alike, where neither is like another.
  template <typename Alike>
  void pair_up(const Alike& alike) {
    constexpr size_t kMostPairs = 100'000;
    if (open_.size() * free_.size() > kMostPairs) return;
    std::multimap<size_t, int32_t> pairs;
    std::multiset<int32_t> wanted;
    for (const auto& [i, name] : open_) {
      for (const auto& [label, own] : free_) {
        if (!alike(name, own)) continue;
        pairs.emplace(i, label);
        wanted.insert(label);
      }
    }
    for (const auto& [i, label] : pairs) {
      if (pairs.count(i) == 1 && wanted.count(label) == 1) take(i, label);
    }
  }

  void pair_by_place(int32_t shift) {
    for (size_t i = 0; i < names_.size(); ++i) {
      const int32_t label = static_cast<int32_t>(i) + shift;
      if (open_.contains(i) && free_.contains(label)) take(i, label);
    }
  }

 private:
  void take(size_t i, int32_t label) {
    match_.classes[i] = label;
    if (!is_background(names_[i])) match_.guesses.emplace_back(names_[i], model_[label]);
    open_.erase(i);
    free_.erase(label);
  }

  const std::vector<std::string>& names_;
  const std::vector<std::string>& model_;
  NameMatch& match_;
  std::map<size_t, std::string> open_;   // the stems of names, by their place
  std::map<int32_t, std::string> free_;  // and of classes
};

}  // namespace

bool is_background(const std::string& name) {
  const std::string plain = plain_name(name);
  return plain == "background" || plain == "bg";
}

NameMatch match_names(const std::vector<std::string>& names, bool ordered,
                      const DataOptions& options) {
  const std::vector<std::string>& own = options.class_names;
  const ClassFinder finder(options.all_class_names());
  // The model may have a background class before those of the list.
  const int32_t shift = own.size() == names.size() + 1 && is_background(own[0]) ? 1 : 0;
  NameMatch match;
  size_t in_place = 0;
  for (int32_t place = shift; const std::string& name : names) {
    std::set<int32_t> found = find_or_synonym(finder, name);
    if (ordered && found.contains(place)) found = {place};
    match.classes.push_back(found.size() == 1 ? *found.begin() : kOtherClass);
    in_place += match.classes.back() == place++ ? 1 : 0;
  }
  Leftovers left(names, own, match);
  left.pair_up(std::equal_to{});
  if (names.size() + shift == own.size() && 2 * left.count() <= names.size()) {
    left.pair_up(is_spelt_alike);
    const bool one_left = left.count() == 1 && names.size() > 2;
    if (ordered && (2 * in_place > names.size() || one_left)) left.pair_by_place(shift);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (match.classes[i] != kOtherClass && !is_background(names[i])) return match;
  }
  return {};
}

void NameMatch::warn_of_guesses(const std::string& data, Console& console) const {
  if (guesses.empty()) return;
  std::vector<std::string> pairs;
  for (const auto& [name, own] : guesses | std::views::take(kNamesShown))
    pairs.push_back(fmt::format("{:?} for {:?}", name, own));
  console.warn(fmt::format(
      "{}: has class names that the model lacks, so nnfuzz takes {}{}; if that is wrong, correct "
      "the names",
      data, fmt::join(pairs, ", "), guesses.size() > kNamesShown ? ", and so on" : ""));
}

void tell_of_other_classes(const std::set<std::string>& others, const std::string& data,
                           Console& console) {
  if (others.empty()) return;
  console.note(fmt::format("{}: passed over {} that the model does not have, such as {:?}", data,
                           counted(others.size(), "class"),
                           fmt::join(others | std::views::take(kNamesShown), ", ")));
}

void name_class(std::vector<std::string>& names, int32_t label, const std::string& name,
                int classes) {
  if (label < 0 || label >= classes) return;
  while (std::cmp_less_equal(names.size(), label)) names.push_back(std::to_string(names.size()));
  names[label] = name;
}

}  // namespace nnfuzz
