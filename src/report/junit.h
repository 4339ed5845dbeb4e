// JUnit XML, as CI systems read it.
#pragma once

#include <string>
#include <vector>

namespace nnfuzz {

struct JunitCase {
  std::string name;
  bool passed = false;
  std::string text;  // its output, or why it failed
  double seconds = 0;
  bool skipped = false;  // it neither passed nor failed
};

// `subject` is the class name of every case.
std::string junit_xml(const std::string& subject, const std::vector<JunitCase>& cases);

}  // namespace nnfuzz
