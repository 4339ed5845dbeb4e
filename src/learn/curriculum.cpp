#include "learn/curriculum.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "stats/rates.h"

namespace nnfuzz {
namespace {

constexpr double kSaveInterval = 60;

void require_finite(const StagePlan& plan, const Figures& figures) {
  for (const auto& [name, value] : figures) {
    if (std::isfinite(value)) continue;
    throw InputError("{}: training diverged ({} is {}); lower --learning-rate and add --force",
                     plan.name, name, value);
  }
}

}  // namespace

Curriculum::Curriculum(const fs::path& out, Start start, Console& console)
    : path_(out.string() + ".checkpoint"), start_(start), console_(&console) {
  if (start == Start::kResume && !fs::is_regular_file(path_)) {
    throw InputError("{}: there is no checkpoint to resume; leave out --resume", path_.string());
  }
  if (start == Start::kNew && fs::exists(path_)) {
    throw InputError(
        "{}: unfinished training is saved here; add --resume, or --force to start again",
        path_.string());
  }
  claim_output_file(out, start != Start::kNew);
  claim_output_file(path_, true);
  if (start != Start::kResume) return;
  adopt_output(path_);
  saved_ = read_checkpoint(path_);
  earlier_seconds_ = saved_.position.seconds;
}

void Curriculum::resume(const Json& settings) {
  // A flag that is not given may be absent, on either side.
  Json both = saved_.settings;
  both.update(settings);
  for (const auto& entry : both.items()) {
    const std::string& flag = entry.key();
    const Json value = settings.value(flag, Json());
    const Json earlier = saved_.settings.value(flag, Json());
    if (earlier == value) continue;
    throw InputError("{}: {} was {}, and is now {}; repeat the first command with --resume",
                     path_.string(), flag, json_text(earlier), json_text(value));
  }
  console_->note(fmt::format("resuming at step {}", with_commas(saved_.position.step)));
}

void Curriculum::run(const Json& settings, double seconds, const std::vector<StagePlan>& stages) {
  if (start_ == Start::kResume) resume(settings);
  saved_.settings = settings;
  Position& at = saved_.position;
  while (at.stage < stages.size()) {
    const StagePlan& plan = stages[at.stage];
    const std::unique_ptr<Stage> stage = plan.make();
    if (!stage->restore(std::exchange(saved_.state, {}))) {
      throw InputError("{}: it was written for other networks; start again with --force",
                       path_.string());
    }
    if (at.step == 0) at.stage_start = this->seconds();
    const double limit = seconds > 0 ? std::max((seconds - at.stage_start) * plan.share, 1e-3)
                                     : std::numeric_limits<double>::infinity();
    try {
      run_stage(plan, *stage, limit);
    } catch (const Interrupted&) {
      save(*stage);
      console_->warn(fmt::format("saved {}; repeat the command with --resume", path_.string()));
      throw;
    }
    notes()["stages"].push_back(FinishedStage{plan.name, at.step, at.step_seconds});
    at = {.stage = at.stage + 1};
    if (at.stage < stages.size() && stages[at.stage].inherits) saved_.state = stage->save();
  }
  fs::remove(path_);
}

void Curriculum::run_stage(const StagePlan& plan, Stage& stage, double limit) {
  Position& at = saved_.position;
  const StageLimits most = plan.limits ? plan.limits(at.stage_start) : StageLimits{plan.steps};
  while (at.milestones < plan.milestones) {
    throw_if_interrupted();
    const double progress =
        at.step == 0
            ? 0
            : std::max({ratio(at.step, most.steps), ratio(at.step_seconds, most.step_seconds),
                        (seconds() - at.stage_start) / limit});
    if (progress < static_cast<double>(at.milestones + 1) / plan.milestones) {
      const Stopwatch watch;
      stage.step(at.step, progress);
      at.step_seconds += watch.seconds();
      ++at.step;
      show(plan, stage, progress);
      if (since_save_.seconds() > kSaveInterval) save(stage);
      continue;
    }
    // Marks that a short time has left behind are passed over.
    const int milestone = std::clamp(static_cast<int>(progress * plan.milestones),
                                     at.milestones + 1, plan.milestones);
    require_finite(plan, stage.figures());
    if (milestone == plan.milestones) stage.finish();
    if (plan.at_milestone) plan.at_milestone(stage, milestone);
    at.milestones = milestone;
  }
}

void Curriculum::show(const StagePlan& plan, const Stage& stage, double progress) {
  if (!console_->status_due()) return;
  std::string line = fmt::format("{} {}, step {}", plan.name, percent(progress, 0),
                                 with_commas(saved_.position.step));
  for (const auto& [name, value] : stage.figures()) line += fmt::format(", {} {:.3g}", name, value);
  console_->status(line);
}

void Curriculum::save(const Stage& stage) {
  saved_.position.seconds = seconds();
  write_checkpoint(path_, {saved_.settings, saved_.position, saved_.notes, stage.save()});
  since_save_ = {};
}

}  // namespace nnfuzz
