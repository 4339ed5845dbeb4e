#include "advice/race.h"

#include <numeric>

#include "data/order.h"
#include "stats/distributions.h"

namespace nnfuzz {
namespace {

constexpr size_t kFirstImages = 3;
// In standard errors: what a rival may yet make up, and the lead that is worth more than the
// budget.
constexpr double kHope = 2.5;
constexpr double kClearLead = 1.5;

// Of one set-up's scores over another's, image by image.
struct Gains {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double gain) {
    count += 1;
    sum += gain;
    squares += gain * gain;
  }
  double mean() const { return sum / count; }
  double scatter() const { return std::max(squares - sum * mean(), 0.0); }
  // A few images may agree by chance, so it starts from two that differ by a typical amount.
  double cautious_deviation() const { return std::sqrt((scatter() + 2 * 0.1 * 0.1) / (count + 1)); }
  double effect() const { return mean() / cautious_deviation(); }
  // Student's one-sided test.
  bool exceed_zero(double risk) const {
    return count > 2 && mean() > student_quantile(risk, static_cast<uint64_t>(count) - 1) *
                                     std::sqrt(scatter() / (count - 1) / count);
  }
};

Gains gains_between(std::span<const double> after, std::span<const double> before) {
  Gains gains;
  for (size_t i = 0; i < after.size(); ++i) gains.add(after[i] - before[i]);
  return gains;
}

// The mean gain in score below which two set-ups are as good as each other.
double least_gain(const AdviceRequest& request) {
  return request.labelled ? 0.01 : request.model.task().parts.label ? 0.05 : 0.25;
}

// Without labels it takes a plain difference. Larger inputs alone make a classifier surer, and
// worse ones scatter its answers, so it must be both surer and more varied.
bool bears_itself_better(const AdviceSample& sample, const Bearing& other, const Bearing& now) {
  if (other.non_finite > 0 || other.one_answer) return false;
  // More is only better where it finds next to nothing now.
  if (!sample.request().model.task().parts.label)
    return 4 * now.sure < sample.size() && other.sure >= 3 * now.sure + sample.size() / 2;
  return now.one_answer || now.non_finite > 0 ||
         (other.entropy > now.entropy + 0.1 && other.confidence > now.confidence + 0.05);
}

// Far larger values make a detector or segmenter sure of many false things. Without labels, that is
// no reason to doubt a feed that the user or the model's file has chosen.
bool may_saturate(const Model& other, const Model& now) {
  const auto span = [](const Preprocess& feed) {
    return std::fabs(feed.apply(255, 0) - feed.apply(0, 0));
  };
  const bool chosen =
      now.preprocess_from() == "--preprocess" || !now.described_preprocess().empty();
  return chosen && now.task().parts.located() &&
         span(other.preprocess()) > 10 * span(now.preprocess());
}

// Runs rivals against one set-up.
class Track {
 public:
  struct Runner {
    Rival rival;
    size_t done = 0;  // images
    Gains gains;
  };

  Track(const AdviceSample& sample, SetUp now) : now_(now) {
    // Equally telling images come in no order, since rows are often sorted by class.
    for (const uint32_t place : stratified_order(std::vector<int32_t>(sample.size()), 0))
      order_.push_back(place);
    std::vector<double> telling;
    telling.reserve(sample.size());
    for (size_t place = 0; place < sample.size(); ++place)
      telling.push_back(now.score(place).telling);
    std::ranges::stable_sort(order_, std::greater{}, [&](size_t place) { return telling[place]; });
  }

  size_t spent() const { return spent_; }
  bool has_finished(const Runner& runner) const { return runner.done == order_.size(); }

  void advance(Runner& runner) {
    const SetUp& own = runner.rival.set_up;
    const size_t first = runner.rival.remote ? 1 : kFirstImages;
    const size_t step = std::max(
        {runner.done == 0 ? first : 2, runner.done / 4, own.feeding->model().good_batch()});
    runner.done = std::min(runner.done + step, order_.size());
    const auto places = std::span(order_).first(runner.done);
    spent_ += own.feeding->run(places);
    runner.gains = {};
    for (const size_t place : places)
      runner.gains.add(own.score(place).value - now_.score(place).value);
  }

  // Whether its mean gain on the whole sample may yet reach `least`, and so many standard errors.
  bool may_reach(const Runner& runner, double least, double errors) const {
    const auto all = static_cast<double>(order_.size());
    const double deviation = runner.gains.cautious_deviation();
    return runner.gains.mean() + kHope * deviation * std::sqrt(1 / runner.gains.count - 1 / all) >=
           std::max(least, errors * deviation / std::sqrt(all));
  }

