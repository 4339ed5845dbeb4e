#include "advice/reading_choice.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "task/readings.h"

namespace nnfuzz {
namespace {

// More images are read only if the first few leave the matter open.
constexpr size_t kFirstSample = 4;
constexpr size_t kLargestSample = 24;
constexpr double kFitsLabels = 0.15;
constexpr double kFollows = 0.35;
// Readings whose boxes follow the image within this of each other fit alike.
constexpr double kAlike = 0.12;
constexpr int kFewBoxes = 3;

struct Contender {
  Model model;  // only an outline
  std::string objection;
  LabelFit labels;
  MoveFit moves;

  const Head& head() const { return model.head(); }
  const Reading& reading() const { return head().reading; }
};

bool starts_with_a_background(const std::vector<std::string>& names) {
  return !names.empty() && (names[0] == "???" || is_named(names[0], {"background"}));
}

class Chooser {
 public:
  Chooser(const Model& model, const std::filesystem::path& data, const OptionsFor& options,
          WorkerPool& pool)
      : model_(&model), evidence_(model, data, options, pool) {
    all_.push_back({model});
    for (const auto& rival : model.head().rivals) all_.push_back({model.outlined_with(rival)});
    // A list of classes rules out the readings that have another number of them.
    std::vector<Contender> listed;
    for (const Contender& one : all_) {
      try {
        options(one.model);
        listed.push_back(one);
      } catch (const InputError&) {
        if (listed.empty() && &one == &all_.back()) options(model);
      }
    }
    all_ = std::move(listed);
    // The model's first class is then the second in the list.
    if (starts_with_a_background(options(all_[0].model).class_names)) {
      std::ranges::stable_partition(all_, [&](const Contender& one) {
        return one.reading().name == model.head().reading.name && one.head().sparse_classes;
      });
    }
  }

  ReadingChoice choose(const Deadline& deadline) {
    take(kFirstSample);  // it also reads the labels, which is done only once
    const Stopwatch first_look;
    last_ = images_ < kFirstSample;
    if (auto choice = weigh()) return *choice;
    // A second look may feed each image in more ways than the first did.
    const double each = 2 * first_look.seconds() / kFirstSample;
    const auto count =
        static_cast<size_t>(std::min<double>(deadline.left() / each, kLargestSample));
    if (count > kFirstSample) take(count);
    last_ = true;
    ReadingChoice choice = weigh().value_or(ReadingChoice());
    if (count < kLargestSample && images_ >= count) say_it_was_hurried(choice);
    return choice;
  }

 private:
  void take(size_t count) {
    evidence_.take(count);
    images_ = evidence_.images(all_[0].model).size();
  }

  void say_it_was_hurried(ReadingChoice& choice) const {
    const std::string cause = "--time allowed only " + images() + " to choose its reading by";
    choice.is_hurried = true;
    if (!choice.refusal.empty()) {
      choice.refusal += fmt::format(". {}; more time may settle it", cause);
    } else if (choice.warning.empty()) {
      choice.warning = fmt::format(
          "is read as {}, but {}; confirm it with `nnfuzz inspect --data`, and give it "
          "as --decode",
          choice.decode, cause);
    }
  }

  // Empty if it takes more images.
  std::optional<ReadingChoice> weigh() {
    if (evidence_.values(all_[0].head(), all_[0].model).empty()) return chosen(all_[0], "");
    std::vector<Contender*> live;
    for (Contender& one : all_) {
      const std::vector<ImageValues> values = evidence_.values(one.head(), all_[0].model);
      one = {one.model, values.empty() ? "it is not finite" : one.head().objection(values)};
      if (one.objection.empty()) live.push_back(&one);
    }
    if (!model_->task().parts.boxes) {
      if (live.size() != 1 && !last_) return std::nullopt;
      return live.empty() ? nothing_fits() : chosen(*live[0], "its values fit that on " + images());
    }
    if (evidence_.is_labelled()) {
      if (auto choice = by_labels(live)) return choice;
      if (!last_ && live.size() != 1) return std::nullopt;
    }
    if (auto choice = by_moves(live)) return choice;
    if (!last_) return std::nullopt;
    return live.empty() ? nothing_fits() : unproven(*live[0]);
  }

