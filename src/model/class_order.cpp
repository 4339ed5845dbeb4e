#include "model/class_order.h"

#include <numeric>
#include <ranges>

#include "base/error.h"
#include "data/class_finder.h"

namespace nnfuzz {
namespace {

constexpr int32_t kUnmatched = -1;

// Some ImageNet models have a background class before the thousand.
int background_shift(int own, int count) {
  return std::abs(count - own) == 1 && std::max(own, count) == 1001 ? count - own : 0;
}

[[noreturn]] void refuse_count(const Model& model, int count) {
  throw InputError(
      "{}: has {} classes, not {}; give a model of the same task, or name each model's classes",
      model.name(), model.classes(), count);
}

// For each of `names`, the classes in `known` that it may stand for. Either list may have the
// synonyms that the other lacks.
std::vector<std::set<int32_t>> candidates(const std::vector<std::string>& names,
                                          const std::vector<std::string>& known) {
  const ClassFinder among_known(known);
  const ClassFinder among_names(names);
  std::vector<std::set<int32_t>> all;
  all.reserve(names.size());
  for (const std::string& name : names) all.push_back(among_known.find(name));
  for (int32_t label = 0; std::cmp_less(label, known.size()); ++label) {
    for (const int32_t own : among_names.find(known[label])) all[own].insert(label);
  }
  return all;
}

}  // namespace

RunClasses::RunClasses(std::vector<std::string> names, int count)
    : names_(std::move(names)), first_count_(count) {}

std::vector<int32_t> RunClasses::by_name(const std::vector<std::string>& names, int shift) {
  std::vector<std::string> known = names_;
  known.resize(first_count_);
  known.insert(known.end(), added_.begin(), added_.end());
  const std::vector<std::set<int32_t>> possible = candidates(names, known);
  std::vector<int32_t> map(names.size(), kUnmatched);
  std::vector<bool> taken(known.size());
  // Two classes may have one name, so those that keep their place go first.
  for (const bool in_place : {true, false}) {
    for (int32_t own = 0; std::cmp_less(own, names.size()); ++own) {
      for (const int32_t label : possible[own]) {
        if (map[own] != kUnmatched || taken[label] || (in_place && label != own + shift)) continue;
        map[own] = label;
        taken[label] = true;
      }
    }
  }
  const bool alike = names.size() + shift == names_.size();
  for (int32_t own = 0; std::cmp_less(own, names.size()); ++own) {
    if (map[own] != kUnmatched) continue;
    if (alike && own + shift >= 0 && !taken[own + shift]) pairs_.push_back({own + shift, count()});
    map[own] = count();
    added_.push_back(names[own]);
  }
  return map;
}

std::vector<int32_t> RunClasses::add(const Model& model) {
  const std::vector<std::string>& names = model.class_names().value;
  const int shift = background_shift(model.classes(), first_count_);
  const bool open =
      model.head().open_classes || (!model.task().parts.label && first_count_ == kOpenClasses);
  const bool fits = open || model.classes() + shift == first_count_;
  std::vector<int32_t> map(model.classes());
  std::iota(map.begin(), map.end(), open ? 0 : shift);
  if (!names.empty() && !names_.empty() && names != names_) {
    const std::vector<int32_t> named = by_name(names, shift);
    if (!fits && std::ranges::min(named) >= first_count_) refuse_count(model, first_count_);
    std::ranges::copy(named | std::views::take(map.size()), map.begin());
    return map;
  }
  if (!fits) refuse_count(model, first_count_);
  // A background class that the run lacks becomes one past its last.
  if (map[0] < 0) map[0] = first_count_;
  return map;
}

void RunClasses::unite(Pair pair, bool as_added, std::span<std::vector<int32_t>> maps) {
  for (std::vector<int32_t>& map : maps) {
    for (int32_t& label : map) {
      if (as_added) {
        label = label == pair.first ? pair.added : label;
      } else {
        label = label == pair.added ? pair.first : label - (label > pair.added ? 1 : 0);
      }
    }
  }
  if (!as_added) added_.erase(added_.begin() + (pair.added - first_count_));
}

Model in_run_classes(const Model& model, const std::vector<std::string>& names, int count) {
  RunClasses classes(names, count);
  std::vector<int32_t> map = classes.add(model);
  for (const RunClasses::Pair pair : std::views::reverse(classes.pairs()))
    classes.unite(pair, false, {&map, 1});
  return model.in_classes(std::move(map), count);
}

}  // namespace nnfuzz