 private:
  SetUp now_;
  std::vector<size_t> order_;
  size_t spent_ = 0;
};

// Within the budget, a rival that has had few images gets the benefit of the doubt.
double priority(const Track::Runner& runner, bool within_budget) {
  const double root = std::sqrt(runner.gains.count);
  return runner.rival.usual ? INFINITY
         : within_budget    ? runner.gains.effect() + 1 / root
                            : runner.gains.effect() * root;
}

std::optional<SetUp> first_winner(const AdviceSample& sample, SetUp now,
                                  const std::vector<Rival>& rivals, size_t budget) {
  Track track(sample, now);
  std::vector<Track::Runner> runners;
  for (const Rival& rival : rivals) track.advance(runners.emplace_back(rival));
  const auto is_out = [&](const Track::Runner& runner) {
    const double least = runner.rival.usual ? 0 : least_gain(sample.request());
    return !track.has_finished(runner) &&
           !track.may_reach(runner, least, student_quantile(runner.rival.risk, sample.size()));
  };
  std::erase_if(runners, is_out);
  while (!runners.empty() && track.spent() < budget + 4 * sample.size()) {
    const bool within = track.spent() < budget;
    const auto next = std::ranges::max_element(
        runners, {}, [&](const Track::Runner& runner) { return priority(runner, within); });
    if (track.has_finished(*next)) {
      if (surely_beats(sample, next->rival, now)) return next->rival.set_up;
      runners.erase(next);
    } else if (within || priority(*next, false) >= kClearLead) {
      track.advance(*next);
      if (is_out(*next)) runners.erase(next);
    } else {
      break;
    }
  }
  return std::nullopt;
}

// The first to win need not be the best. Of those that are about as good, the commonest is taken.
SetUp best_winner(const AdviceSample& sample, SetUp now, SetUp first,
                  const std::vector<Rival>& rivals) {
  const double tie = least_gain(sample.request());
  Track track(sample, first);
  std::vector<std::pair<SetUp, double>> winners;
  for (const Rival& rival : rivals) {
    Track::Runner runner{rival};
    do {
      track.advance(runner);
    } while (!track.has_finished(runner) && track.may_reach(runner, -tie, -INFINITY));
    if (!track.has_finished(runner) || !surely_beats(sample, rival, now)) continue;
    const std::vector<double> scores = rival.set_up.feeding->calibrated_scores(rival.set_up.offset);
    winners.emplace_back(rival.set_up, std::reduce(scores.begin(), scores.end()) / scores.size());
  }
  double best = -INFINITY;
  for (const auto& [set_up, mean] : winners) best = std::max(best, mean);
  for (const auto& [set_up, mean] : winners) {
    if (mean >= best - tie) return set_up;
  }
  return first;
}

}  // namespace

bool surely_beats(const AdviceSample& sample, const Rival& rival, SetUp now) {
  const SetUp other = rival.set_up;
  const AdviceRequest& request = sample.request();
  Gains gains;
  for (size_t place = 0; place < sample.size(); ++place)
    gains.add(other.score(place).value - now.score(place).value);
  const double least = least_gain(request) / (rival.usual ? 2 : 1);
  if (gains.mean() < least || !gains.exceed_zero(rival.risk)) return false;
  if (!request.labelled) {
    return (rival.usual || !may_saturate(other.feeding->model(), request.model)) &&
           bears_itself_better(sample, other.feeding->bearing(), now.feeding->bearing());
  }
  // Those of boxes and masks would also rise with a feed that makes the model report more of
  // everything. The usual feed is not suspected of that, and on few images chance moves a metric by
  // two points.
  if (!request.model.task().parts.label)
    return other.figure() > now.figure() + (rival.usual ? -0.02 : least / 2);
  const Gains calibrated = gains_between(other.feeding->calibrated_scores(other.offset),
                                         now.feeding->calibrated_scores(now.offset));
  return calibrated.mean() >= least && calibrated.exceed_zero(0.25);
}

std::optional<SetUp> race(const AdviceSample& sample, SetUp now, const std::vector<Rival>& rivals,
                          size_t budget) {
  const std::optional<SetUp> first = first_winner(sample, now, rivals, budget);
  return first ? std::optional(best_winner(sample, now, *first, rivals)) : std::nullopt;
}

}  // namespace nnfuzz
