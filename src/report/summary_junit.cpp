// The summary as JUnit XML; see summary.h.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/console.h"
#include "base/json.h"
#include "report/summary.h"

namespace nnfuzz {
namespace {

// XML cannot hold control characters or broken UTF-8, even escaped.
std::string escaped(const std::string& text) {
  const std::string valid = Json::parse(json_text(printable(text)));
  std::string out;
  for (const char c : valid) {
    const bool special = c == '&' || c == '<' || c == '>' || c == '"';
    out += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return out;
}

}  // namespace

std::string summary_junit(const Summary& summary) {
  const std::string model = escaped(summary.settings.model.file.given);
  const double seconds = summary.seconds;
  std::string cases = fmt::format(
      "    <testcase classname=\"{}\" name=\"search\" time=\"{:.3f}\">\n"
      "      <system-out>{}</system-out>\n"
      "    </testcase>\n",
      model, seconds, escaped(summary_text(summary)));
  int failures = 0;
  for (const GateResult& gate : summary.gates) {
    const std::string name = gate.gate + (gate.model.empty() ? "" : " " + gate.model);
    const bool passed = gate.passed();
    failures += passed ? 0 : 1;
    cases += fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n", model, escaped(name));
    cases += fmt::format(fmt::runtime(passed ? "      <system-out>{}</system-out>\n"
                                             : "      <failure message=\"{}\"/>\n"),
                         escaped(gate_text(gate)));
    cases += "    </testcase>\n";
  }
  const std::string totals =
      fmt::format(R"(name="nnfuzz" tests="{}" failures="{}" errors="0" time="{:.3f}")",
                  1 + summary.gates.size(), failures, seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}"
      "  </testsuite>\n</testsuites>\n",
      totals, cases);
}

}  // namespace nnfuzz
