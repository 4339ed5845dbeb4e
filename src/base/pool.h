// A fixed set of threads that share out numbered tasks.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace nnfuzz {

// The cores that this process may use, within its affinity mask and its container's quota.
int available_cores();

class WorkerPool {
 public:
  using Task = std::function<void(int worker, size_t index)>;

  // Zero threads means one for each available core. The calling thread is worker 0.
  explicit WorkerPool(int threads = 0);
  ~WorkerPool();
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  int size() const { return static_cast<int>(threads_.size()) + 1; }

  // Runs task(worker, i) for each i below count and waits. Rethrows the exception of the lowest
  // failing index. Not reentrant.
  void run(size_t count, const Task& task);

 private:
  void serve(int worker);
  void drain(int worker);

  const Task* task_ = nullptr;
  size_t count_ = 0;
  std::atomic<size_t> next_{0};
  std::atomic<uint32_t> generation_{0};
  std::atomic<uint32_t> busy_{0};
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  size_t failure_index_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace nnfuzz
