// Chooses the findings to show; see page_parts.h.
#include <algorithm>
#include <set>

#include "report/page_parts.h"
#include "store/showcase.h"

namespace nnfuzz {
namespace {

constexpr size_t kLeaders = 3;
constexpr size_t kEach = 12;

// The best few findings of one condition or class.
class Shortlist {
 public:
  // One that fails when clean too says nothing of its condition.
  void offer(int64_t id, const Finding& finding, bool fails_clean) {
    // Of equally mild ones, a confident mistake says more than a near-tie.
    const std::tuple key(fails_clean, finding.rank, -finding.predictions.main().gap, finding.hash);
    if (best_.size() == 2 * kEach && key > best_.rbegin()->first) return;
    best_.emplace(key, Example{finding, id});
    if (best_.size() > 2 * kEach) best_.erase(std::prev(best_.end()));
  }

  void move_one(std::vector<Example>& chosen) {
    const auto is_new = [&](auto member) {
      return [&, member](const auto& entry) {
        return std::ranges::none_of(chosen, [&](const Example& one) {
          return one.finding.*member == entry.second.finding.*member;
        });
      };
    };
    auto next = std::ranges::find_if(best_, is_new(&Finding::seed));
    if (next == best_.end()) next = std::ranges::find_if(best_, is_new(&Finding::hash));
    if (next != best_.end()) chosen.push_back(best_.extract(next).mapped());
  }

 private:
  std::map<std::tuple<bool, double, float, uint64_t>, Example> best_;
};

std::vector<Example> sweep_examples(const RunStore& store, const Summary& summary) {
  std::vector<const Transform*> conditions;
  std::vector<int32_t> classes;
  if (summary.sweep.verdict) {
    for (const auto& [condition, compared] : summary.sweep.verdict->main().by_condition)
      conditions.push_back(condition);
    for (const auto& [label, compared] : summary.sweep.verdict->main().by_class)
      classes.push_back(label);
    conditions.push_back(nullptr);
  } else {
    for (const ConditionRates& one : summary.sweep.models[0].conditions)
      conditions.push_back(one.condition);
    if (conditions.empty()) conditions.push_back(nullptr);
    for (const ClassRates& one : summary.sweep.models[0].classes) {
      if (one.clean.value > 0) classes.push_back(one.label);
    }
  }
  classes.resize(std::min(classes.size(), kLeaders));
  std::map<const Transform*, Shortlist> by_condition;
  std::map<int32_t, Shortlist> by_class;
  const auto& pairs = summary.sweep.verdict ? summary.sweep.verdict->main().worse_pairs
                                            : summary.sweep.models[0].stand_outs;
  std::vector<Shortlist> by_pair(std::min(pairs.size(), kLeaders));
  std::set<int64_t> fail_clean;  // an image's clean input comes before its others
  store.each_finding_briefly([&](int64_t id, const Finding& finding) {
    if (finding.recipe.count == 0) fail_clean.insert(finding.seed);
    by_condition[finding.recipe.count > 0 ? finding.recipe.slots[0].transform : nullptr].offer(
        id, finding, fail_clean.contains(finding.seed));
    if (std::ranges::count(classes, finding.expected) > 0)
      by_class[finding.expected].offer(id, finding, false);
    for (size_t i = 0; i < by_pair.size() && finding.recipe.count > 0; ++i) {
      if (finding.expected == pairs[i].label &&
          finding.recipe.slots[0].transform->id == pairs[i].slice.condition)
        by_pair[i].offer(id, finding, false);
    }
  });
  std::vector<Example> chosen;
  for (Shortlist& list : by_pair) list.move_one(chosen);
  for (size_t turn = 0; turn < kEach; ++turn) {
    for (size_t i = 0; i < std::max(conditions.size(), classes.size()); ++i) {
      if (i < conditions.size()) by_condition[conditions[i]].move_one(chosen);
      if (i < classes.size() && turn < kLeaders) by_class[classes[i]].move_one(chosen);
    }
  }
  return chosen;
}

}  // namespace

std::vector<Example> examples(const RunStore& store, const Summary& summary) {
  if (summary.settings.kind->swept) return sweep_examples(store, summary);
  std::vector<Example> all;
  for (Finding& finding : showcase(store)) all.push_back({std::move(finding)});
  return all;
}

}  // namespace nnfuzz
