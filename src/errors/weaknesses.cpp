// Puts what costs the most into sentences; see analysis.h.
#include "errors/analysis.h"
#include "report/sweep_text.h"

namespace nnfuzz {
namespace {

constexpr size_t kMostWeaknesses = 4;
constexpr size_t kMostOfAKind = 2;
constexpr uint64_t kFewestToName = 3;  // mistakes of one kind
constexpr double kLeastShareOfMistakes = 0.05;
constexpr double kShareThatExplains = 0.15;
constexpr double kLeastGain = 0.01;

// Decimals only where whole numbers would hide the difference.
std::string against_the_rest(const std::string& rate, double own, double rest) {
  const int decimals = rest - own < 0.1 || rest > 0.99 ? 1 : 0;
  return fmt::format("its {} is {}, against {} on the rest", rate, percent(own, decimals),
                     percent(rest, decimals));
}

std::string points_text(const Estimate& gain) {
  return fmt::format("{:.1f} points (95% interval {:.1f} to {:.1f})", 100 * gain.value,
                     100 * gain.low, 100 * gain.high);
}

void add_non_finite(const Analysis& analysis, std::vector<Weakness>& all) {
  const std::vector<ReviewedImage>& images = analysis.census.images;
  const size_t count = std::ranges::count(images, false, &ReviewedImage::finite);
  if (count == 0) return;
  all.push_back({.kind = "non_finite",
                 .title = "its outputs are NaN or infinite for " + counted(count, "image"),
                 .text = "Every label in those images counts as a failure",
                 .fix = words_for(ErrorType::kNonFinite).fix,
                 .cost = ratio(count, images.size()),
                 .type = ErrorType::kNonFinite});
}

// A sentence, if the model falls back on one class in most of the slice's failures.
std::string usual_answer(const Analysis& analysis, const WeakSlice& slice) {
  std::map<int32_t, size_t> answers;
  for (const Pairing* one : slice.things) {
    if (one->error == ErrorType::kClass) ++answers[one->predicted];
  }
  const auto top = std::ranges::max_element(answers, {}, &std::pair<const int32_t, size_t>::second);
  const double share = answers.empty() ? 0 : ratio(top->second, slice.inside.failures());
  if (analysis.classes.classes.size() < 3 || share < 0.6 || top->second < kFewestOfAClass)
    return "";
  return fmt::format(". In {} of those failures it answers {}", percent(share, 0),
                     analysis.census.class_words(top->first));
}

void add_weak_slices(const Analysis& analysis, std::vector<Weakness>& all) {
  for (const WeakSlice& slice : analysis.slices) {
    if (slice.through_class) continue;
    const bool labelled = slice.over == Over::kLabelled;
    std::string text = fmt::format(
        "{}They make up {} of the {}{}s, and {} of the {}. Its {} on them is {}",
        slice.rule.empty() ? "" : fmt::format("Their {} is {}. ", slice.measure, slice.rule),
        percent(slice.share(), 0), labelled ? "" : "reported ", analysis.words().object,
        percent(ratio(slice.inside.failures(), slice.inside.failures() + slice.outside.failures()),
                0),
        labelled ? "failures" : "false ones", analysis.rate_name(slice.over),
        share_text(slice.rate));
    text += usual_answer(analysis, slice);
    if (!slice.also.empty()) text += ". They are largely also " + listed(slice.also);
    all.push_back({"slice",
                   fmt::format("on {}, {}", slice.name,
                               against_the_rest(analysis.rate_name(slice.over), slice.rate.value,
                                                slice.rest.value)),
                   text, slice.fix, slice.share() * (slice.rest.value - slice.rate.value), &slice});
  }
}

void add_weak_classes(const Analysis& analysis, std::vector<Weakness>& all) {
  const ClassStudy& study = analysis.classes;
  for (const ClassErrors& one : study.classes) {
    if (!one.is_surely_weak) continue;
    const std::string name = analysis.census.class_words(one.label);
    const double failures = static_cast<double>(one.things) * (1 - one.rate.value);
    const double rest = 1 - ratio(study.all.failures() - failures, study.all.things() - one.things);
    std::string text =
        fmt::format("Its {} on {} is {}", analysis.words().credit,
                    counted(one.things, analysis.words().object), share_text(one.rate));
    const auto usual = std::ranges::find_if(study.cells, [&](const ConfusionCell& cell) {
      return cell.label == one.label && cell.predicted != one.label;
    });
    if (usual != study.cells.end() && usual->predicted >= 0)
      text += fmt::format(". It is most often taken for {}",
                          analysis.census.class_words(usual->predicted));
    all.push_back(
        {.kind = "class",
         .title = fmt::format("on {}, {}", name,
                              against_the_rest(analysis.words().credit, one.rate.value, rest)),
         .text = text,
         .fix = fmt::format("Check the labels of {}, and collect more examples of it", name),
         .cost = ratio(one.things, study.all.things()) * (rest - one.rate.value),
         .label = one.label});
  }
}

// The share of the cell that is in images whose labels lack the predicted class altogether.
double share_without_class(const Census& census, const ConfusionCell& cell) {
  uint64_t count = 0;
  for (const ReviewedImage& image : census.images) {
    const std::vector<Pairing>& pairings = image.review.pairings;
    if (std::ranges::count(pairings, cell.predicted, &Pairing::label) > 0) continue;
    for (const Pairing& one : pairings)
      count += one.label == cell.label && one.predicted == cell.predicted ? one.count : 0;
  }
  return ratio(count, cell.count);
}

void add_confusion(const Analysis& analysis, std::vector<Weakness>& all) {
  const std::vector<ConfusionCell>& cells = analysis.classes.cells;
  const auto top = std::ranges::find_if(
      cells, [](const ConfusionCell& cell) { return cell.is_confusion() && cell.predicted >= 0; });
  if (top == cells.end() || top->count < kFewestToName) return;
  uint64_t labelled = 0;
  uint64_t wrong = 0;
  uint64_t reverse = 0;
  for (const ConfusionCell& cell : cells) {
    labelled += cell.label != kNoThing ? cell.count : 0;
    wrong += cell.label != cell.predicted ? cell.count : 0;
    reverse += cell.label == top->predicted && cell.predicted == top->label ? cell.count : 0;
  }
  if (ratio(top->count + reverse, wrong) < kLeastShareOfMistakes) return;
  const std::string label = analysis.census.class_words(top->label);
  const std::string predicted = analysis.census.class_words(top->predicted);
  Weakness weakness{
      .kind = "confusion",
      .title = fmt::format("its commonest confusion is to take {} for {}", label, predicted),
      .text = fmt::format("It does so in {}, and the reverse in {}",
                          counted(top->count, analysis.words().cell),
                          reverse > 0 ? with_commas(reverse) : "none"),
      .fix =
          "Check that the labels tell the two apart, and collect examples near the line "
          "between them",
      .cost = ratio(top->count + reverse, labelled),
      .label = top->label,
      .predicted = top->predicted};
  if (top->count + reverse < wrong)
    weakness.text += fmt::format(". Together they are {} of what it gets wrong",
                                 percent(ratio(top->count + reverse, wrong), 0));
  if (const double share = share_without_class(analysis.census, *top);
      share > 0.5 && !analysis.model->task().parts.label && !analysis.model->task().parts.values) {
    weakness.text +=
        fmt::format(". It sees {} even in images that have none, which hold {} of this confusion",
                    predicted, percent(share, 0));
    weakness.fix = fmt::format("Train on more images like these that have no {}", predicted);
  }
  all.push_back(std::move(weakness));
}

void add_error_types(const Analysis& analysis, std::vector<Weakness>& all) {
  const std::string& metric = analysis.census.repaired.title;
  for (const auto& [type, errors, gain] : analysis.census.types) {
    if (gain.value < kLeastGain || errors < kFewestToName) continue;
    const ErrorTypeWords words = words_for(type, analysis.words().figure);
    all.push_back({.kind = "error_type",
                   .title = fmt::format("{} cost it {:.1f} points of {}", words.plural,
                                        100 * gain.value, metric),
                   .text = fmt::format("{}. Fixing these alone would raise {} by {}", words.meaning,
                                       metric, points_text(gain)),
                   .fix = words.fix,
                   .cost = gain.value,
                   .type = type});
  }
}

void add_threshold(const Analysis& analysis, std::vector<Weakness>& all) {
  if (!analysis.thresholds) return;
  const auto& [curve, current, best, gain] = *analysis.thresholds;
  if (gain.value < kLeastGain || gain.low <= 0) return;
  const auto figures = [](const AtThreshold& at) {
    return at.precision.images == 0
               ? fmt::format("At {:g} it reports nothing", at.threshold)
               : fmt::format("At {:g}, precision is {} and recall is {}", at.threshold,
                             percent(at.precision.value), percent(at.recall.value));
  };
  all.push_back(
      {"threshold",
       fmt::format("its score threshold of {:g} is too {}", current.threshold,
                   best.threshold < current.threshold ? "high" : "low"),
       fmt::format("{}. {}. F1 gains {}", figures(current), figures(best), points_text(gain)),
       fmt::format("Use a threshold of {:g}, if a miss and a false report cost you the same",
                   best.threshold),
       gain.value});
}

void add_suspects(const Analysis& analysis, std::vector<Weakness>& all) {
  // Where the model is surely weak, it is likelier than the label to be wrong.
  const size_t count = std::ranges::count_if(analysis.suspects, [&](const Suspect& one) {
    return one.confident && std::ranges::none_of(analysis.slices, [&](const WeakSlice& slice) {
             return std::ranges::binary_search(slice.rows, one.image->row);
           });
  });
  if (count < kFewestToName || ratio(count, analysis.mistakes()) < kLeastShareOfMistakes) return;
  all.push_back({"labels",
                 fmt::format("it contradicts {}{} as confidently as it gives its right answers",
                             counted(count, "label"),
                             analysis.slices.empty() ? "" : " outside its weak slices"),
                 fmt::format("They are {} of its mistakes. Either those labels are wrong, or the "
                             "model is overconfident",
                             percent(ratio(count, analysis.mistakes()), 0)),
                 "Review the first suspect labels to see which it is",
                 // Half of them are taken to be the model's own mistakes.
                 ratio(count, 2 * analysis.classes.all.things())});
}

}  // namespace

std::vector<Weakness> find_weaknesses(const Analysis& analysis) {
  std::vector<Weakness> all;
  for (const auto add : {add_non_finite, add_weak_slices, add_weak_classes, add_confusion,
                         add_error_types, add_threshold, add_suspects})
    add(analysis, all);
  // Outputs that are not numbers come first however few they are, since they are a fault. Then
  // comes any slice or class that explains many failures, since a type of error may only be its
  // effect.
  const double failing = ratio(analysis.classes.all.failures(), analysis.classes.all.things());
  std::ranges::stable_sort(all, std::greater{}, [&](const Weakness& one) {
    return std::tuple(
        one.type == ErrorType::kNonFinite,
        (one.slice != nullptr || one.kind == "class") && one.cost >= kShareThatExplains * failing,
        one.cost);
  });
  std::map<std::string, size_t> kinds;
  std::erase_if(all, [&](const Weakness& one) { return ++kinds[one.kind] > kMostOfAKind; });
  all.resize(std::min(all.size(), kMostWeaknesses));
  return all;
}

}  // namespace nnfuzz
