// Helpers for unit tests.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "base/error.h"
#include "base/files.h"

namespace nnfuzz {

// A fresh folder that is removed with everything in it.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = (fs::temp_directory_path() / "nnfuzz-XXXXXX").string();
    path_ = mkdtemp(pattern.data());
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

// A copy of the runs that earlier releases stored, with their models.
struct StoredSamples : TemporaryFolder {
  StoredSamples() {
    fs::copy(fs::path(NNFUZZ_SOURCE_DIR) / "tests/samples", path(), fs::copy_options::recursive);
  }
};

// Succeeds if `action` throws an InputError whose message holds `words`.
template <typename Action>
testing::AssertionResult refuses(Action action, const std::string& words) {
  try {
    action();
  } catch (const InputError& error) {
    if (std::string(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message was: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace nnfuzz
