#include "report/junit.h"

#include <fmt/format.h>

#include "base/console.h"

namespace nnfuzz {
namespace {

// XML cannot hold control characters or broken UTF-8, even as references.
std::string xml_text(const std::string& text) {
  std::string out;
  for (const char c : printable(text)) {
    const bool special = c == '&' || c == '<' || c == '>' || c == '"';
    out += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return out;
}

}  // namespace

std::string junit_xml(const std::string& subject, const std::vector<TestCase>& cases) {
  std::string body;
  int failures = 0;
  int skipped = 0;
  double seconds = 0;
  for (const TestCase& one : cases) {
    failures += one.passed || one.skipped ? 0 : 1;
    skipped += one.skipped ? 1 : 0;
    seconds += one.seconds;
    body += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n",
                        xml_text(subject), xml_text(one.name), one.seconds);
    body += fmt::format(fmt::runtime(one.passed    ? "      <system-out>{}</system-out>\n"
                                     : one.skipped ? "      <skipped message=\"{}\"/>\n"
                                                   : "      <failure message=\"{}\"/>\n"),
                        xml_text(one.text));
    body += "    </testcase>\n";
  }
  const std::string totals =
      fmt::format(R"(name="nnfuzz" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3f}")",
                  cases.size(), failures, skipped, seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}"
      "  </testsuite>\n</testsuites>\n",
      totals, body);
}

}  // namespace nnfuzz
