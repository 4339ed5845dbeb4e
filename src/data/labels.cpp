#include "data/labels.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/class_finder.h"
#include "data/name_match.h"

namespace nnfuzz {
namespace {

bool is_number(std::string_view text) { return label_number(text).has_value(); }

class Mapper {
 public:
  Mapper(const StoredLabels& stored, const DataOptions& options, const std::string& name,
         Console& console)
      : stored_(stored), options_(options), name_(name), console_(console) {}

  // The data's name, and the line of a table where the text is first met.
  std::string where(const std::string& text) const {
    const size_t i = std::ranges::find(stored_.texts, text) - stored_.texts.begin();
    return i < stored_.lines.size() && stored_.lines[i] > 0
               ? fmt::format("{}, line {}", name_, stored_.lines[i])
               : name_;
  }

  // For classes that are named by numbers, as 0, 1, 10, 2 are: the class of each name. Empty unless
  // every one of `numbers` is such a name.
  std::map<int32_t, int32_t> numbers_as_names(const std::vector<int32_t>& numbers) const {
    std::map<int32_t, int32_t> classes;
    for (int32_t label = 0; std::cmp_less(label, options_.class_names.size()); ++label) {
      if (const auto number = label_number(options_.class_names[label]))
        classes.emplace(*number, label);
    }
    const bool all = std::ranges::all_of(numbers, [&](int32_t n) { return classes.contains(n); });
    return all && options_.label_offset == 0 ? classes : std::map<int32_t, int32_t>{};
  }

  // An array's numbers are class numbers, unless they cannot be and are all names.
  std::vector<int32_t> from_array(std::vector<int32_t> numbers) const {
    const auto outside = [&](int32_t n) {
      return n < 0 || std::cmp_greater_equal(n, options_.class_names.size());
    };
    const auto classes = numbers_as_names(numbers);
    if (classes.empty() || std::ranges::none_of(numbers, outside))
      return all_numbered(std::move(numbers));
    for (int32_t& number : numbers) number = classes.at(number);
    return numbers;
  }

  // The class of each text, where the model's own names are spelt otherwise; else empty.
  std::vector<int32_t> by_likeness(const std::vector<std::string>& texts) const {
    if (!options_.names_are_hints || unknown_among(texts).empty()) return {};
    // The order in which a model is trained: that of a table's columns, or else sorted.
    std::vector<std::string> order = stored_.class_names;
    if (!std::ranges::is_permutation(order, texts)) {
      order = texts;
      std::ranges::sort(order);
    }
    const NameMatch match = match_names(order, true, options_);
    if (match.classes.empty() || std::ranges::count(match.classes, kOtherClass) > 0) return {};
    match.warn_of_guesses(name_, console_);
    std::map<std::string_view, int32_t> classes;
    for (size_t i = 0; i < order.size(); ++i) classes[order[i]] = match.classes[i];
    std::vector<int32_t> map;
    map.reserve(texts.size());
    for (const std::string& text : texts) map.push_back(classes.at(text));
    show(texts, map, "by name");
    return map;
  }

  // A model's own names are no use to data that goes by others, as ImageNet's folders go by codes.
  bool can_use_names(const std::vector<std::string>& texts) const {
    if (options_.class_names.empty() || !options_.names_are_hints)
      return !options_.class_names.empty();
    const std::vector<std::string> unknown = unknown_among(texts);
    if (unknown.empty() || unknown.size() < texts.size()) return true;
    console_.warn(fmt::format(
        "{}: none of its {}, such as {:?}, is among the model's own names (\"{}\", ...), so "
        "sorted order is used; if that is wrong, give --classes",
        name_, counted(texts.size(), "class"), unknown[0], options_.class_names[0]));
    return false;
  }