  std::optional<ReadingChoice> by_labels(std::vector<Contender*> tried) {
    // Labels that fit outweigh objections to every usual reading, as to an untrained model's boxes.
    const auto is_usual = [](const Contender* one) {
      return one->reading().standing >= Reading::kUsual;
    };
    if (std::ranges::none_of(tried, is_usual)) {
      for (Contender& one : all_) {
        if (is_usual(&one)) tried.push_back(&one);
      }
    }
    double best = 0;
    for (Contender* one : tried) {
      const Samples& samples = evidence_.images(one->model);
      const std::vector<Annotation> found = evidence_.annotations(one->head(), one->model);
      for (size_t i = 0; i < found.size(); ++i) one->labels.add(samples.annotation(i), found[i]);
      if (evidence_.labelled_for(one->model) == nullptr) one->labels.classed = 0;
      best = std::max(best, one->labels.score());
    }
    for (const Contender* one : tried) {
      const LabelFit& fit = one->labels;
      if (fit.score() < 0.9 * best) continue;
      const bool sure = fit.placed >= kFewBoxes && fit.score() > fit.placed / fit.objects;
      if (fit.placed <= kFitsLabels * fit.objects || (!sure && !last_)) break;
      return chosen(*one, "its boxes match the labels of " + images() + " best");
    }
    return std::nullopt;
  }

  std::optional<ReadingChoice> by_moves(const std::vector<Contender*>& live) {
    std::vector<const Contender*> fitting;
    for (Contender* one : live) {
      measure_moves(*one);
      if (one->moves.score() >= kFollows && one->moves.boxes >= (last_ ? 1 : kFewBoxes))
        fitting.push_back(one);
    }
    if (fitting.empty()) return std::nullopt;
    const Contender* best =
        std::ranges::max(fitting, {}, [](auto* one) { return one->moves.score(); });
    const auto agrees = [&](const Contender* one) { return gives_the_same_boxes(*one, *best); };
    const Contender* first =
        *std::ranges::find_if(fitting, [&](auto* one) { return one == best || agrees(one); });
    // The likeliest reading may have found too little so far.
    if (!last_ && first != live[0] && live[0]->moves.boxes < kFewBoxes) return std::nullopt;
    for (const Contender* one : fitting) {
      if (one == best || one->moves.score() < best->moves.score() - kAlike || agrees(one)) continue;
      return last_ ? std::optional(two_fit(*std::min(first, one), *std::max(first, one)))
                   : std::nullopt;
    }
    return chosen(*first, "its boxes follow " + images() + " when those are mirrored or shifted");
  }

  void measure_moves(Contender& one) {
    const float threshold = model_->spec().score_threshold;
    const std::vector<Annotation> before = evidence_.annotations(one.head(), one.model);
    const auto finds_any = [&](const Annotation& found) {
      return std::ranges::any_of(found.boxes, [&](auto& box) { return box.score >= threshold; });
    };
    if (model_->is_recorded() || std::ranges::none_of(before, finds_any)) return;
    for (const ImageMove move : kImageMoves) {
      const std::vector<Annotation> after = evidence_.annotations(one.head(), one.model, move);
      for (size_t i = 0; i < before.size(); ++i)
        one.moves.add(move, model_->shape(), threshold, before[i], after[i]);
    }
  }

  // Fed alike, most boxes of one are the other's. They may still differ in classes and scores.
  bool gives_the_same_boxes(const Contender& one, const Contender& other) {
    const float threshold = model_->spec().score_threshold;
    const std::array both{evidence_.annotations(one.head(), other.model),
                          evidence_.annotations(other.head(), other.model)};
    return std::ranges::any_of(std::array{0, 1}, [&](int side) {
      int shared = 0;
      int boxes = 0;
      for (size_t i = 0; i < both[0].size(); ++i) {
        const auto [same, all] = shared_boxes(both[side][i], both[1 - side][i], threshold);
        shared += same;
        boxes += all;
      }
      return 2 * shared > boxes;
    });
  }

