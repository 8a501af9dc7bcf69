// A parallel-for for models compiled with --threads, on systems that have std::thread. Generated
// code never includes it:
//
//   ingot::ThreadPool pool(2);
//   net_context context = {};
//   context.parallel_for = ingot::ThreadPool::parallelFor;
//   context.pool = &pool;
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace ingot {

// It serves one call at a time. The calling thread is one of its threads.
class ThreadPool {
 public:
  using Task = void (*)(void* argument, int index);

  explicit ThreadPool(int threads)
      : threads_(threads < 1 ? 1 : threads), shares_(static_cast<size_t>(threads_ - 1)) {
    for (int i = 1; i < threads_; ++i) workers_.emplace_back([this, i] { work(i); });
  }

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    stopping_ = true;
    wakeWorkers();
    for (std::thread& worker : workers_) worker.join();
  }

  static void parallelFor(void* pool, int count, Task task, void* argument) {
    ThreadPool& self = *static_cast<ThreadPool*>(pool);
    self.task_ = task;
    self.argument_ = argument;
    self.count_ = count;
    self.unfinished_ = self.threads_;
    for (Share& share : self.shares_) share.waiting = true;
    self.wakeWorkers();
    self.runShare(0);
    // A worker that has not begun by now is asleep, or has lost its core.
    for (int thread = 1; thread < self.threads_; ++thread) self.claimShare(thread);
    --self.unfinished_;
    while (self.unfinished_ != 0) std::this_thread::yield();
  }

 private:
  struct alignas(64) Share {
    std::atomic<bool> waiting{false};
  };

  // Layers follow each other within microseconds, and waking a sleeper takes longer than many do.
  static constexpr std::chrono::microseconds kSpinTime{500};

  std::atomic<bool>& isWaiting(int thread) {
    return shares_[static_cast<size_t>(thread - 1)].waiting;
  }

  void wakeWorkers() {
    const std::lock_guard<std::mutex> lock(mutex_);
    wake_.notify_all();
  }

  // A fixed share keeps each part of a tensor in one core's cache from layer to layer.
  void runShare(int thread) const {
    for (int i = thread; i < count_; i += threads_) task_(argument_, i);
  }

  void claimShare(int thread) {
    if (!isWaiting(thread) || !isWaiting(thread).exchange(false)) return;
    runShare(thread);
    --unfinished_;
  }

  // A worker may be woken on the caller's core. It stays awake while a call is under way, even one
  // that has no share left for it, since the system moves only runnable threads to an idle core.
  void awaitShare(int thread) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (unfinished_ != 0 || std::chrono::steady_clock::now() < deadline) {
      if (isWaiting(thread) || stopping_) return;
      std::this_thread::yield();
    }
    std::unique_lock<std::mutex> lock(mutex_);
    if (!isWaiting(thread) && !stopping_) wake_.wait(lock);
  }

  void work(int thread) {
    while (!stopping_) {
      awaitShare(thread);
      claimShare(thread);
    }
  }

  const int threads_;
  std::vector<Share> shares_;  // One for each worker.
  Task task_ = nullptr;
  void* argument_ = nullptr;
  int count_ = 0;
  std::atomic<int> unfinished_{0};
  std::atomic<bool> stopping_{false};
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

}  // namespace ingot
