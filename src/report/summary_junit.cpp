// The summary as JUnit XML; see summary.h.
#include "report/junit.h"
#include "report/summary.h"
#include "report/sweep_text.h"

namespace nnfuzz {

std::string summary_junit(const Summary& summary) {
  if (summary.sweep.verdict)
    return junit_xml(summary.settings.model.file.given, check_cases(summary));
  const bool searched =
      summary.inputs > 0 && !is_cut_short(summary.stopped) && summary.stopped != Stop::kRejected;
  std::vector<JunitCase> cases{
      {!summary.settings.kind->swept ? "search" : "sweep", searched,
       (searched ? "" : "It ran nothing, or did not finish.\n") + summary_text(summary),
       summary.seconds}};
  for (const GateResult& gate : summary.search.gates) {
    cases.push_back(
        {gate.gate + (gate.model.empty() ? "" : " " + gate.model), gate.passed(), gate_text(gate)});
  }
  return junit_xml(summary.settings.model.file.given, cases);
}

}  // namespace nnfuzz
