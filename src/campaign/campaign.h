// The round loop, and the only writer of the corpus, the searches' state and the coverage.
//
// A round is planned on one thread from frozen state, evaluated in fixed chunks on many, and
// committed in slot order. So one random seed gives one result, on any number of threads.
#pragma once

#include <memory>
#include <vector>

#include "base/console.h"
#include "base/pool.h"
#include "campaign/corpus_search.h"
#include "campaign/evaluator.h"
#include "campaign/hash_set.h"
#include "campaign/margin_search.h"
#include "source/generator.h"
#include "store/run_store.h"

namespace nnfuzz {

class Campaign {
 public:
  // Takes the run up where its store left off, which for a new run is the start. `generator` is
  // null unless the run is a generated one. All of these outlive the campaign.
  Campaign(RunStore& store, const Panel& panel, const Generator* generator, WorkerPool& pool);
  Campaign(const Campaign&) = delete;
  Campaign& operator=(const Campaign&) = delete;

  void set_budget(const Budget& budget) { part_.budget = budget; }
  // Until the budget is spent or Ctrl-C, saving every few seconds and at the end.
  void run(Console& console);

 private:
  void choose_searches(const Generator* generator, uint32_t warm_up);
  void restore();
  uint32_t seed_index(int64_t row) const;

  void plan_round();
  void commit_round();
  void commit_input(const Slot& slot, uint64_t hash, std::span<const Feature> features,
                    Finding* finding);
  void mark_broken(uint32_t seed);

  const char* reason_to_stop() const;
  bool coverage_reached() const;
  HistoryPoint snapshot() const;
  std::string status_line() const;
  void save();

  RunStore* store_;
  const RunSettings* settings_;
  WorkerPool* pool_;
  Part part_;
  std::vector<Seed> seeds_;  // those in use
  Criteria criteria_;
  std::vector<Criterion> guides_;
  CoverageMap covered_;

  std::vector<std::unique_ptr<Search>> searches_;
  CorpusSearch* corpus_ = nullptr;
  MarginSearch* margin_ = nullptr;

  std::vector<Evaluator> evaluators_;
  std::vector<Slot> slots_;
  std::vector<Recipe> recipes_;
  std::vector<std::span<Slot>> shares_;  // of the round, one for each search
  std::vector<Chunk> chunks_;
  size_t chunk_count_ = 0;

  HashSet finding_hashes_;
  HashSet corpus_hashes_;
  std::vector<bool> broken_;
  uint64_t broken_count_ = 0;
  std::vector<Finding> unsaved_findings_;
  std::vector<CorpusEntry> unsaved_entries_;
};

}  // namespace nnfuzz