  int32_t numbered(int32_t number) const {
    const int64_t label = int64_t{number} + options_.label_offset;
    const int classes = options_.classes > 0 ? options_.classes : kMaxClasses;
    if (label >= 0 && label < classes) return static_cast<int32_t>(label);
    const std::string shown = label == number
                                  ? std::to_string(label)
                                  : fmt::format("{} ({} after --label-offset)", number, label);
    const std::string place = where(std::to_string(number));
    if (label < 0) {
      throw InputError("{}: has the negative label {}; number the classes from 0", place, shown);
    }
    if (options_.classes == 0) {
      throw InputError("{}: has the label {}, over the limit of {} classes; number them from 0",
                       place, shown, with_commas(kMaxClasses));
    }
    throw InputError("{}: has the label {}, but the model's classes are 0 to {}; {}", place, shown,
                     classes - 1,
                     label == classes ? "if the labels count from 1, pass --label-offset -1"
                                      : "check that the data is meant for this model");
  }

  // The largest is checked first, since it tells labels that count from 1 from another dataset's.
  std::vector<int32_t> all_numbered(std::vector<int32_t> numbers) const {
    if (!numbers.empty()) numbered(std::ranges::max(numbers));
    for (int32_t& number : numbers) number = numbered(number);
    return numbers;
  }

  std::vector<int32_t> by_number(const std::vector<std::string>& texts, bool& as_names) const {
    std::vector<int32_t> map;
    map.reserve(texts.size());
    for (const std::string& text : texts) map.push_back(*label_number(text));
    const auto classes = numbers_as_names(map);
    as_names = !classes.empty() && !stored_.numbers_are_indices;
    if (!as_names) return all_numbered(std::move(map));
    for (int32_t& number : map) number = classes.at(number);
    show(texts, map, "by name");
    return map;
  }

  std::vector<int32_t> by_name(const std::vector<std::string>& texts) const {
    const ClassFinder finder(options_.all_class_names());
    std::vector<int32_t> map;
    for (const std::string& text : texts) {
      const std::set<int32_t> found = finder.find(text);
      if (found.size() > 1) {
        throw InputError("{}: \"{}\" could be any of the classes {}; use the class number instead",
                         where(text), text, fmt::join(found, ", "));
      }
      if (found.empty() && !label_number(text)) {
        throw InputError(
            "{}: \"{}\" is not among the {} (\"{}\", ...); rename it, or check --classes",
            where(text), text, counted(options_.class_names.size(), "class name"),
            options_.class_names[0]);
      }
      map.push_back(found.empty() ? numbered(*label_number(text)) : *found.begin());
    }
    show(texts, map, "by name");
    return map;
  }

  std::vector<int32_t> by_order(const std::vector<std::string>& texts) const {
    const int count = static_cast<int>(texts.size());
    refuse_stray_name(texts);
    if (count != options_.classes) refuse_near_twins(texts);
    if (options_.classes > 0 && count > options_.classes) {
      throw InputError("{}: has {}, but the model has {}; check that the data is meant for it",
                       name_, counted(count, "class"), options_.classes);
    }
    std::vector<int32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int32_t i) -> const std::string& { return texts[i]; });
    std::vector<int32_t> map(count);
    for (int32_t place = 0; place < count; ++place) {
      const std::string& text = texts[order[place]];
      if (label_number(text).value_or(place) != place) {
        throw InputError(
            "{}: mixes class numbers such as {} with names such as \"{}\"; use one kind, or list "
            "the names with --classes",
            name_, text, *std::ranges::find_if_not(texts, is_number));
      }
      map[order[place]] = numbered(place);
    }
    show(texts, map, "in sorted order");
    if (count + options_.label_offset < options_.classes) {
      console_.warn(
          fmt::format("{}: has {} of the model's {} classes, so sorted order may be wrong; list "
                      "the model's classes with --classes",
                      name_, count, options_.classes));
    }
    return map;
  }

 private:
  std::vector<std::string> unknown_among(std::vector<std::string> texts) const {
    const ClassFinder finder(options_.all_class_names());
    std::erase_if(texts, [&](const std::string& text) { return !finder.find(text).empty(); });
    return texts;
  }

  void refuse_stray_name(const std::vector<std::string>& texts) const {
    const size_t numbers = std::ranges::count_if(texts, is_number);
    if (stored_.lines.empty() || stored_.lines[0] == 0 || 2 * numbers <= texts.size() ||
        std::cmp_equal(texts.size(), options_.classes))
      return;
    const std::string& stray = *std::ranges::find_if_not(texts, is_number);
    throw InputError(
        "{}: has the label {:?} among class numbers; correct it, or list the names with --classes",
        where(stray), stray);
  }

