#include "explain/diagnosis.h"

#include "explain/causes.h"
#include "explain/searches.h"

namespace nnfuzz {
namespace {

// What rounding to int8 does to a model that it leaves unharmed is less than this share of the
// outputs' size. Boxes and masks move by more than logits do.
double least_material_share(const Study& study) {
  const Parts parts = study.reference().task().parts;
  return parts.boxes ? 0.25 : parts.mask ? 0.1 : 0.04;
}

struct Gap {
  double share = 0;  // the difference, over the size of the reference's answers
  double drift = 0;
  size_t disagreements = 0;
  size_t confident_flips = 0;
};

Gap gap_of(const Planting& planted) {
  const Study& study = planted.study();
  const auto task = make_task(study.reference().spec(), Failure::kDisagreement);
  Gap gap;
  double size = 0;
  for (size_t photo = 0; photo < study.size(); ++photo) {
    const Answer& ours = planted.ours(photo);
    const Answer& theirs = planted.theirs(photo);
    gap.share += study.difference(ours, theirs);
    size += study.size_of(ours);
    Seed seed{.truth = {{.frame = Box::whole(ours.batch.shape)}, false}};
    task->survey(seed, {std::array{&ours.batch, &theirs.batch}, 0});
    const Predictions& both = seed.predictions;
    gap.disagreements += both.main().code() != both.dissent().code() ? 1 : 0;
    if (ours.batch.width == 0) continue;
    gap.confident_flips += is_confident_flip(both.main(), both.dissent()) ? 1 : 0;
    const std::vector<double> chances = probabilities(theirs.output().scores());
    for (size_t label = 0; const double chance : probabilities(ours.output().scores()))
      gap.drift += std::fabs(chance - chances[label++]) / 2 / static_cast<double>(study.size());
  }
  gap.share = size > 0 ? gap.share / size : gap.share > 0 ? 1 : 0;
  if (study.reference().head().width == 0) gap.drift = gap.share;
  return gap;
}

Planting with_output_faults(const Planting& plain) {
  const Planting reordered = find_class_order(plain);
  const Planting decoded = find_decoding(reordered);
  return decoded.decoding() && decoded.order() == plain.order() ? find_class_order(decoded)
                                                                : decoded;
}

// Where a wrong feed and another class order each leave no trace of the reference's scores.
Planting with_hidden_order(const Planting& otherwise, const Planting& plain) {
  const std::optional<Feed> feed = feed_in_any_order(plain);
  if (!feed) return otherwise;
  const Planting both = find_class_order(plain.with_feed(*feed));
  return both.order() != plain.order() && both.is_confirmed_over(plain.with_order(both.order()))
             ? both
             : otherwise;
}

// A fault of the outputs hides what any feed explains, and the other way round.
Planting with_all_faults(const Planting& plain, Console& console) {
  Planting first = with_output_faults(plain);
  if (plain.study().reference().is_recorded()) return first;
  console.status("Planting faults in the reference");
  const Planting fed = find_feed(first);
  if (fed.feed() == plain.feed())
    return first.unexplained() > 0.3 && plain.study().reference().head().width > 2
               ? with_hidden_order(first, plain)
               : first;
  const Planting again = with_output_faults(plain.fed_as(fed));
  return again.distance() <= 1.1 * fed.distance() ? again : fed;
}

// Each fault's share of the difference: what it takes away, on average over the orders in which the
// faults could be planted. By feed, class order and decoding.
std::array<double, 3> shares_of_faults(const Planting& planted, const Planting& plain) {
  // Boxes that a fault has ruined are all chance, but the numbers behind them are not.
  const bool by_numbers =
      planted.distance() * plain.difference() < planted.difference() * plain.distance();
  const auto apart = [&](const Planting& one) {
    return by_numbers ? one.distance() : one.difference();
  };
  const unsigned all = (planted.feed() != plain.feed() ? 1 : 0) |
                       (planted.order() != plain.order() ? 2 : 0) | (planted.decoding() ? 4 : 0);
  std::array<double, 8> left{apart(plain)};
  for (unsigned some = 1; some < left.size(); ++some) {
    if ((some & ~all) != 0) continue;
    Planting part = (some & 1) != 0 ? plain.fed_as(planted) : plain;
    if ((some & 2) != 0) part = part.with_order(planted.order());
    if ((some & 4) != 0) part = part.with_decoding(planted.decoding());
    // One fault alone may lead further from the copy than none does.
    left[some] = std::min(apart(part), left[0]);
  }
  std::array<double, 3> shares{};
  for (std::array turns{0, 1, 2};;) {
    for (unsigned some = 0; const int fault : turns) {
      const unsigned more = some | (1U << fault & all);
      shares[fault] += ratio(left[some] - left[more], 6 * left[0]);
      some = more;
    }
    if (!std::ranges::next_permutation(turns).found) return shares;
  }
}

void add_planted_causes(const Planting& planted, const Planting& plain, Diagnosis& diagnosis) {
  constexpr size_t kPictures = 4;
  // A fault that moves no score of the task is a mere matter of form.
  constexpr double kLeastShare = 0.01;
  const auto [feed, order, decoding] = shares_of_faults(planted, plain);
  const Study& study = planted.study();
  if (feed >= kLeastShare) {
    diagnosis.causes.emplace_back(feed_cause(planted, plain)).explains = feed;
    for (size_t photo = 0; photo < kPictures; ++photo)
      diagnosis.pictures.emplace_back(study.as_seen(plain.feed(), photo),
                                      study.as_seen(planted.feed(), photo));
  }
  if (order >= kLeastShare)
    diagnosis.causes.emplace_back(order_cause(planted, plain)).explains = order;
  if (decoding >= kLeastShare && planted.decoding())
    diagnosis.causes.emplace_back(decode_cause(*planted.decoding())).explains = decoding;
}

void add_causes(const Planting& plain, Diagnosis& diagnosis, Console& console) {
  const Study& study = plain.study();
  const double least = least_material_share(study);
  Planting planted = with_all_faults(plain, console);

  const bool is_scaled =
      planted.decoding() && planted.decoding()->is_fitted && planted.unexplained() > kNothingLeft;
  // Any feed that blinds the reference fits a copy that finds nothing, so the layers have to
  // decide.
  const bool is_blank = std::ranges::all_of(
      study.copied(), [&](const Answer& one) { return study.size_of(one) == 0; });
  // One layer may do little harm that is still no rounding.
  if (is_scaled || is_blank || gap_of(planted).share > least / 6) {
    console.status("Trying each layer of the copy in the reference");
    diagnosis.blame = blame_planted(planted);
    if (planted.feed() != plain.feed() && (is_blank || planted.unexplained() > kOnlyNoise) &&
        !planted.feed().clipped && belies_feed(*diagnosis.blame)) {
      planted = with_output_faults(plain);
      diagnosis.blame = blame_planted(planted);
    }
    // A changed layer may also shrink or swell all the scores.
    if (is_scaled && has_one_bad_layer(*diagnosis.blame) &&
        diagnosis.blame->layers[0].place + 1 < diagnosis.blame->layers.size())
      planted = planted.with_decoding(std::nullopt);
  }
  add_planted_causes(planted, plain, diagnosis);

  const Gap gap = gap_of(planted);
  double rest = 1;
  for (const Explanation& cause : diagnosis.causes) rest -= cause.explains;
  // A model rounds worse on inputs that it was not calibrated for, so after a fault more is
  // allowed.
  const bool is_first = diagnosis.causes.empty();
  if (!is_first && (rest < 0.05 || planted.is_copy_blind())) return;
  const auto is_material = [&](double allowance) {
    return gap.share > least * (is_first ? 1 : allowance) ||
           (is_first && 10 * gap.confident_flips > study.size());
  };
  const std::optional<Explanation> layers =
      diagnosis.blame ? layer_cause(study, *diagnosis.blame,
                                    planted.decoding() || planted.order() != plain.order())
                      : std::nullopt;
  if (layers &&
      (is_material(1.5) || (is_first && diagnosis.blame && has_one_bad_layer(*diagnosis.blame)))) {
    diagnosis.causes.emplace_back(*layers).explains *= rest;
  } else if (is_material(3)) {
    diagnosis.causes.emplace_back(unknown_cause(planted, diagnosis.blame)).explains = rest;
  }
}

// It takes that share of the difference from the causes that were found in the rest.
void add_prior_cause(Explanation cause, double share, Diagnosis& diagnosis) {
  for (Explanation& other : diagnosis.causes) other.explains *= 1 - share;
  cause.explains = share;
  diagnosis.causes.push_back(std::move(cause));
}

}  // namespace

Diagnosis diagnose_copy(const Study& study, Depth depth, Console& console) {
  const size_t overflows = study.overflowing().size();
  Diagnosis diagnosis{study.copy().name(), study.reference().name(), study.size() + overflows,
                      depth};
  for (const Model* model : {&study.copy(), &study.reference()})
    std::ranges::copy(model->cautions(), std::back_inserter(diagnosis.cautions));
  Gap gap;
  if (study.size() > 0) {
    const Planting plain(study, stated_order(study.reference(), study.copy()));
    gap = gap_of(plain);
    if (depth == Depth::kLayers) diagnosis.blame = blame_planted(plain);
    if (depth == Depth::kCauses && study.size() >= kFewestToDiagnose && gap.share > kNothingLeft)
      add_causes(plain, diagnosis, console);
  }
  diagnosis.disagreement = binomial(gap.disagreements + overflows, diagnosis.images);
  diagnosis.drift =
      ratio(gap.drift * static_cast<double>(study.size()) + static_cast<double>(overflows),
            diagnosis.images);
  if (depth != Depth::kCauses) return diagnosis;
  if (study.misread_share() > 0)
    add_prior_cause(reading_cause(study), study.misread_share(), diagnosis);
  if (overflows > 0) {
    // An answer that is not finite is as far off as an unrelated one.
    const double lost = 2.0 * static_cast<double>(overflows);
    add_prior_cause(overflow_cause(study),
                    lost / (lost + std::min(gap.share, 2.0) * static_cast<double>(study.size())),
                    diagnosis);
  }
  std::ranges::stable_sort(diagnosis.causes, std::greater{}, &Explanation::explains);
  return diagnosis;
}

}  // namespace nnfuzz
