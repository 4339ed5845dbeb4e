#include "report/differential.h"

#include <map>
#include <nlohmann/json.hpp>

#include "campaign/oracle.h"
#include "report/rates.h"

namespace nnfuzz {
namespace {

class Comparison {
 public:
  void add(int64_t seed, int32_t label, int32_t main, int32_t other) {
    disagreement_.add(seed, main != other);
    fixes_.add(seed, main != label && other == label);
    regressions_.add(seed, main == label && other != label);
  }

  Json summarize(bool labelled, Json json = Json::object()) const {
    json.update(to_json("disagreement", disagreement_.estimate()));
    json["images"] = disagreement_.trials();
    json["disagreements"] = disagreement_.events();
    if (labelled) json["accuracy_change"] = to_json("value", net_change(fixes_, regressions_));
    return json;
  }

 private:
  Rate disagreement_;
  Rate fixes_;
  Rate regressions_;
};

struct Breakdown {
  Comparison all;
  std::map<int32_t, Comparison> by_class;

  void add(int64_t seed, int32_t label, int32_t main, int32_t other) {
    all.add(seed, label, main, other);
    by_class[label].add(seed, label, main, other);
  }

  Json summarize(const RunSettings& settings) const {
    Json json = all.summarize(settings.labelled);
    json["by_class"] = Json::array();
    for (const auto& [label, comparison] : by_class) {
      json["by_class"].push_back(comparison.summarize(
          settings.labelled, {{"class", label}, {"name", settings.class_name(label)}}));
    }
    return json;
  }
};

}  // namespace

void Disagreements::add(const Finding& finding) {
  const Opinion& main = finding.opinions.main();
  const Opinion& other = finding.opinions.others()[other_];
  if (finding.kind != FindingKind::kDisagreement || main.label == other.label) return;
  ++findings_;
  seeds_.insert(finding.seed);
  if (is_confident_flip(main, other)) {
    ++confident_;
    confident_seeds_.insert(finding.seed);
  }
  regressions_ += main.label == finding.expected ? 1 : 0;
  fixes_ += other.label == finding.expected ? 1 : 0;
}

Json Disagreements::summarize(const RunSettings& settings, const std::vector<Seed>& seeds,
                              const std::vector<Observation>& sample) const {
  Breakdown clean;
  auto labels = labels_by_row(seeds);
  for (const Seed& seed : seeds) {
    clean.add(seed.row, seed.label, seed.opinions.main().label,
              seed.opinions.others()[other_].label);
  }
  Breakdown unguided;
  std::map<int, Comparison> by_transform;
  for (const Observation& seen : sample) {
    const int32_t main = seen.opinions.main().label;
    const int32_t other = seen.opinions.others()[other_].label;
    if (seen.transform == Observation::kWholeRecipe) {
      unguided.add(seen.seed, labels[seen.seed], main, other);
    } else {
      by_transform[seen.transform % kTransforms].add(seen.seed, labels[seen.seed], main, other);
    }
  }

  Json json{{"model", settings.against[other_].file.given},
            {"clean", clean.summarize(settings)},
            {"unguided", unguided.summarize(settings)},
            {"findings", findings_},
            {"seeds", seeds_.size()},
            {"near_ties", findings_ - confident_},
            {"confident_flips", confident_},
            {"confident_seeds", confident_seeds_.size()}};
  Json& transforms = json["unguided"]["by_transform"] = Json::array();
  for (const auto& [transform, comparison] : by_transform) {
    transforms.push_back(comparison.summarize(
        settings.labelled, {{"transform", info(static_cast<StepKind>(transform)).name}}));
  }
  if (settings.labelled) {
    json["regressions"] = regressions_;
    json["fixes"] = fixes_;
    json["both_wrong"] = findings_ - regressions_ - fixes_;
  }
  return json;
}

}  // namespace nnfuzz
