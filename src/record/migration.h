// Brings the named values and the rows of an older run up to today's format. Pure: the caller keeps
// the result in memory to read the run, and stores it only to write to the run.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace nnfuzz {

constexpr int kRunFormatVersion = 6;

// The names of the values that a run keeps beside its tables.
namespace stored {
inline constexpr const char* kSettings = "settings";
inline constexpr const char* kJobs = "parts";
inline constexpr const char* kPredictionFields = "prediction_fields";
inline constexpr const char* kProfile = "profile";
inline constexpr const char* kInitialCoverage = "initial_coverage";
inline constexpr const char* kCoverage = "coverage";
inline constexpr const char* kInitialCovariances = "initial_covariances";
inline constexpr const char* kCovariances = "covariances";
inline constexpr const char* kSoftening = "softening";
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

// The values that are new or differ; an older run's settings are always among them. `get` gives the
// run's own, or "". Throws Json::exception for damaged ones.
NamedValues migrate_run(int version, const std::function<std::string(const std::string&)>& get);

// Formats 1 to 3 keep a row's predictions and details together, in its `opinions`. The functions
// that take those bytes throw Json::exception for damaged ones.
class OldOpinions {
 public:
  // From the run's settings, as migrate_run leaves them.
  explicit OldOpinions(const std::string& settings);

  // The bytes that the predictions take; any more are details.
  size_t size() const { return size_; }
  bool labelled() const { return labelled_; }
  std::string predictions(std::string_view bytes) const;
  std::string details(std::string_view bytes) const;

 private:
  size_t size_;
  bool labelled_;
  std::string objects_part_;  // what an annotation's "objects" are
};

}  // namespace nnfuzz
