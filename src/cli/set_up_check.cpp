#include "cli/set_up_check.h"

#include "advice/sample.h"
#include "base/text.h"
#include "triage/blame.h"
#include "verdict/judge.h"

namespace nnfuzz {
namespace {

constexpr double kBeyondDoubt = 0.97;  // accuracy

// Empty unless the baseline's low score may come from what it merely took from the new model.
std::string doubt_about(const Job& job, const Advice& main, const Advice& own, double lead) {
  constexpr double kLargeLead = 0.05;
  constexpr const char* kFix = "state its own with --baseline-preprocess or --baseline-classes";
  // A wrong class order costs many points, but a wrong feed may cost just enough to hide a loss.
  if (own.cut_short && (job.guessed_preprocess || (job.guessed_order && lead > kLargeLead))) {
    return fmt::format(
        "there was no time to see whether the baseline needs another set-up than the new model; "
        "resume with a larger --time, or {}",
        kFix);
  }
  // What is wrong for both favours neither.
  const bool alike = own.flags == main.flags && own.reordered == main.reordered;
  if (alike || !own.decisive ||
      !(own.reordered ? job.guessed_order : job.guessed_preprocess && !own.preprocess.empty()))
    return {};
  return fmt::format(
      "the baseline does far better with another set-up than the one that it took from the new "
      "model; {}",
      kFix);
}

// With the flags of another model than the main one.
std::string for_other_model(const Advice& advice, const std::string& flag) {
  if (!advice.reordered && !advice.preprocess.empty())
    return fmt::format("try {}-preprocess {}", flag, advice.preprocess);
  const std::string classes = flag + "-classes";
  const std::string preprocess = flag + "-preprocess";
  return replace_all(advice.text, {{"--classes", classes}, {"--preprocess", preprocess}});
}

// Advice starts by running one model on its whole sample.
double least_seconds_to_advise(const Job& job, const RunModels& models) {
  const uint64_t images = std::min<uint64_t>(job.images, most_sampled(models.main, true));
  return static_cast<double>(images) * ratio(job.progress.seconds - job.progress.serial_seconds,
                                             job.progress.inputs * (1 + models.others.size()));
}

}  // namespace

void check_set_up(const StartedSweep& sweep, Job& job, Console& console) {
  const auto& [store, models, source, pool, deadline] = sweep;
  const Metrics metrics(store);
  job.advice = job.doubt = "";
  job.advised = job.progress.inputs >= next_look(0) || job.met_all_images;
  const bool labelled = store.settings().labelled;
  // It may take a quarter of the time, and must leave some for the rest. But more of a sweep whose
  // score is near zero is worth less than the cause is.
  const bool lost =
      labelled && is_near_zero(metrics.main().value(0, kCleanImages).all.value(), models.main);
  const Deadline own =
      lost ? deadline.share(0.8) : Deadline(std::min(deadline.whole() / 4, deadline.left() / 2));
  const auto advice_for = [&](const Model& model) {
    // What could not end in time would only take that time from the sweep.
    const Deadline time = own.left() > least_seconds_to_advise(job, models) ? own : Deadline(0);
    const Advice advice = advise({model, source.path, source.options, labelled, pool, time});
    job.advised = job.advised && !advice.cut_short;
    return advice;
  };
  const auto tell = [&](const std::string& text) {
    console.warn(text);
    job.advice += (job.advice.empty() ? "" : "; ") + text;
  };
  if (const std::string overflow = main_overflow(SeedIndex(store), models); !overflow.empty())
    return tell(fmt::format("in {}, {}", models.main.name(), overflow));
  if (metrics.completed({store.settings(), store.jobs()}).one_answer) {
    const bool check = store.settings().kind == &kCheckRun;
    const Model& trusted = check ? models.others[0] : models.main;
    const Advice advice = advice_for(trusted);
    tell(fmt::format("{} gives nearly every image the same answer; {}", trusted.name(),
                     advice.text.empty() ? "check its export and --preprocess"
                     : check             ? for_other_model(advice, "--baseline")
                                         : advice.text));
  }
  std::optional<Advice> main_advice;
  for (size_t i = 0; labelled && i <= models.others.size(); ++i) {
    const Model& model = *models.compared()[i];
    const Estimate clean = metrics.main().value(i, kCleanImages).all.estimate();
    // A baseline that is fed like another kind of model may lose only a few points by it.
    const bool guessed = i > 0 && job.guessed_preprocess && model.task().parts.label &&
                         model.preprocess().spec != "unit" && clean.value < kBeyondDoubt;
    if (clean.images == 0 || !(guessed || is_suspicious(clean, model))) continue;
    const Advice advice = advice_for(model);
    if (i == 0) main_advice = advice;
    if (advice.text.empty()) continue;
    const bool features = model.head().may_be_features && advice.flags.empty() && !advice.reordered;
    tell(fmt::format(
        "{}: its {} is {}; {}{}", model.name(), metrics.main().info().title,
        rate_text(clean, "clean image"),
        features ? "its output may be a feature vector (an embedding), for --task embed; " : "",
        i == 0 ? advice.text
               : for_other_model(
                     advice, store.settings().kind == &kCheckRun ? "--baseline" : "--against")));
    if (i > 0 && store.settings().kind == &kCheckRun) {
      if (!main_advice && advice.decisive) main_advice = advice_for(models.main);
      const double lead = metrics.main().change(kCleanImages).all.value();
      job.doubt = doubt_about(job, main_advice.value_or(Advice()), advice, lead);
    }
  }
}

}  // namespace nnfuzz
