// The usual faults of feeding, and a race among them; see searches.h.
#include "explain/searches.h"

namespace nnfuzz {
namespace {

std::vector<Scaling> other_scalings(const Scaling& own, bool grey) {
  const Scaling raw = Scaling::of("raw");
  std::vector<Scaling> all{own,
                           Scaling::of("unit"),
                           raw,
                           Scaling::of("signed"),
                           Scaling::of("mean=0.5"),
                           Scaling::of("raw:mean=128"),
                           own.after(raw),            // not divided by 255
                           own.after(raw.inverse()),  // divided twice
                           own.after(own),
                           {own.mean},
                           {{}, own.deviation}};
  if (grey) {
    all.push_back(Scaling::of("mean=0.1307:std=0.3081"));
    return all;
  }
  // After two presets, CIFAR-10's statistics in their two versions, and CLIP's.
  for (const char* spec : {"imagenet", "caffe", "mean=0.4914,0.4822,0.4465:std=0.247,0.2435,0.2616",
                           "mean=0.4914,0.4822,0.4465:std=0.2023,0.1994,0.201",
                           "mean=0.4815,0.4578,0.4082:std=0.2686,0.2613,0.2758"})
    all.push_back(Scaling::of(spec));
  return all;
}

// Each differs from the present feed in one part.
class Neighbours {
 public:
  explicit Neighbours(const Planting& planted)
      : study_(&planted.study()),
        now_(planted.feed()),
        own_(Feed::of(study_->reference().preprocess())) {
    const ImageInput& input = study_->reference().input();
    const Shape shape = input.shape;
    const Feed stated = Feed::of(study_->copy().preprocess());
    if (shape == study_->copy().shape()) add([&](Feed& feed) { feed = stated; });
    // A uint8 input gets pixels, whatever the scaling.
    if (input.type != ElementType::kUint8 || input.scale.scale > 0) add_scalings();
    if (shape.channels == 3) {
      add([](Feed& feed) { feed.bgr = !feed.bgr; });
      add([](Feed& feed) { feed.bgr = !feed.bgr, feed.scaling = feed.scaling.reversed(); });
      add([](Feed& feed) { feed.scrambled = !feed.scrambled; });
    }
    add([](Feed& feed) { feed.inverted = !feed.inverted; });
    for (int orientation = 1; orientation <= (shape.height == shape.width ? 8 : 4); ++orientation)
      add([=](Feed& feed) { feed.orientation = orientation; });
    for (const double zoom : now_.zoom == 1 ? std::vector{0.875, 0.75} : near(now_.zoom))
      add([=](Feed& feed) { feed.zoom = zoom; });
    const auto is_resized = [&](const Photo& photo) {
      return photo.shape.height != shape.height || photo.shape.width != shape.width;
    };
    if (std::ranges::any_of(study_->photos(), is_resized)) add_framings();
  }

  std::vector<Feed> all;

 private:
  static std::vector<double> near(double share) {
    std::vector<double> shares{1};
    for (const double step : {-0.075, -0.05, -0.025, 0.025, 0.05, 0.075}) {
      if (share + step < 0.99 && share + step > 0.3)
        shares.push_back(std::round((share + step) * 1000) / 1000);
    }
    return shares;
  }

  void add(const std::function<void(Feed&)>& change) {
    Feed feed = now_;
    change(feed);
    if (feed != now_ && std::ranges::count(all, feed) == 0) all.push_back(feed);
  }

  void add_scalings() {
    const Model& copy = study_->copy();
    const bool may_clip = (copy.cost().low_precision || !copy.has_graph()) && !own_.scrambled &&
                          own_.orientation == 1 && own_.zoom == 1;
    for (const Scaling& scaling :
         other_scalings(own_.scaling, study_->reference().shape().channels == 1)) {
      // Two roundings of one data set's statistics are no fault.
      if (scaling.is_near(own_.scaling, 0.002) && !scaling.is_near(own_.scaling, 0)) continue;
      add([&](Feed& feed) { feed.scaling = scaling, feed.clipped = false; });
      if (const double gain = std::fabs(own_.scaling.deviation[0] / scaling.deviation[0]);
          may_clip && (gain > 1.5 || gain < 0.05))
        add([&](Feed& feed) { feed.scaling = scaling, feed.clipped = true; });
    }
    // OpenCV's images are BGR from 0 to 255, and neither fault alone need lead nearer.
    if (now_ != own_ || study_->reference().shape().channels == 1) return;
    for (const Scaling& scaling :
         {Scaling::of("unit"), Scaling::of("raw"), own_.scaling.after(Scaling::of("raw"))})
      add([&](Feed& feed) { feed.scaling = scaling, feed.bgr = !feed.bgr; });
  }

