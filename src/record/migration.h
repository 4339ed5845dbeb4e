// Brings the named values of an older run up to today's format. Pure: the caller keeps the result
// in memory to read the run, and stores it only to write to the run.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace nnfuzz {

constexpr int kRunFormatVersion = 3;

// The names of the values that a run keeps beside its tables.
namespace stored {
inline constexpr const char* kSettings = "settings";
inline constexpr const char* kJobs = "parts";
inline constexpr const char* kOpinionFields = "opinion_fields";
inline constexpr const char* kProfile = "profile";
inline constexpr const char* kInitialCoverage = "initial_coverage";
inline constexpr const char* kCoverage = "coverage";
inline constexpr const char* kBlame = "blame";
inline constexpr const char* kTries = "tries";
inline constexpr const char* kOrder = "order";
inline constexpr const char* kInputs = "inputs";
inline constexpr const char* kOverflow = "overflow";
inline constexpr const char* kMerged = "merged";
inline constexpr const char* kHeadroom = "headroom";
inline std::string search(const std::string& name) { return "search/" + name; }
}  // namespace stored

using NamedValues = std::map<std::string, std::string>;

// The values that are new or differ. `get` gives the run's own, or "". Throws Json::exception for
// damaged ones.
NamedValues migrate_run(int version, const std::function<std::string(const std::string&)>& get);

}  // namespace nnfuzz
