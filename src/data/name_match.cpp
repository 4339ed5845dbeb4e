#include "data/name_match.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <utility>

#include "base/text.h"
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

// The same for "grey" and "gray", "colour" and "color", and "yellow" and "yelow".
std::string one_spelling(const std::string& stem) {
  std::string text = replace_all(stem, {{"grey", "gray"}, {"tyre", "tire"}, {"lour", "lor"}});
  text.erase(std::ranges::unique(text).begin(), text.end());
  return text;
}

// A letter more, less or changed makes another word of a short one, as with "boat" and "goat" or
// "horse" and "house", and at either end another class, as with "typical" and "atypical".
bool is_spelt_alike(const std::string& a, const std::string& b) {
  constexpr size_t kShortest = 4;
  constexpr size_t kLong = 7;
  const auto digits = [](std::string text) {
    std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
    return text;
  };
  const size_t length = std::min(a.size(), b.size());
  if (length < kShortest || a[0] != b[0] || digits(a) != digits(b)) return false;
  const size_t start = std::ranges::mismatch(a, b).in1 - a.begin();
  size_t end = 0;
  while (start + end < length && a[a.size() - 1 - end] == b[b.size() - 1 - end]) ++end;
  const std::string_view ours = std::string_view(a).substr(start, a.size() - start - end);
  const std::string_view theirs = std::string_view(b).substr(start, b.size() - start - end);
  if (ours.size() == 2 && std::ranges::equal(ours, theirs | std::views::reverse)) return true;
  const bool inner_slip = end > 0 && ours.size() <= 1 && theirs.size() <= 1;
  return (inner_slip && length >= kLong) || one_spelling(a) == one_spelling(b);
}

// Short lists agree in most places by chance, as [cat, dog, horse] and [cat, dog, bird] do.
bool is_same_list(const std::vector<int32_t>& classes, int32_t shift) {
  constexpr size_t kFewest = 10;
  size_t in_place = 0;
  for (int32_t place = shift; const int32_t label : classes) in_place += label == place++ ? 1 : 0;
  return classes.size() >= kFewest && 5 * in_place >= 4 * classes.size();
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
  for (int32_t place = shift; const std::string& name : names) {
    std::set<int32_t> found = find_or_synonym(finder, name);
    if (ordered && found.contains(place)) found = {place};
    match.classes.push_back(found.size() == 1 ? *found.begin() : kOtherClass);
    ++place;
  }
  Leftovers left(names, own, match);
  left.pair_up(std::equal_to{});
  if (names.size() + shift == own.size() && 2 * left.count() <= names.size()) {
    left.pair_up(is_spelt_alike);
    if (ordered && is_same_list(match.classes, shift)) left.pair_by_place(shift);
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