  // One stray spelling would become a class of its own, and shift all those after it.
  void refuse_near_twins(const std::vector<std::string>& texts) const {
    std::map<std::string, std::string_view> seen;
    for (const std::string& text : texts) {
      const auto [twin, added] = seen.try_emplace(plain_name(text), text);
      if (added) continue;
      throw InputError(
          "{}: {:?} and {:?} may be one class or two; spell them alike, or list the classes with "
          "--classes",
          where(text), twin->second, text);
    }
  }

  void show(const std::vector<std::string>& texts, const std::vector<int32_t>& map,
            std::string_view how) const {
    constexpr size_t kShown = 12;
    std::set<std::pair<int32_t, std::string_view>> sorted;
    for (size_t i = 0; i < texts.size(); ++i) sorted.emplace(map[i], texts[i]);
    std::vector<std::string> pairs;
    for (const auto& [label, text] : sorted) {
      if (pairs.size() < kShown) pairs.push_back(fmt::format("{}={}", text, label));
    }
    if (texts.size() > kShown) pairs.push_back(fmt::format("and {} more", texts.size() - kShown));
    console_.note(fmt::format("{}: classes {}: {}", name_, how, fmt::join(pairs, ", ")));
  }

  const StoredLabels& stored_;
  const DataOptions& options_;
  const std::string& name_;
  Console& console_;
};

// Names indexed by label, with a label's number for a name where there is none.
std::vector<std::string> names_by_label(const std::vector<std::string>& names,
                                        const std::vector<int32_t>& labels) {
  std::vector<std::string> result;
  for (size_t i = 0; i < names.size(); ++i) {
    while (std::cmp_less_equal(result.size(), labels[i]))
      result.push_back(std::to_string(result.size()));
    result[labels[i]] = names[i];
  }
  return result;
}

}  // namespace

int32_t StoredLabels::intern(const std::string& text, size_t line) {
  const auto [entry, added] = places_.try_emplace(text, static_cast<int32_t>(texts.size()));
  if (added) {
    texts.push_back(text);
    lines.push_back(line);
  }
  return entry->second;
}

std::optional<int32_t> label_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  std::string digits = lower_case(text);
  std::ranges::replace(digits, ',', '.');
  // "1,000" and "1.000" may be a thousand, and "1e3" a code; programs write "1e+03".
  const bool grouped = digits.size() > 4 && digits[digits.size() - 4] == '.';
  if (grouped || digits.find('e') != digits.find("e+")) return std::nullopt;
  const double number = to_number<double>(digits).value_or(NAN);
  const bool whole = number == std::floor(number) && std::abs(number) <= INT32_MAX;
  return whole ? std::optional(static_cast<int32_t>(number)) : std::nullopt;
}

MappedLabels map_labels(StoredLabels stored, const DataOptions& options, const std::string& name,
                        Console& console) {
  const Mapper mapper(stored, options, name, console);
  MappedLabels labels{std::move(stored.values), {options.all_class_names()}};
  std::vector<std::string>& names = labels.classes.names;
  if (stored.texts.empty()) {
    labels.values = mapper.from_array(std::move(labels.values));
    if (names.empty() && options.label_offset == 0) names = std::move(stored.class_names);
    return labels;
  }
  std::vector<int32_t> map;
  if (std::ranges::all_of(stored.texts, is_number)) {
    map = mapper.by_number(stored.texts, labels.classes.by_name);
  } else if (map = mapper.by_likeness(stored.texts); !map.empty()) {
    labels.classes.by_name = true;
  } else if (mapper.can_use_names(stored.texts)) {
    map = mapper.by_name(stored.texts);
    labels.classes.by_name = true;
  } else {
    map = mapper.by_order(stored.texts);
    if (names.empty()) names = names_by_label(stored.texts, map);
  }
  for (int32_t& value : labels.values) value = map[value];
  return labels;
}

}  // namespace nnfuzz
