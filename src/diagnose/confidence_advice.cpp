// Set-up advice by the model's confidence in its classes; see alternatives.h.
#include <cmath>

#include "diagnose/alternatives.h"
#include "stats/distributions.h"
#include "verdict/evidence.h"

namespace nnfuzz {
namespace {

// How a model answers, as far as that shows without labels.
struct Bearing {
  Bearing(const Task& task, const PredictionBatch& results)
      : one_answer(is_one_answer(results.predicted)),
        finite(std::ranges::min(results.predicted) >= 0) {
    std::map<int32_t, double> shares;
    const double each = 1.0 / static_cast<double>(results.count);
    for (size_t i = 0; finite && i < results.count; ++i) {
      shares[results.predicted[i]] += each;
      const Examination seen = task.test({results.predicted[i]}, {std::array{&results}, i});
      confidences.push_back(seen.predictions.main().confidence);
      sureness += confidences.back() * each;
    }
    for (const auto [label, share] : shares) entropy -= share * std::log(share);
    classes = shares.size();
  }

  double worth() const { return entropy * sureness; }

  // It takes both: larger inputs alone make a model surer, and worse ones scatter its answers.
  bool beats(const Bearing& now) const {
    if (one_answer || !finite) return false;
    if (now.one_answer || !now.finite) return true;
    size_t surer = 0;
    for (size_t i = 0; i < confidences.size(); ++i)
      surer += confidences[i] > now.confidences[i] ? 1 : 0;
    return entropy > now.entropy + 0.1 && sureness > now.sureness + 0.05 &&
           sign_test(surer, confidences.size() - surer) < kFalseAlarm;
  }

  bool one_answer;
  bool finite;
  std::vector<float> confidences;
  double sureness = 0;
  double entropy = 0;
  size_t classes = 0;
};

}  // namespace

Advice advise_by_confidence(const AdviceRequest& request) {
  const Model& model = request.model;
  const std::unique_ptr<const Task> task = make_task(model.spec());
  AdviceSample sample(request);
  if (sample.size() == 0) return {};
  // A large model tries each set-up on fewer images.
  std::vector<size_t> places(
      model.budgets().advice_images > 200 ? sample.size() : std::min<size_t>(sample.size(), 40));
  for (size_t i = 0; i < places.size(); ++i) places[i] = i * sample.size() / places.size();
  const Bearing now(*task, sample.run(model, places));
  Advice advice;
  if (now.one_answer)
    advice.text =
        "no other preset changes that; if the images are of one class, say so with labels";
  double best = 0;
  for (const std::string& spec : other_specs(model)) {
    const Model fed = model.with_preprocess(spec);
    if (sample.fed_alike(model, fed)) continue;
    const Bearing other(*task, sample.run(fed, places));
    // An earlier preset is the commoner, so a later one has to be clearly better.
    if (!other.beats(now) || other.worth() <= 1.05 * best) continue;
    best = other.worth();
    advice = {.flags = "--preprocess " + spec, .preprocess = spec};
    advice.text = fmt::format(
        "try {}: it spreads the answers for {} over {} with a mean confidence of {}, and now {} "
        "with {}",
        advice.flags, counted(places.size(), "image"), counted(other.classes, "class"),
        percent(other.sureness, 0), now.classes, percent(now.sureness, 0));
  }
  return advice;
}

}  // namespace nnfuzz
