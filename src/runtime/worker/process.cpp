#include "runtime/worker/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/stopwatch.h"
#include "base/text.h"

namespace nnfuzz {
namespace embedded {
std::string_view worker_py();
}

namespace {

// As worker.py has them.
constexpr int kSocket = 3;
constexpr int kLifeline = 4;
constexpr uint64_t kLongestMessage = uint64_t{1} << 32;

double time_limit() {
  const char* given = std::getenv("NNFUZZ_WORKER_TIMEOUT");
  if (given == nullptr) return 60;
  if (const auto seconds = to_number<double>(trim(given)); seconds > 0) return *seconds;
  throw InputError("NNFUZZ_WORKER_TIMEOUT: '{}' is no number of seconds; give one, such as 60",
                   given);
}

}  // namespace

std::string printed_by(std::vector<std::string> command) {
  const int output = memfd_create("nnfuzz-output", MFD_CLOEXEC);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  for (const int stream : {STDIN_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t id = 0;
  int status = -1;
  if (posix_spawnp(&id, arguments[0], &files, nullptr, arguments.data(), environ) == 0)
    waitpid(id, &status, 0);
  posix_spawn_file_actions_destroy(&files);
  std::string text(status == 0 ? lseek(output, 0, SEEK_END) : 0, '\0');
  text.resize(std::max<ssize_t>(pread(output, text.data(), text.size(), 0), 0));
  close(output);
  return text;
}

WorkerProcess::Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

void WorkerProcess::Descriptor::take(int number) {
  number_ = fcntl(number, F_DUPFD_CLOEXEC, kLifeline + 1);
  close(number);
  if (number_ < 0)
    throw IoError("cannot start a worker ({}); use fewer --threads", std::strerror(errno));
}

std::string WorkerProcess::python() {
  const char* given = std::getenv("NNFUZZ_PYTHON");
  return given != nullptr && *given != '\0' ? given : "python3";
}

WorkerProcess::WorkerProcess(bool heard) {
  const auto connect = [](Descriptor& ours, Descriptor& theirs) {
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    ours.take(ends[0]);
    theirs.take(ends[1]);
  };
  Descriptor socket;
  Descriptor lifeline;
  connect(socket_, socket);
  connect(lifeline_, lifeline);
  log_.take(memfd_create("nnfuzz-worker", MFD_CLOEXEC));

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_adddup2(&files, heard ? STDERR_FILENO : *log_, stream);
  }
  posix_spawn_file_actions_adddup2(&files, *socket, kSocket);
  posix_spawn_file_actions_adddup2(&files, *lifeline, kLifeline);
  // Its own group shields it from Ctrl-C until the run is saved, and lets one signal end it all.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::array<std::string, 3> words{python(), "-c", std::string(embedded::worker_py()) + "main()"};
  const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  const int error =
      posix_spawnp(&id_, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw InputError(
        "{}: cannot be started ({}); set NNFUZZ_PYTHON to a Python that has NumPy and the runtime",
        python(), std::strerror(error));
  }
}

WorkerProcess::~WorkerProcess() {
  if (id_ == 0) return;
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void WorkerProcess::report_death() {
  // Its socket closes a moment before it can be waited for; and it may only have closed that.
  siginfo_t end{};
  for (int wait = 0; wait < 1000 && end.si_pid == 0; ++wait) {
    poll(nullptr, 0, 10);
    waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT);
  }
  std::string last(400, '\0');
  const off_t size = lseek(*log_, 0, SEEK_END);
  last.resize(std::max<ssize_t>(
      pread(*log_, last.data(), last.size(), std::max<off_t>(size - std::ssize(last), 0)), 0));
  std::ranges::replace(last, '\n', ' ');
  const std::string how =
      end.si_pid == 0 ? "closed its socket"
      : end.si_code == CLD_EXITED
          ? fmt::format("exited with code {}", end.si_status)
          : fmt::format("was killed by signal {} ({})", end.si_status, strsignal(end.si_status));
  throw WorkerFailure("its worker {}{}{}", how,
                      trim(last).empty() ? "" : ", and had printed: ", trim(last));
}

void WorkerProcess::transfer(char* bytes, size_t size, bool sending, double seconds) {
  // Long enough for a batch to end, so that Ctrl-C saves the round.
  constexpr double kGrace = 5;
  const Stopwatch clock;
  while (size > 0) {
    const ssize_t done = sending ? send(*socket_, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                                 : recv(*socket_, bytes, size, MSG_DONTWAIT);
    if (done > 0) {
      bytes += done;
      size -= done;
      continue;
    }
    if (done == 0 || (errno != EAGAIN && errno != EINTR)) report_death();
    if (clock.seconds() > kGrace) throw_if_interrupted();
    if (clock.seconds() > seconds) {
      throw WorkerFailure(
          "its worker hung, with no answer in {:g} s (NNFUZZ_WORKER_TIMEOUT sets the limit)",
          seconds);
    }
    pollfd ready{*socket_, static_cast<short>(sending ? POLLOUT : POLLIN), 0};
    poll(&ready, 1, 100);
  }
}

Json WorkerProcess::ask(const Json& request, std::string_view bytes, std::string& answer,
                        double patience) {
  const double seconds = patience * time_limit();
  std::string text = json_text(request);
  std::string head;
  put_number<uint64_t>(head, text.size());
  put_number<uint64_t>(head, bytes.size());
  text.insert(0, head);
  transfer(text.data(), text.size(), true, seconds);
  transfer(const_cast<char*>(bytes.data()), bytes.size(), true, seconds);

  transfer(head.data(), head.size(), false, seconds);
  std::string_view lengths = head;
  for (std::string* part : {&text, &answer}) {
    const auto length = take_number<uint64_t>(lengths);
    if (length > kLongestMessage)
      throw WorkerFailure("its worker wrote to the socket that nnfuzz reads");
    part->resize(length);
    transfer(part->data(), length, false, seconds);
  }
  Json reply = Json::parse(text, nullptr, false);
  if (!reply.is_object()) throw WorkerFailure("its worker wrote to the socket that nnfuzz reads");
  if (reply.contains("error")) throw WorkerFailure("{}", reply["error"].get<std::string>());
  return reply;
}

}  // namespace nnfuzz
