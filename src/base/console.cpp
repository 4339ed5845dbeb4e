#include "base/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdio>

#include "base/memo.h"

namespace nnfuzz {
namespace {

constexpr double kLiveInterval = 0.1;
constexpr double kPlainInterval = 2.0;

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

// Controls, line separators, the marks that reorder text, and the two that XML forbids.
bool needs_escape(int32_t point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069) || point == 0xfffe || point == 0xffff;
}

std::string escaped(std::string_view text, bool keep_newlines) {
  std::string result;
  while (!text.empty()) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    int32_t point = 0;
    const auto length = utf8proc_iterate(bytes, std::ssize(text), &point);
    if (length < 0) point = bytes[0];
    if (length > 0 && (!needs_escape(point) || (keep_newlines && point == '\n'))) {
      result += text.substr(0, length);
    } else {
      result += point < 0x100 ? fmt::format("\\x{:02x}", point) : fmt::format("\\u{:04x}", point);
    }
    text.remove_prefix(length < 0 ? 1 : length);
  }
  return result;
}

void emit(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Console::Console(bool quiet, bool silent)
    : quiet_(quiet), silent_(silent), terminal_(isatty(STDERR_FILENO) != 0) {}

void Console::note(std::string_view text) {
  overhear(*this, false, text);
  if (quiet_) return;
  clear();
  emit(one_line(text) + "\n");
}

void Console::warn(std::string_view text) {
  overhear(*this, true, text);
  if (silent_) return;
  clear();
  emit("warning: " + one_line(text) + "\n");
}

bool Console::status_due() const {
  return !quiet_ && since_status_.seconds() >= (terminal_ ? kLiveInterval : kPlainInterval);
}

void Console::status(std::string_view text) {
  if (!status_due()) return;
  since_status_ = {};
  live_ = terminal_;
  const std::string line = one_line(text);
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

std::string printable(std::string_view text) { return escaped(text, true); }

std::string one_line(std::string_view text) { return escaped(text, false); }

std::string with_commas(size_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(size_t number, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : plural);
}

std::string percent(double fraction, int decimals) {
  return fmt::format("{:.{}f}%", 100 * fraction, decimals);
}

}  // namespace nnfuzz