  std::string images() const { return counted(images_, "image"); }

  ReadingChoice chosen(const Contender& one, std::string reason) const {
    const Reading& reading = one.reading();
    return {.decode = reading.decode,
            .reason = std::move(reason),
            .is_unexpected =
                reading.decode != model_->spec().decode || reading.standing == Reading::kPossible};
  }

  ReadingChoice two_fit(const Contender& one, const Contender& other) const {
    ReadingChoice choice = chosen(one, "");
    choice.refusal = fmt::format(
        "two readings of its outputs fit {}, and give different boxes; give labelled data, or "
        "choose --decode {} or --decode {}",
        images(), one.reading().decode, other.reading().decode);
    return choice;
  }

  // For each head, what spoke against its most promising reading.
  std::string what_was_tried() const {
    constexpr size_t kMostListed = 5;
    std::vector<const Contender*> order;
    order.reserve(all_.size());
    for (const Contender& one : all_) order.push_back(&one);
    std::ranges::stable_partition(order, [](auto* one) { return one->objection.empty(); });
    std::set<std::string> listed;
    std::string text;
    for (const Contender* one : order) {
      const Reading& reading = one->reading();
      const bool is_new =
          listed.insert(all_.size() > kMostListed ? reading.name : reading.decode).second;
      if (!is_new || listed.size() > kMostListed) continue;
      text += fmt::format("{} {} ({})", text.empty() ? "" : ",", reading.decode,
                          !one->objection.empty() ? one->objection
                          : one->moves.boxes == 0 ? "it finds nothing"
                                                  : "its boxes do not follow the image");
    }
    return text;
  }

  ReadingChoice nothing_fits() const {
    ReadingChoice choice = chosen(all_[0], "");
    const bool boxes = model_->task().parts.boxes;
    const std::string text = fmt::format(
        "no reading of its outputs fits {}; check --preprocess, and that the images show what "
        "it finds. {}. Of {}, these came nearest:{}",
        images(),
        boxes ? fmt::format("If its head is not one of these, {}", kOwnHead)
              : "If it is a segmenter, give --decode",
        counted(all_.size(), "reading"), what_was_tried());
    if (all_[0].reading().standing != Reading::kStated) {
      choice.refusal = text;
    } else {
      choice.warning = fmt::format("is read as {}, though {}; check --preprocess and --decode",
                                   choice.decode, all_[0].objection);
    }
    return choice;
  }

  // Nothing speaks against it, and the images do not speak for it.
  ReadingChoice unproven(const Contender& one) const {
    const Reading& reading = one.reading();
    const bool strays = one.moves.boxes >= kFewBoxes && one.moves.score() < kFollows / 3;
    if (reading.standing < (strays ? Reading::kUsual : Reading::kLikely)) return nothing_fits();
    ReadingChoice choice = chosen(
        one, fmt::format("that is usual for its outputs, though {} were not enough to confirm it",
                         images()));
    if (reading.standing != Reading::kStated && (strays || reading.standing == Reading::kLikely)) {
      choice.warning = fmt::format(
          "is read as {}, but {}; check --preprocess and --decode", reading.decode,
          strays ? "its boxes do not follow the images when those are mirrored or shifted"
                 : fmt::format("it finds too little in {} to confirm that", images()));
    }
    return choice;
  }

  const Model* model_;
  HeadEvidence evidence_;
  std::vector<Contender> all_;  // the likeliest first
  size_t images_ = 0;
  bool last_ = false;  // no more images will be read
};

}  // namespace

ReadingChoice choose_reading(const Model& model, const std::filesystem::path& data,
                             const OptionsFor& options, WorkerPool& pool,
                             const Deadline& deadline) {
  const Head& head = model.head();
  const bool settled = head.rivals.empty() &&
                       (!model.task().parts.boxes || head.reading.standing == Reading::kStated);
  if (settled) return {model.spec().decode};
  return Chooser(model, data, options, pool).choose(deadline);
}

}  // namespace nnfuzz
