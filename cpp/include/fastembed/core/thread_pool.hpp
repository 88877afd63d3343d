// Threads of our own, for builds without OpenMP.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#if defined(__unix__) || defined(__APPLE__)
#include <unistd.h>
#endif

#include "function_ref.hpp"

namespace fastembed::detail {

/// The helpers of one calling thread. They start when first needed, and end with it.
class ThreadPool {
 public:
  using Job = FunctionRef<void(int thread)>;

  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// The helpers are not joined, since Windows ends a thread under a lock that they need to end.
  ~ThreadPool() {
    forget_if_forked();
    const std::lock_guard lock(shared_->mutex);
    shared_->closed = true;
    shared_->called.notify_all();
  }

  /// Calls job(0) here, and job(t) for each t below `threads` that a helper takes up meanwhile.
  void run(int threads, const Job& job) {
    forget_if_forked();
    for (; helpers_ + 1 < threads; ++helpers_) std::thread(serve, shared_).detach();
    Shared& shared = *shared_;
    std::unique_lock lock(shared.mutex);
    shared.job = &job;
    shared.free_seats = threads - 1;
    lock.unlock();
    shared.called.notify_all();
    job(0);
    lock.lock();
    shared.free_seats = 0;
    wait(lock, shared.finished, [&] { return shared.working == 0; });
  }

 private:
  struct Shared {
    std::mutex mutex;  // Guards each change of the rest.
    std::condition_variable called, finished;
    const Job* job = nullptr;
    std::atomic<int> free_seats{0}, working{0};
    std::atomic<bool> closed{false};
  };

  /// Loops follow each other within microseconds, and waking a sleeper takes longer than that.
  template <class Ready>
  static void wait(std::unique_lock<std::mutex>& lock, std::condition_variable& signal,
                   const Ready& ready) {
    constexpr int kLooks = 200;
    lock.unlock();
    for (int look = 0; look < kLooks && !ready(); ++look) std::this_thread::yield();
    lock.lock();
    signal.wait(lock, ready);
  }

  static void serve(std::shared_ptr<Shared> shared) {
    for (std::unique_lock lock(shared->mutex);;) {
      wait(lock, shared->called, [&] { return shared->free_seats > 0 || shared->closed; });
      if (shared->closed) return;
      const int seat = shared->free_seats--;
      const Job& job = *shared->job;
      ++shared->working;
      lock.unlock();
      job(seat);
      lock.lock();
      if (--shared->working == 0) shared->finished.notify_one();
    }
  }

  static long process() {
#if defined(__unix__) || defined(__APPLE__)
    return long(getpid());
#else
    return 0;
#endif
  }

  /// A forked child has no helpers. Their references keep the old state from being destroyed.
  void forget_if_forked() {
    if (process_ == process()) return;
    shared_ = std::make_shared<Shared>();
    helpers_ = 0;
    process_ = process();
  }

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  int helpers_ = 0;
  long process_ = process();
};

}  // namespace fastembed::detail
