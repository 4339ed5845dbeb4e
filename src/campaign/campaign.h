// The rounds of a run that searches. Only it writes the corpus, the coverage and searches' state.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>
#include <vector>

#include "campaign/evaluator.h"
#include "campaign/rounds.h"
#include "coverage/coverage.h"
#include "generator/generator.h"

namespace nnfuzz {

// What some searches need beside the run's models. Each is null unless the run uses it.
struct SearchAids {
  const Generator* generator = nullptr;
  const Gradients* gradients = nullptr;
};

class Campaign : public Rounds {
 public:
  // Takes the run up where its store left off, which for a new run is the start. All of these
  // outlive the campaign.
  Campaign(const RunStore& store, const RunModels& models, SearchAids aids, int workers);
  Campaign(const Campaign&) = delete;
  Campaign& operator=(const Campaign&) = delete;

  size_t plan(const Job& job, size_t most) override;
  void evaluate(int worker, size_t chunk) override;
  void commit(Job& job) override;
  std::optional<Stop> finished(const Job& job) const override;
  HistoryPoint snapshot(const Job& job) const override;
  std::string status(const Job& job) const override;
  void save(RunStore& store) const override;
  void saved() override;

 private:
  void restore(const RunStore& store);
  // Plans one search's part of a round, of as many inputs as it has slots. Returns those in use.
  // `inputs` are the run's so far.
  std::span<Slot> plan_share(Search& search, Random& random, std::span<Slot> slots,
                             uint64_t inputs);
  // `place` counts the run's inputs from 1.
  void commit_input(const Slot& slot, uint64_t place, const Chunk::Candidate& candidate,
                    std::span<const Feature> features, Finding* finding);
  void add_parent(uint32_t seed, const Mutant& mutant);
  void mark_broken(uint32_t seed, const Finding& finding);
  // Returns whether the seed has others left.
  bool mark_object(uint32_t seed, int32_t object);

  const RunSettings* settings_;
  std::vector<Seed> seeds_;  // those in use
  Criteria criteria_;
  std::vector<Criterion> guides_;
  Coverage covered_;
  LayerMaxima maxima_;
  mutable Softener softener_;  // since saving it and restoring it are one call
  std::vector<std::unique_ptr<Search>> searches_;

  std::vector<Evaluator> evaluators_;
  std::vector<Slot> slots_;
  std::vector<Recipe> recipes_;
  std::vector<std::span<Slot>> shares_;  // of the round, one for each search
  std::vector<Chunk> chunks_;
  size_t chunk_count_ = 0;
  bool round_is_cut_ = false;

  absl::flat_hash_set<uint64_t> finding_hashes_;
  absl::flat_hash_set<uint64_t> corpus_hashes_;
  std::vector<uint8_t> tries_;
  std::vector<bool> broken_;
  BrokenObjects broken_objects_;
  std::vector<uint32_t> moved_;  // seeds of which an object broke in this round
  uint64_t broken_count_ = 0;
  std::vector<Finding> unsaved_findings_;
  std::vector<CorpusEntry> unsaved_entries_;
};

}  // namespace nnfuzz
