// The summary as JUnit XML, as CI systems read it; see summary.h.
#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include <fmt/format.h>

#include "base/console.h"
#include "report/sweep_text.h"

namespace nnfuzz {
namespace {

// `subject` is the class name of every case.
std::string junit_xml(const std::string& subject, const std::vector<JunitCase>& cases) {
  // XML cannot hold control characters or broken UTF-8, even as references.
  const auto set = [](pugi::xml_node node, const char* name, const std::string& text) {
    node.append_attribute(name) = printable(text).c_str();
  };
  pugi::xml_document document;
  document.append_child(pugi::node_declaration).append_attribute("version") = "1.0";
  document.first_child().append_attribute("encoding") = "UTF-8";
  pugi::xml_node suites = document.append_child("testsuites");
  pugi::xml_node suite = suites.append_child("testsuite");
  double seconds = 0;
  for (const JunitCase& one : cases) {
    seconds += one.seconds;
    pugi::xml_node node = suite.append_child("testcase");
    set(node, "classname", subject);
    set(node, "name", one.name);
    set(node, "time", fmt::format("{:.3f}", one.seconds));
    if (one.passed) node.append_child("system-out").text() = printable(one.text).c_str();
    if (!one.passed)
      set(node.append_child(one.skipped ? "skipped" : "failure"), "message", one.text);
  }
  const auto failed = [](const JunitCase& one) { return !one.passed && !one.skipped; };
  for (const pugi::xml_node node : {suites, suite}) {
    set(node, "name", "nnfuzz");
    set(node, "tests", fmt::to_string(cases.size()));
    set(node, "failures", fmt::to_string(std::ranges::count_if(cases, failed)));
    set(node, "errors", "0");
    set(node, "time", fmt::format("{:.3f}", seconds));
  }
  // Jenkins' schema does not allow it on <testsuites>.
  set(suite, "skipped", fmt::to_string(std::ranges::count_if(cases, &JunitCase::skipped)));
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace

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
