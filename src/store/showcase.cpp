#include "store/showcase.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace nnfuzz {
namespace {

constexpr size_t kMostShown = 300;

std::vector<Finding> candidates(const RunStore& store) {
  constexpr size_t kMostPixels = size_t{128} << 20;
  const RunSettings& settings = store.settings();
  if (settings.kind->seeded) return store.findings(1);
  // A bucket's best flatter the generator, so sample from all while they fit in memory.
  if (store.finding_count() * settings.shape.size() <= kMostPixels) return store.findings(0);
  return store.findings(1 + kMostShown / settings.classes);
}

}  // namespace

std::string_view shown_kind(const Finding& finding) {
  if (finding.kind != FindingKind::kDisagreement || finding.object != kWholeImage)
    return kind_name(finding.kind);
  const auto flips = [&](auto& other) {
    return is_confident_flip(finding.predictions.main(), other);
  };
  return std::ranges::any_of(finding.predictions.others(), flips) ? "confident_flip" : "near_tie";
}

// In the order of their hashes; but the kinds, a generator's classes and what a referee doubts take
// turns, so that a rare one is not crowded out.
std::vector<Finding> showcase(const RunStore& store) {
  std::vector<Finding> findings = candidates(store);
  std::ranges::sort(findings, {}, &Finding::hash);
  std::map<std::pair<std::string_view, int32_t>, size_t> taken;
  std::set<std::tuple<size_t, std::string_view, int32_t, size_t>> order;
  for (size_t i = 0; i < findings.size(); ++i) {
    const std::string_view kind = shown_kind(findings[i]);
    const int32_t label = findings[i].seed == kNoSeed               ? findings[i].expected
                          : findings[i].referee == Referee::kDoubts ? 1
                                                                    : 0;
    order.emplace(taken[{kind, label}]++, kind, label, i);
    if (order.size() > kMostShown) order.erase(std::prev(order.end()));
  }
  std::vector<Finding> chosen;
  chosen.reserve(order.size());
  for (const auto& entry : order) chosen.push_back(std::move(findings[std::get<3>(entry)]));
  return chosen;
}

}  // namespace nnfuzz
