// The failures that a user can meet. Each maps to one exit code.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace nnfuzz {

enum ExitCode : int {
  kExitOk = 0,
  kExitGateFailed = 1,
  kExitBadInput = 2,
  kExitFailure = 3,
  kExitInterrupted = 130,
};

// Bad usage or input. The message reads "FILE: cause; fix".
class InputError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The system let us down: a full disk, a failed write.
class IoError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit IoError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Ctrl-C arrived during work that has nothing to save.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace nnfuzz
