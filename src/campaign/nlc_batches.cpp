#include "campaign/nlc_batches.h"

namespace nnfuzz {

void keep_batches_that_raise_nlc(std::span<Chunk> chunks,
                                 const absl::flat_hash_set<uint64_t>& known, size_t neurons,
                                 Covariances& covariances) {
  constexpr size_t kBatch = 10;
  absl::flat_hash_set<uint64_t> met;
  std::vector<Chunk::Candidate*> batch;
  std::vector<float> rows;
  const auto judge = [&] {
    const bool raises = covariances.add_if_higher(rows);
    for (Chunk::Candidate* candidate : batch) candidate->raises_nlc = raises;
    batch.clear();
    rows.clear();
  };
  for (Chunk& chunk : chunks) {
    const float* next = chunk.neurons.data();
    for (Chunk::Candidate& candidate : chunk.candidates) {
      if (!candidate.has_neurons) continue;
      const float* row = std::exchange(next, next + neurons);
      if (known.contains(candidate.hash) || !met.insert(candidate.hash).second) continue;
      batch.push_back(&candidate);
      rows.insert(rows.end(), row, next);
      if (batch.size() == kBatch) judge();
    }
  }
  judge();
}

}  // namespace nnfuzz
