#include "base/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace nnfuzz {
namespace {

constexpr double kLiveInterval = 0.1;
constexpr double kPlainInterval = 2.0;

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void emit(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Console::Console(bool quiet, bool silent)
    : quiet_(quiet), silent_(silent), terminal_(isatty(STDERR_FILENO) != 0) {}

void Console::note(std::string_view text) {
  if (quiet_) return;
  clear();
  emit(printable(text) + "\n");
}

void Console::warn(std::string_view text) {
  if (silent_) return;
  clear();
  emit("warning: " + printable(text) + "\n");
}

bool Console::status_due() const {
  return !quiet_ && since_status_.seconds() >= (terminal_ ? kLiveInterval : kPlainInterval);
}

void Console::status(std::string_view text) {
  if (!status_due()) return;
  since_status_ = {};
  live_ = terminal_;
  const std::string line = printable(text);
  emit(terminal_ ? "\r\033[K" + line.substr(0, terminal_width() - 1) : line + "\n");
}

void Console::progress(std::string_view task, size_t done, size_t total) {
  if (!status_due()) return;
  constexpr size_t kBar = 24;
  const size_t filled = std::min(kBar, kBar * done / std::max<size_t>(total, 1));
  status(fmt::format("{} [{}{}] {}/{}", task, std::string(filled, '#'),
                     std::string(kBar - filled, '-'), with_commas(done), with_commas(total)));
}

void Console::clear() {
  if (live_) emit("\r\033[K");
  live_ = false;
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char c) { return (c < 0x20 && c != '\n') || c == 0x7f; }, '?');
  return result;
}

std::string with_commas(size_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(size_t number, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : plural);
}

std::string percent(double fraction, int decimals) {
  return fmt::format("{:.{}f}%", 100 * fraction, decimals);
}

}  // namespace nnfuzz
