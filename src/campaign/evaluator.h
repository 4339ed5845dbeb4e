// The parallel phase of a round: one worker makes a chunk of inputs, runs them and judges them.
#pragma once

#include <vector>

#include "coverage/criteria.h"
#include "coverage/layer_maxima.h"
#include "oracle/examiner.h"
#include "search/softener.h"

namespace nnfuzz {

// A fixed share of a round, and what came of it. Its vectors keep their memory between rounds.
struct Chunk {
  // An input that may change the campaign: a finding, one with features that the map lacked, or
  // any that counts toward NLC.
  struct Candidate {
    uint32_t slot;
    uint32_t features_end;  // its features follow those of the candidate before
    uint64_t hash;
    bool finding;      // then it has the next of `findings`
    bool has_neurons;  // then it has the next row of `neurons`
    bool raises_nlc = false;
  };

  const Search* search = nullptr;
  std::span<Slot> slots;
  std::vector<Candidate> candidates;
  std::vector<Feature> features;
  std::vector<Finding> findings;
  std::vector<float> neurons;
  std::vector<Approach> maxima;        // see LayerMaxima
  std::vector<uint32_t> maxima_slots;  // one for each of those
};

// For each seed, TestCase::broken.
using BrokenObjects = std::vector<std::vector<uint8_t>>;

// One Evaluator serves one thread.
class Evaluator {
 public:
  Evaluator(const RunSettings& settings, const std::vector<Seed>& seeds, const RunModels& models,
            const Criteria& criteria, const Softener& softener, const Gradients* gradients,
            bool exact_taps);

  void evaluate(Chunk& chunk, const CoverageMap& covered, const LayerMaxima& maxima,
                const BrokenObjects& broken);

 private:
  void make(const Chunk& chunk, Pixels images);
  Finding describe_finding(const Slot& slot, const Seed* seed, Examination& seen, ImageSpan image);

  const RunSettings* settings_;
  const std::vector<Seed>* seeds_;
  const Criteria* criteria_;
  const Softener* softener_;
  const Gradients* gradients_;
  Mutator mutator_;
  Examiner examiner_;
  Images images_;
};

}  // namespace nnfuzz
