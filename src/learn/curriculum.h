// Runs stages of training in order: fits them to a time, shows progress, checkpoints and resumes.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/console.h"
#include "base/stopwatch.h"
#include "learn/checkpoint.h"
#include "learn/stage.h"

namespace nnfuzz {

// A stage ends at the first of these that it reaches. Zero is no limit.
struct StageLimits {
  size_t steps = 0;
  double step_seconds = 0;  // spent in its steps alone
};

struct StagePlan {
  std::string name;
  size_t steps = 0;       // the most to take; zero leaves it to the time
  double share = 1;       // the most to use of the time that is left when it starts
  int milestones = 1;     // evenly spaced pauses; the last follows the stage's end
  bool inherits = false;  // starts from the state that the stage before it ended in
  std::function<std::unique_ptr<Stage>()> make;
  std::function<void(Stage&, int milestone)> at_milestone;  // counted from 1; may be empty
  // In place of `steps`, for limits that follow from earlier stages. It is given the time on the
  // curriculum's clock at which the stage began. May be empty.
  std::function<StageLimits(double start)> limits;
};

struct FinishedStage {
  std::string name;
  size_t steps = 0;
  double seconds = 0;  // spent in its steps alone
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FinishedStage, name, steps, seconds)

// What to do about files from an earlier command.
enum class Start { kNew, kForce, kResume };

class Curriculum {
 public:
  // Starts the clock. Throws InputError if `out` or its checkpoint is in the way, or if there is no
  // checkpoint to resume.
  Curriculum(const std::filesystem::path& out, Start start, Console& console);

  // `settings` holds, by flag, whatever decides the result. `seconds` is zero for no time limit.
  // On Ctrl-C it saves a checkpoint and throws Interrupted.
  void run(const Json& settings, double seconds, const std::vector<StagePlan>& stages);

  // Whether it resumes training that began before `setting` existed, and so must go on as it began.
  bool predates(const std::string& setting) const {
    return start_ == Start::kResume && !saved_.settings.contains(setting);
  }

  // Results that outlast an interruption.
  Json& notes() { return saved_.notes; }
  std::vector<FinishedStage> finished() {
    return notes()["stages"].is_null() ? Json::array() : notes()["stages"];
  }
  double seconds() const { return earlier_seconds_ + clock_.seconds(); }

 private:
  void resume(const Json& settings);
  void run_stage(const StagePlan& plan, Stage& stage, double limit);
  void show(const StagePlan& plan, const Stage& stage, double progress);
  void save(const Stage& stage);

  std::filesystem::path path_;
  Start start_;
  Console* console_;
  Stopwatch clock_;
  Stopwatch since_save_;
  double earlier_seconds_ = 0;
  Checkpoint saved_;
};

}  // namespace nnfuzz
