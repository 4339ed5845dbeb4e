// For tests and benchmarks: made-up pairs of models whose true figures are known, to see how often
// intervals hold the truth and how often a check passes a model that it should not.
#pragma once

#include "base/random.h"
#include "transform/conditions.h"
#include "verdict/judge.h"

namespace nnfuzz::simulation {

enum class Harm {
  kScattered,    // the new model loses things here and there, and gains a few
  kWholeImages,  // it loses everything in a few images
  kRareClasses,  // it loses things of the rarer half of the classes
  kHeavy,        // it loses half of all things
};

struct World {
  std::string task;
  int classes = 0;  // class k is 1 / (k + 1) times as frequent as the first
  Harm harm = Harm::kScattered;
};

// One image with its clean input, and with any others.
struct Case {
  Seed seed;
  std::vector<Observation> inputs;
};

class CaseMaker {
 public:
  CaseMaker(World world, uint64_t key) : world_(std::move(world)), random_(key) {}

  // Under one condition, which makes its things a little harder.
  Case next() {
    draw_things();
    Case made{{.used = true}, {{.transform = find_condition("fog"), .strength = 1}}};
    made.seed.truth.annotation.label = things_.empty() ? 0 : things_[0].label;
    answer(made.seed, 0);
    answer(made.inputs[0], 0.4F);
    return made;
  }

 private:
  struct Thing {
    int32_t label;
    bool real;    // otherwise it only looks like one
    float logit;  // the baseline's
    float drift;  // what the new model adds
    uint32_t pixels;
  };

  int32_t draw_label() {
    return static_cast<int32_t>(std::pow(world_.classes + 1, random_.unit())) - 1;
  }

  void draw_things() {
    const bool single = world_.task == "classify";
    const int most = world_.task == "detect" ? 8 : 1;
    const bool ruined = world_.harm == Harm::kWholeImages && random_.chance(0.02);
    const float ease = 0.7F * random_.normal();
    things_.clear();
    for (int kinds = single ? 1 : random_.between(0, 5); kinds > 0; --kinds) {
      const int32_t label = draw_label();
      if (std::ranges::count(things_, label, &Thing::label) > 0) continue;
      const bool real = single || random_.chance(0.65);
      const bool rare = 2 * label >= world_.classes;
      const double harmed =
          std::array{0.03, 0.0, rare ? 0.15 : 0, 0.5}[static_cast<int>(world_.harm)];
      do {
        const float wobble = world_.harm == Harm::kScattered ? 0.3F * random_.normal() : 0;
        things_.push_back(
            {label, real,
             ease + 0.4F * static_cast<float>(label % 3) + (real ? 0.8F : -1.5F) + random_.normal(),
             real && (ruined || random_.chance(harmed)) ? -20 : wobble,
             static_cast<uint32_t>(300 * std::exp(0.8F * random_.normal())) + 1});
      } while (std::ranges::count(things_, label, &Thing::label) < most && most > 1 &&
               random_.chance(0.5));
    }
  }

  MatchStats matches(float shift, bool is_new) const {
    MatchStats stats;
    uint32_t missed = 0;
    uint32_t spilt = 0;
    for (const Thing& thing : things_) {
      const float score = logistic(thing.logit - shift + (is_new ? thing.drift : 0));
      const uint32_t real = thing.real ? 1 : 0;
      const uint32_t reported = score >= 0.5F ? 1 : 0;
      if (world_.task == "segment") {
        const auto given = static_cast<uint32_t>(score * static_cast<float>(thing.pixels));
        stats.counts.push_back({thing.label + 1, 0, real * thing.pixels, real * given, given});
        (thing.real ? missed : spilt) += thing.real ? thing.pixels - given : given;
      } else if (world_.task == "detect") {
        const auto levels = static_cast<int>(real * (1 + thing.pixels % 10));
        if (thing.real) stats.counts.push_back({thing.label, 0, 1, reported});
        if (score > 0.01F)
          stats.hits.push_back({thing.label, score, static_cast<uint16_t>((1 << levels) - 1)});
      } else if (real + reported > 0) {
        stats.counts.push_back({thing.label, 0, real, real * reported, reported});
      }
    }
    if (world_.task == "segment") stats.counts.push_back({0, 0, 3000 + spilt, 3000, 3000 + missed});
    return stats;
  }

  void answer(auto& row, float shift) const {
    row.matches = {matches(shift, true), matches(shift, false)};
    row.predictions.count = 2;
    for (size_t model = 0; model < 2 && world_.task == "classify"; ++model)
      row.predictions.all[model].label = things_[0].label + 1 - row.matches[model].counts[0].found;
  }

  World world_;
  Random random_;
  std::vector<Thing> things_;
};

// All the images that there are, and samples of them.
class Population {
 public:
  struct Shares {
    double value = 0;   // of the samples whose 95% interval holds the new model's true figure
    double change = 0;  // the same, of the change on clean images
    double passes = 0;  // of the checks whose tolerance is the true loss, early stops included
  };

  Population(RunSettings settings, std::vector<Case> cases)
      : settings_(std::move(settings)), cases_(std::move(cases)) {
    Metrics all(settings_);
    for (uint32_t row = 0; row < cases_.size(); ++row) add(all, row, cases_[row]);
    value_ = all.main().value(0, kCleanImages).all.value();
    change_ = all.main().change(kCleanImages).all.value();
    loss_ = -std::min(change_, all.main().change(kAllConditions).all.value());
  }

  static Population of(const World& world, size_t images) {
    CaseMaker maker(world, world.classes);
    std::vector<Case> cases(images);
    for (Case& one : cases) one = maker.next();
    return {{.kind = &kCheckRun,
             .model = {.spec = {.task = world.task, .score_threshold = 0.5}},
             .sweep = {{"fog"}, {100}}},
            std::move(cases)};
  }

  double value() const { return value_; }
  double change() const { return change_; }

  Shares sample(uint32_t images, int trials) {
    Shares shares;
    Random random(images);
    for (int trial = 0; trial < trials; ++trial) {
      Metrics metrics(settings_);
      bool passed = false;
      for (uint32_t row = 0, look = 250; row < images; ++row) {
        if (row == look) {
          passed = passed || passes(outcome(metrics, true));
          look *= 2;
        }
        add(metrics, row, cases_[random.below(cases_.size())]);
      }
      const auto holds = [](const MetricValue& figure, double truth) {
        const Estimate interval = figure.all.estimate();
        return interval.low <= truth && truth <= interval.high;
      };
      shares.value += holds(metrics.main().value(0, kCleanImages), value_) ? 1.0 / trials : 0;
      shares.change += holds(metrics.main().change(kCleanImages), change_) ? 1.0 / trials : 0;
      shares.passes += passed || passes(outcome(metrics, false)) ? 1.0 / trials : 0;
    }
    return shares;
  }

 private:
  static void add(Metrics& metrics, uint32_t row, Case& one) {
    one.seed.checksum = one.seed.row = row;
    metrics.update(one.seed);
    for (const Observation& input : one.inputs) metrics.update(one.seed, input);
  }

  Outcome outcome(const Metrics& metrics, bool early) const {
    const Job job{{.gates = {.max_lost = 1, .tolerance = loss_}}, {.stop = Stop::kDone}};
    Evidence evidence = metrics.completed({settings_, {job}});
    evidence.early = early;
    return judge(metrics, evidence).outcome;
  }

  RunSettings settings_;
  std::vector<Case> cases_;
  double value_ = 0;
  double change_ = 0;
  double loss_ = 0;
};

}  // namespace nnfuzz::simulation
