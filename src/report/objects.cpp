#include "report/objects.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include "base/console.h"
#include "report/summary.h"

namespace nnfuzz {

ObjectCounts count_objects(const RunStore& store, const std::vector<Seed>& seeds) {
  std::set<std::tuple<int64_t, int32_t, int32_t>> broken;
  ObjectCounts counts;
  store.each_finding([&](const Finding& finding) {
    if (!broken.emplace(finding.seed, finding.object, finding.expected).second ||
        finding.object != kPhantomObject)
      return;
    ++counts.all.phantoms;
    ++counts.by_class[finding.expected].phantoms;
  });
  for (const Seed& seed : seeds) {
    const std::vector<Target>& targets = seed.truth.targets;
    for (int32_t i = 0; seed.used && i < std::ssize(targets); ++i) {
      for (ObjectCounts::Count* count :
           {&counts.all, &counts.by_class[targets[i].label], &counts.by_size.at(targets[i].size)}) {
        ++count->counted;
        count->broken += broken.contains({seed.row, i, targets[i].label}) ? 1 : 0;
      }
    }
  }
  if (!task_of(store.settings().model.spec).parts.located()) counts.by_size = {};
  return counts;
}

Json objects_json(const ObjectCounts& counts, const RunSettings& settings) {
  Json json{{"counted", counts.all.counted},
            {"broken", counts.all.broken},
            {"phantoms", counts.all.phantoms},
            {"by_class", Json::array()},
            {"by_size", Json::array()}};
  for (const auto& [label, count] : counts.by_class)
    json["by_class"].push_back({{"class", label},
                                {"name", settings.class_name(label)},
                                {"counted", count.counted},
                                {"broken", count.broken},
                                {"phantoms", count.phantoms}});
  for (size_t size = 0; size < kSizes.size(); ++size) {
    const ObjectCounts::Count& count = counts.by_size[size];
    if (count.counted > 0)
      json["by_size"].push_back(
          {{"size", kSizes[size]}, {"counted", count.counted}, {"broken", count.broken}});
  }
  return json;
}

std::string objects_text(const ObjectCounts& counts, const RunSettings& settings) {
  constexpr size_t kClassesNamed = 4;
  const std::string noun = task_of(settings.model.spec).words.object;
  std::string text = text_row(
      noun + "s", fmt::format("{} of the {} that it is sure of broke{}",
                              with_commas(counts.all.broken), with_commas(counts.all.counted),
                              counts.all.phantoms > 0
                                  ? "; and " + counted(counts.all.phantoms, "phantom") + " appeared"
                                  : ""));
  const double broken = ratio(counts.all.broken, counts.all.counted);
  std::multimap<std::tuple<bool, double, double>, std::string> classes;
  for (const auto& [label, count] : counts.by_class) {
    if (count.broken > 0)
      classes.emplace(
          most_failing_first(count.broken, count.counted, broken),
          fmt::format("{}: {} of {}", settings.class_name(label), count.broken, count.counted));
  }
  if (!classes.empty())
    text += text_row("by class",
                     fmt::to_string(fmt::join(
                         classes | std::views::values | std::views::take(kClassesNamed), ", ")));
  std::vector<std::string> sizes;
  for (size_t size = 0; size < kSizes.size(); ++size) {
    if (const auto& count = counts.by_size[size]; count.counted > 0)
      sizes.push_back(fmt::format("{} {} of {}", kSizes[size], count.broken, count.counted));
  }
  return sizes.empty() ? text : text + text_row("by size", fmt::to_string(fmt::join(sizes, ", ")));
}

}  // namespace nnfuzz
