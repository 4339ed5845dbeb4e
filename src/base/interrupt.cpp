#include "base/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

#include "base/error.h"

namespace nnfuzz {
namespace {

std::atomic<int64_t> first_signal_ms{0};

// A terminal signals the whole process group and a wrapper may pass the same Ctrl-C on, so two
// signals this close together are one key press.
constexpr int64_t kEchoMs = 500;

void on_signal(int /*signal*/) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000 + 1;
  int64_t first = 0;
  if (!first_signal_ms.compare_exchange_strong(first, now_ms) && now_ms - first > kEchoMs) {
    _exit(kExitInterrupted);
  }
}

}  // namespace

void catch_interrupts() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // Over a file size limit, let the write fail so that it is reported like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

bool interrupted() { return first_signal_ms.load(std::memory_order_relaxed) != 0; }

void throw_if_interrupted() {
  if (interrupted()) throw Interrupted();
}

}  // namespace nnfuzz
