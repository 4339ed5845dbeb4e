// Decides whether a run is within the user's limits. A gate passes only on enough evidence.
#pragma once

#include "verdict/evidence.h"

namespace nnfuzz {

struct GateResult {
  std::string gate;
  std::string model;  // the other model that it is about, if any
  Estimate rate;
  std::string unit;  // what the rate counts
  double limit = 0;
  std::vector<std::string> missing;  // each lack of evidence, with the flag that supplies it

  bool complete() const { return missing.empty(); }
  bool within_limit() const { return rate.value <= limit + 1e-12; }
  bool passed() const { return complete() && within_limit(); }
};

std::vector<GateResult> apply_gates(const Evidence& evidence);

// The unguided mutants that a gate on disagreement wants: enough to expect ten at its limit.
uint64_t sample_for_limit(double limit);

// "max-broken: 12.0% of 50 seeds (95% interval ...) is over the limit of 5%", and what is missing.
std::string gate_text(const GateResult& gate);
// That, after PASSED or FAILED, with a line for each lack.
std::string gate_lines(const GateResult& gate);
Json gate_json(const GateResult& gate);

}  // namespace nnfuzz