  void add_framings() {
    const auto frame = [&](Framing::Kind kind, double share) {
      add([=](Feed& feed) { feed.framing.kind = kind, feed.framing.share = share, feed.zoom = 1; });
    };
    frame(own_.framing.kind, own_.framing.share);
    for (const auto kind :
         {Framing::kStretch, Framing::kCrop, Framing::kLetterbox, Framing::kCornerLetterbox})
      frame(kind, 0);
    frame(Framing::kStretch, 0.875);
    frame(Framing::kCrop, 1);
    if (now_.framing.kind == Framing::kCrop) {
      for (const double share : near(now_.framing.share > 0 ? now_.framing.share : 0.875))
        frame(Framing::kCrop, share);
    }
    for (size_t filter = 0; filter < kFilterWords.size(); ++filter)
      add([=](Feed& feed) { feed.framing.filter = static_cast<Framing::Filter>(filter); });
  }

  const Study* study_;
  Feed now_;
  Feed own_;
};

using Distance = double (Study::*)(const Answer&, const Answer&) const;

// All the neighbours run on a few photos, and the best on more. Empty unless the winner beats the
// present feed.
std::optional<Feed> race_feeds(const Planting& now, Distance distance = &Study::distance) {
  struct Stage {
    size_t feeds;
    size_t photos;
  };
  const Study& study = now.study();
  const std::vector<Feed> feeds = Neighbours(now).all;
  // A few scores, or a few boxes, say less of a feed than thousands of numbers do.
  const bool says_much = study.is_dense() && study.coordinates(now.ours(0)).size() >= 100;
  std::vector<std::pair<double, const Feed*>> runners;
  runners.reserve(feeds.size());
  for (const Feed& feed : feeds) runners.emplace_back(0, &feed);
  const std::vector<size_t> order = now.telling_photos();
  double present = 0;
  size_t done = 0;
  for (const Stage stage : {Stage{SIZE_MAX, says_much ? 2U : 3U}, {8, 6}, {4, 12}}) {
    runners.resize(std::min(runners.size(), stage.feeds));
    const size_t photos = std::min(stage.photos, study.half()) - done;
    std::vector<double> distances(runners.size() * photos);
    study.pool().run(distances.size(), [&](int /*worker*/, size_t task) {
      const size_t photo = order[done + task % photos];
      distances[task] =
          (study.*distance)(now.try_feed(*runners[task / photos].second, photo), now.theirs(photo));
    });
    for (size_t task = 0; task < distances.size(); ++task)
      runners[task / photos].first += distances[task];
    for (const size_t end = done + photos; done < end; ++done)
      present += (study.*distance)(now.ours(order[done]), now.theirs(order[done]));
    std::ranges::stable_sort(runners, {}, [](const auto& runner) { return runner.first; });
    std::erase_if(runners, [&](const auto& runner) {
      return runner.first > (done < 6 ? 1.5 : 1 - now.least_gain() / 3) * present;
    });
    if (runners.empty()) return std::nullopt;
    const double best = runners[0].first;
    std::erase_if(runners, [&](const auto& runner) { return runner.first > 10 * best; });
  }
  if (runners[0].first > (1 - 0.75 * now.least_gain()) * present) return std::nullopt;
  // Many feeds leave a model equally blind, and the commonest of them is then the best guess.
  const double limit = runners[0].first * (now.is_copy_blind() ? 1.1 : 1);
  std::erase_if(runners, [&](const auto& runner) { return runner.first > limit; });
  return *std::ranges::min(runners, {}, [](const auto& runner) { return runner.second; }).second;
}

}  // namespace

Planting find_feed(const Planting& now) {
  constexpr int kMostChanges = 4;
  // A step need not be confirmed by itself, since it may only lead toward the right feed.
  Planting confirmed = now;
  Planting reached = now;
  for (int change = 0; change < kMostChanges && reached.unexplained() > kNothingLeft; ++change) {
    const std::optional<Feed> feed = race_feeds(reached);
    if (!feed) break;
    const Planting next = reached.with_feed(*feed);
    if (next.distance() > (1 - now.least_gain()) * reached.distance()) break;
    reached = next;
    if (reached.is_confirmed_over(confirmed)) confirmed = reached;
    // One answer is too little to tell a second fault by.
    if (confirmed.feed() != now.feed() && confirmed.is_copy_blind()) return confirmed;
  }
  if (confirmed.unexplained() <= kNothingLeft || !now.study().is_dense()) return confirmed;
  Planting fitted = fit_scaling(reached);
  // Another filter or crop may have stood in for part of an unusual scaling.
  Feed scaled = now.feed();
  scaled.scaling = fitted.feed().scaling;
  if (fitted.feed() != reached.feed() && scaled != fitted.feed()) {
    const Planting simpler = fit_scaling(now.with_feed(scaled));
    if (simpler.distance() < 1.2 * fitted.distance()) fitted = simpler;
  }
  return fitted.feed() != reached.feed() && fitted.is_confirmed_over(confirmed) ? fitted
                                                                                : confirmed;
}

std::optional<Feed> feed_in_any_order(const Planting& now) {
  return race_feeds(now, &Study::distance_in_any_order);
}

}  // namespace nnfuzz
