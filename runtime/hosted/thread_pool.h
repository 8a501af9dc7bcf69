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

  explicit ThreadPool(int threads) : threads_(threads < 1 ? 1 : threads) {
    for (int i = 1; i < threads_; ++i) workers_.emplace_back([this, i] { work(i); });
  }

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    start(nullptr, nullptr, 0);
    for (std::thread& worker : workers_) worker.join();
  }

  static void parallelFor(void* pool, int count, Task task, void* argument) {
    ThreadPool& self = *static_cast<ThreadPool*>(pool);
    self.start(task, argument, count);
    self.runShare(0);
    while (self.busy_.load() != 0) std::this_thread::yield();
  }

 private:
  // Layers follow each other within microseconds, and waking a sleeper takes longer than many do.
  static constexpr std::chrono::microseconds kSpinTime{500};

  void start(Task task, void* argument, int count) {
    task_ = task;
    argument_ = argument;
    count_ = count;
    busy_.store(threads_ - 1);
    const std::lock_guard<std::mutex> lock(mutex_);
    ++round_;
    wake_.notify_all();
  }

  // A fixed share keeps each part of a tensor in one core's cache from layer to layer.
  void runShare(int thread) const {
    for (int i = thread; i < count_; i += threads_) task_(argument_, i);
  }

  void awaitRoundAfter(unsigned round) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (std::chrono::steady_clock::now() < deadline) {
      if (round_.load() != round) return;
      std::this_thread::yield();
    }
    std::unique_lock<std::mutex> lock(mutex_);
    wake_.wait(lock, [&] { return round_.load() != round; });
  }

  void work(int thread) {
    for (unsigned round = 0;; ++round) {
      awaitRoundAfter(round);
      if (!task_) return;
      runShare(thread);
      --busy_;
    }
  }

  const int threads_;
  Task task_ = nullptr;
  void* argument_ = nullptr;
  int count_ = 0;
  std::atomic<unsigned> round_{0};
  std::atomic<int> busy_{0};
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

}  // namespace ingot
