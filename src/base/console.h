// Everything that goes to stderr: notes, warnings and progress.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/stopwatch.h"

namespace nnfuzz {

// For use from one thread. Quiet silences notes and progress, not warnings.
class Console {
 public:
  explicit Console(bool quiet = false) : Console(quiet, false) {}
  // Drops warnings too.
  static Console silent() { return {true, true}; }
  ~Console() { clear(); }
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void note(std::string_view text);
  void warn(std::string_view text);

  // Whether status() would show anything now; lets a hot loop skip formatting.
  bool status_due() const;
  // One line that rewrites itself on a terminal, and a plain line every few seconds elsewhere.
  void status(std::string_view text);
  // A status line with a bar.
  void progress(std::string_view task, size_t done, size_t total);
  // Removes the live line, before printing results.
  void clear();

 private:
  Console(bool quiet, bool silent);

  bool quiet_;
  bool silent_;
  bool terminal_;
  bool live_ = false;
  Stopwatch since_status_;
};

// Users' text with control characters and broken UTF-8 escaped, as \x1b, so that it cannot drive
// the terminal. Newlines stay.
std::string printable(std::string_view text);
// The same with newlines escaped too, so that a name cannot pass for a line of the result.
std::string one_line(std::string_view text);
// 1234567 as "1,234,567".
std::string with_commas(size_t number);
// "1 seed", "2,000 seeds".
std::string counted(size_t number, std::string_view noun);
// 0.1234 as "12.3%".
std::string percent(double fraction, int decimals = 1);

}  // namespace nnfuzz
