// The summary of a sweep or a check, in words and as JSON.
#pragma once

#include "report/summary.h"

namespace nnfuzz {

Json sweep_json(const Summary& summary);
std::string sweep_text(const Summary& summary);
// The answer in a sentence, for a sweep or a check.
std::string sweep_answer(const Summary& summary);
std::string check_answer(const Summary& summary);

Json check_json(const Summary& summary);
std::string check_text(const Summary& summary);
// For a pull request.
std::string check_markdown(const Summary& summary);

struct JunitCase {
  std::string name;
  bool passed = false;
  std::string text;  // its output, or why it failed
  double seconds = 0;
  bool skipped = false;  // it neither passed nor failed
};
std::vector<JunitCase> check_cases(const Summary& summary);

// "motion blur".
std::string condition_words(const Transform& condition);
// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& items);
// The rows that say how much was run, and what was left out.
std::string sweep_extent(const Summary& summary);

// "accuracy", "map" and so on; "agreement" without labels.
std::string measure_key(const Summary& summary);

// "person under low light at severity 5".
std::string pair_words(const ClassUnderCondition& pair, const RunSettings& settings);
Json pair_json(const ClassUnderCondition& pair, const RunSettings& settings);

}  // namespace nnfuzz
