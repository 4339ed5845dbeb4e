#include "cli/set_up_check.h"

#include "base/text.h"
#include "diagnose/advice.h"
#include "triage/blame.h"
#include "verdict/metrics.h"

namespace nnfuzz {
namespace {

// Whether the advice corrects what the baseline merely took from the new model. A model of the same
// build is all but sure to be fed in the same way.
bool corrects_a_guess(const Advice& advice, const Model& baseline, const Model& main) {
  if (advice.reordered) return baseline.class_names().from.empty();
  return !advice.preprocess.empty() && baseline.inherits_preprocess() &&
         baseline.graph().nodes().size() != main.graph().nodes().size();
}

// With the flags of another model than the main one.
std::string for_other_model(const Advice& advice, const std::string& flag) {
  if (!advice.reordered && !advice.preprocess.empty())
    return fmt::format("try {}-preprocess {}", flag, advice.preprocess);
  const std::string classes = flag + "-classes";
  const std::string preprocess = flag + "-preprocess";
  return replace_all(advice.text, {{"--classes", classes}, {"--preprocess", preprocess}});
}

}  // namespace

void check_set_up(const StartedSweep& sweep, Job& job, Console& console) {
  const auto& [store, models, source, others_flag, clock, pool] = sweep;
  const Metrics metrics(store);
  const bool labelled = store.settings().labelled;
  // It may take a quarter of the time, and must leave some for the rest.
  const double time = job.request.budget.seconds.value_or(INFINITY);
  const double seconds = std::min(time, 2 * (time - clock.seconds())) / 4;
  const auto advice_for = [&, since = Stopwatch()](const Model& model) {
    return advise({model, source.path, source.options, labelled, pool, {}, seconds, since});
  };
  const auto tell = [&](const std::string& text) {
    console.warn(text);
    job.advice += (job.advice.empty() ? "" : "; ") + text;
  };
  if (const std::string overflow = main_overflow(SeedIndex(store), models); !overflow.empty())
    return tell(fmt::format("in {}, {}", models.main.name(), overflow));
  if (metrics.completed({store.settings(), store.jobs()}).one_answer) {
    tell(fmt::format("{} gives nearly every image the same answer; {}", models.main.name(),
                     advice_for(models.main).text));
  }
  Advice main_advice;
  for (size_t i = 0; labelled && i <= models.others.size(); ++i) {
    const Model& model = *models.compared()[i];
    const Estimate clean = metrics.main().value(i, kCleanImages).all.estimate();
    if (clean.images == 0 || !is_suspicious(clean, model)) continue;
    const Advice advice = advice_for(model);
    if (advice.text.empty()) continue;
    const bool features = model.head().may_be_features && advice.flags.empty() && !advice.reordered;
    tell(fmt::format(
        "{}: its {} is {}; {}{}", model.name(), metrics.main().info().title,
        rate_text(clean, "clean image"),
        features ? "its output may be a feature vector (an embedding), which nnfuzz cannot judge; "
                 : "",
        i == 0 ? advice.text : for_other_model(advice, others_flag)));
    if (i == 0) {
      main_advice = advice;
    } else if (store.settings().kind == &kCheckRun) {
      // What is wrong for both favours neither.
      job.baseline_misread =
          corrects_a_guess(advice, model, models.main) &&
          (advice.flags != main_advice.flags || advice.reordered != main_advice.reordered);
    }
  }
}

}  // namespace nnfuzz
