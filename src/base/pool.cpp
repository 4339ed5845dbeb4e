#include "base/pool.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "base/stopwatch.h"

namespace nnfuzz {
namespace {

// It yields for a moment first, since waking a thread costs as much as the gap between two rounds.
void wait_while(const std::atomic<uint32_t>& value, uint32_t old) {
  constexpr double kSpinSeconds = 0.001;
  const Stopwatch clock;
  while (value.load() == old && clock.seconds() < kSpinSeconds) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

int available_cores() {
  int cores = static_cast<int>(std::thread::hardware_concurrency());
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) cores = CPU_COUNT(&mask);
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, static_cast<int>((quota + period - 1) / period));
  }
  return std::max(cores, 1);
}

WorkerPool::WorkerPool(int threads) {
  if (threads <= 0) threads = available_cores();
  for (int worker = 1; worker < threads; ++worker) {
    threads_.emplace_back(&WorkerPool::serve, this, worker);
  }
}

WorkerPool::~WorkerPool() {
  task_ = nullptr;
  ++generation_;
  generation_.notify_all();
  for (auto& thread : threads_) thread.join();
}

void WorkerPool::run(size_t count, const Task& task) {
  task_ = &task;
  count_ = count;
  next_ = 0;
  busy_ = threads_.size();
  ++generation_;
  generation_.notify_all();
  drain(0);
  for (uint32_t busy = busy_; busy != 0; busy = busy_) wait_while(busy_, busy);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void WorkerPool::serve(int worker) {
  for (uint32_t seen = 0;; ++seen) {
    wait_while(generation_, seen);
    if (task_ == nullptr) return;
    drain(worker);
    --busy_;
    busy_.notify_all();
  }
}

void WorkerPool::drain(int worker) {
  for (size_t index = next_++; index < count_; index = next_++) {
    try {
      (*task_)(worker, index);
    } catch (...) {
      const std::lock_guard lock(failure_mutex_);
      if (!failure_ || index < failure_index_) {
        failure_ = std::current_exception();
        failure_index_ = index;
      }
      next_ = count_;
    }
  }
}

}  // namespace nnfuzz
