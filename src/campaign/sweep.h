// The rounds of a run that takes every image under every condition. Nothing that it sees changes
// what it does next, so its results do not depend on the size of its rounds.
#pragma once

#include "campaign/rounds.h"
#include "campaign/sweep_images.h"
#include "campaign/sweep_schedule.h"
#include "oracle/examiner.h"
#include "transform/renderer.h"
#include "verdict/metrics.h"

namespace nnfuzz {

class Sweep : public Rounds {
 public:
  // Takes the run up where its store left off. The store and models outlive the sweep.
  Sweep(const RunStore& store, const RunModels& models, OpenData open, int workers);

  size_t plan(const Job& job, size_t most) override;
  void evaluate(int worker, size_t chunk) override;
  void commit(Job& job) override;
  std::optional<Stop> finished(const Job& job) const override;
  bool is_settled(const Job& job) const override;
  double closing_seconds(const Job& job) const override;
  double progress(const Job& job) const override;
  HistoryPoint snapshot(const Job& job) const override;
  std::string status(const Job& job) const override;
  void save(RunStore& store) const override;
  void saved() override;
  bool is_full() const override;

 private:
  struct Input {
    std::shared_ptr<SweptImage> image;
    Step step;  // with no transform for the clean image
    Examination seen;
    uint64_t hash = 0;
    std::vector<size_t> differs_in;  // places among the outputs that are passed over
  };
  struct Worker {
    Renderer renderer;
    Examiner examiner;
    Images images;
  };
  struct Position {
    uint64_t visit = 0;
    uint64_t cell = 0;  // of that visit
    uint64_t images = 0;
    uint64_t unreadable = 0;
    uint64_t flat = 0;
  };

  void plan_visit(size_t size, uint64_t random_seed);
  Recipe recipe_of(const Input& input) const;
  void compare_passed_over(ModelOutputs outputs, Input& input) const;
  void commit_input(Input& input, Job& job);

  const RunStore* store_;
  const RunSettings* settings_;
  const Task* task_;
  SweepImages images_;
  SweepSchedule schedule_;
  Position at_;
  std::optional<Metrics> metrics_;    // of a check that may stop early
  std::vector<OutputPair> unjudged_;  // as the job lists them
  uint64_t findings_;
  std::vector<Worker> workers_;
  std::vector<Input> inputs_;
  std::vector<Observation> unsaved_observations_;
  std::vector<Finding> unsaved_findings_;
  size_t unsaved_bytes_ = 0;  // of those two
};

}  // namespace nnfuzz
