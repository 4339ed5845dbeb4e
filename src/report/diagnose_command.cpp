#include "report/diagnose_command.h"

#include <algorithm>

#include "base/text.h"

namespace nnfuzz {
namespace {

// The check's own words, less the flags that `diagnose` lacks or means otherwise.
std::vector<std::string> shared_words(const std::vector<std::string>& command) {
  static constexpr std::array kSwitches{"--force", "--json", "--quiet", "--list-inputs"};
  static constexpr std::array kWithValue{
      "--out",       "--conditions", "--severities", "--time",     "--runs",
      "--tolerance", "--junit",      "--markdown",   "--max-lost", "--ignore-output",
      "--shard",     "--max-images", "--labels",     "--to-label", "--skip-images"};
  std::vector<std::string> words;
  for (size_t i = 2; i < command.size(); ++i) {
    const std::string flag = command[i].substr(0, command[i].find('='));
    if (std::ranges::count(kWithValue, flag) > 0) {
      i += flag == command[i] ? 1 : 0;
    } else if (std::ranges::count(kSwitches, flag) == 0) {
      words.push_back(command[i]);
    }
  }
  return words;
}

std::vector<std::string> recorded_words(const RunSettings& settings) {
  const ModelRecord& baseline = settings.against.at(0);
  return {settings.model.file.given,
          "--baseline",
          baseline.file.given,
          "--data",
          settings.data.given,
          "--preprocess",
          settings.model.spec.preprocess,
          "--baseline-preprocess",
          baseline.spec.preprocess};
}

}  // namespace

std::string diagnose_command(const RunSettings& settings, const std::vector<Job>& jobs) {
  const std::vector<std::string>& typed = jobs[0].request.command;
  // A config file may hold any of the flags, and a shard's paths are another machine's.
  const bool is_whole = jobs.size() == 1 && typed.size() > 2 && typed[1] == "check" &&
                        std::ranges::none_of(typed, [](const std::string& word) {
                          return word.starts_with("--config");
                        });
  std::string command = "nnfuzz diagnose";
  for (const std::string& word : is_whole ? shared_words(typed) : recorded_words(settings))
    command += " " + shell_word(word);
  return command;
}

}  // namespace nnfuzz
