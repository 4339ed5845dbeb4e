// One Python process that runs worker.py, and the messages that pass over its socket.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/json.h"

namespace nnfuzz {

// The worker raised, died or hung. The message is a cause, with no file or fix.
class WorkerFailure : public IoError {
 public:
  using IoError::IoError;
};

// What a short-lived program writes to its standard output. Empty if it cannot be started or fails.
std::string printed_by(std::vector<std::string> command);

class WorkerProcess {
 public:
  // With `heard`, what it prints goes to stderr; otherwise it is kept to explain a failure.
  explicit WorkerProcess(bool heard);
  // Ends it, and all that it started.
  ~WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  // Each message is its two lengths, a JSON object and bytes. Throws WorkerFailure, after which the
  // process is of no more use. `patience` multiplies the time limit.
  Json ask(const Json& request, std::string_view bytes, std::string& answer, double patience = 1);

  // $NNFUZZ_PYTHON, or python3.
  static std::string python();

 private:
  class Descriptor {
   public:
    explicit Descriptor(int number = -1) : number_(number) {}
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    // Takes a new one, and keeps it clear of the numbers that the child's are to have.
    void take(int number);
    int operator*() const { return number_; }

   private:
    int number_;
  };

  void transfer(char* bytes, size_t size, bool sending, double seconds);
  [[noreturn]] void report_death();

  pid_t id_ = 0;
  Descriptor socket_;
  Descriptor lifeline_;  // the worker ends when this closes, however nnfuzz does
  Descriptor log_;
};

}  // namespace nnfuzz
