#include "advice/set_up_search.h"

#include "advice/alternatives.h"
#include "advice/reordering.h"

namespace nnfuzz {
namespace {

// Of each rival's winning by chance. Most of them are plainly worse, so few get that chance.
constexpr double kFirstRisk = 0.01;
constexpr double kFurtherRisk = 0.02;
// A feed that differs from the model's usual one is likely to be a slip, so less evidence will do.
constexpr double kUsualRisk = 0.25;

// So many multiply-adds take no time that a user would notice.
size_t free_inferences(const Model& model) {
  return static_cast<size_t>(2e9 / (model.cost().multiply_adds + 1e4));
}

// As 0 to 255 is from 0 to 1.
bool are_far_apart(const Model& a, const Model& b) {
  const auto range = [](const Model& model) {
    return std::fabs(model.preprocess().apply(255, 0) - model.preprocess().apply(0, 0));
  };
  return range(a) > 20 * range(b) || range(b) > 20 * range(a);
}

// Mean IoU counts the background, which a segmenter that finds nothing still has right.
bool finds_only_background(const Feeding& feeding, int offset) {
  size_t regions = 0;
  size_t found = 0;
  for (const std::vector<Naming>& image : feeding.namings(offset)) {
    for (const auto& [label, answer] : image) {
      regions += label != 0 ? 1 : 0;
      found += label != 0 && label == answer ? 1 : 0;
    }
  }
  return 20 * found < regions;
}

// It can swap classes as another class order would. The model is then sure of its wrong answers, so
// a race does not start on those images.
std::optional<SetUp> with_other_channel_order(const AdviceSample& sample, SetUp now,
                                              const std::vector<Rival>& rivals) {
  for (const Rival& rival : rivals) {
    Feeding& feeding = *rival.set_up.feeding;
    if (feeding.model().preprocess().bgr == now.feeding->model().preprocess().bgr) continue;
    feeding.run_all();
    if (surely_beats(sample, rival, now)) return rival.set_up;
  }
  return std::nullopt;
}

}  // namespace

SetUpSearch::SetUpSearch(AdviceSample& sample) : sample_(&sample) {
  const AdviceRequest& request = sample.request();
  const Model& model = request.model;
  feedings_.emplace_back(sample).run_all();
  // A family's custom may be for colour.
  const bool grey = model.shape().channels == 1 && model.described_preprocess().empty();
  if (!usual_spec(model).empty() && !grey && !model.is_recorded())
    usual_ = model.with_preprocess(usual_spec(model));
  // That figure may be of masks or key points, which advice does not go by.
  lost_ = is_lost(start(), model.task().base.empty() ? request.figure : std::nullopt);
  poor_ = lost_ || (request.labelled && model.task().parts.label && start().figure() < 0.5);
}

bool SetUpSearch::is_lost(SetUp set_up, std::optional<double> figure) const {
  const Model& model = set_up.feeding->model();
  if (!sample_->request().labelled) {
    const Bearing seen = set_up.feeding->bearing();
    return model.task().parts.label ? seen.one_answer : seen.sure == 0;
  }
  return is_near_zero(figure ? *figure : set_up.figure(), model) ||
         (model.task().parts.mask && finds_only_background(*set_up.feeding, set_up.offset));
}

bool SetUpSearch::is_usual(SetUp set_up) const {
  return usual_ && set_up.feeding->is_like(*usual_);
}

Feeding& SetUpSearch::feeding_for(const Model& model) {
  const auto known =
      std::ranges::find_if(feedings_, [&](const Feeding& one) { return one.is_like(model); });
  return known != feedings_.end() ? *known : feedings_.emplace_back(*sample_, model);
}

std::vector<Rival> SetUpSearch::rivals(SetUp now, bool first, bool lost) {
  const Model& model = now.feeding->model();
  const double risk = first ? kFirstRisk : kFurtherRisk;
  std::vector<Rival> all;
  const auto add = [&](const Rival& rival) {
    if (rival.set_up != now && std::ranges::count(all, rival.set_up, &Rival::set_up) == 0)
      all.push_back(rival);
  };
  std::vector<Feeding*> feeds{now.feeding};
  if (usual_) {
    feeds.push_back(&feeding_for(*usual_));
    add({{feeds.back(), now.offset}, kUsualRisk, true});
  }
  const Reach reach{.framing = !sample_->frames_alike({Framing::kCrop}, {Framing::kStretch}),
                    .rare = poor_ || free_inferences(model) >= sample_->size(),
                    .alpha = poor_,
                    .fine = !first};
  for (const Model& other : alternatives(model, reach)) {
    feeds.push_back(&feeding_for(other));
    add({{feeds.back(), now.offset}, risk, false, are_far_apart(model, other)});
  }
  // Labels that are off by one hide what any feed is worth. Trying them takes no inference.
  for (Feeding* feed : lost && sample_->request().labelled ? feeds : std::vector<Feeding*>()) {
    for (const int offset : {0, 1, -1}) add({{feed, offset}, risk});
  }
  return all;
}

SetUp SetUpSearch::best() {
  constexpr int kMostChanges = 4;
  const AdviceRequest& request = sample_->request();
  const size_t images = sample_->size();
  SetUp now = start();
  for (int change = 0; change < kMostChanges; ++change) {
    const bool first = change == 0;
    if (!first && request.labelled && now.figure() > 0.97) break;
    // Most models are fed rightly, and their users should hardly notice the search.
    const size_t budget = !first || poor_ ? 2 * images
                          : is_usual(now) ? images / 4
                                          : 3 * images / 5;
    const std::vector<Rival> others =
        rivals(now, first, first ? lost_ : is_lost(now, std::nullopt));
    std::optional<SetUp> better =
        race(*sample_, now, others, budget + free_inferences(request.model));
    if (!better && first && request.labelled && find_reordering(*now.feeding))
      better = with_other_channel_order(*sample_, now, others);
    if (!better) break;
    now = *better;
  }
  // A gain that leaves it near zero has not found the cause.
  return now != start() && request.labelled && is_near_zero(now.figure(), request.model) ? start()
                                                                                         : now;
}

}  // namespace nnfuzz
