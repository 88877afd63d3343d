// Parallel loops.
//
// Chunks depend on the problem alone and sums are taken in chunk order, so results are identical
// at any thread count. A loop inside another loop runs on its caller's thread.
#pragma once

#include <atomic>
#include <exception>
#include <numeric>
#include <optional>
#include <vector>

#include "context.hpp"
#include "team.hpp"
#include "types.hpp"

namespace fastembed::detail {

inline int thread_count(const Context& context) {
  if (in_team()) return 1;
  return context.requested_threads() > 0 ? context.requested_threads() : default_threads();
}

/// Carries the first exception out of a team, whose other threads should then stop.
class FirstError {
 public:
  void run_team(int threads, FunctionRef<void(int thread)> job) {
    detail::run_team(threads, [&](int thread) {
      try {
        job(thread);
      } catch (...) {
        if (!failed_.exchange(true)) error_ = std::current_exception();
      }
    });
  }
  bool failed() const { return failed_; }
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
};

/// Hands out tasks. Each thread starts on its own share of them, so that a loop that runs many
/// times finds its data in the same core's cache, and then helps with the others' shares.
class TaskQueue {
 public:
  TaskQueue(Index tasks, int threads) : shares_(threads) {
    for (int t = 0; t < threads; ++t) {
      shares_[t].next = tasks * t / threads;
      shares_[t].end = tasks * (t + 1) / threads;
    }
  }
  std::optional<Index> take(int thread) {
    for (std::size_t offset = 0; offset < shares_.size(); ++offset) {
      Share& share = shares_[(thread + offset) % shares_.size()];
      if (share.next >= share.end) continue;
      if (const Index task = share.next++; task < share.end) return task;
    }
    return std::nullopt;
  }

 private:
  struct alignas(64) Share {
    std::atomic<Index> next;
    Index end;
  };
  std::vector<Share> shares_;
};

/// Where another program wants a core, a short loop waits longer for a thread that is not running
/// than it would take alone. This notices that, and has such loops run on one thread for a while.
class Crowding {
 public:
  using Clock = std::chrono::steady_clock;
  static double now() {
    return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
  }

  /// Whether a loop that began at `start` should take its next task alone.
  bool goes_alone(double start) const { return start < alone_until_ && now() < start + kShortLoop; }

  /// `work` is the seconds that all threads together spent on a loop's tasks.
  void record(double start, double work) {
    const double end = now();
    savings_ = std::min(savings_ + work - (end - start), kMostSavings);
    if (savings_ > -kShortLoop) return;
    alone_until_ = end + std::min(-kRestFactor * savings_, kLongestRest);
    savings_ = 0;
  }

 private:
  // In seconds. A scheduler's time slice is a few times kShortLoop.
  static constexpr double kShortLoop = 2e-3, kMostSavings = 5e-3, kLongestRest = 0.25;
  /// Finding out that the machine is still crowded then wastes a twentieth of the time.
  static constexpr double kRestFactor = 20;

  double savings_ = 0, alone_until_ = 0;
};

inline void run_tasks(const Context& context, Index tasks,
                      FunctionRef<void(Index task, int thread)> run) {
  const int threads = tasks > 1 ? thread_count(context) : 1;
  thread_local Crowding crowding;
  double start = threads > 1 ? Crowding::now() : 0;
  Index first = 0;
  for (; first < tasks && (threads == 1 || crowding.goes_alone(start)); ++first) {
    run(first, 0);
    context.poll();
  }
  if (first == tasks) return;
  TaskQueue queue(tasks - first, threads);
  FirstError error;
  std::atomic<std::int64_t> nanoseconds{0};
  start = Crowding::now();
  error.run_team(threads, [&](int thread) {
    const double arrival = Crowding::now();
    for (auto task = queue.take(thread); task && !error.failed(); task = queue.take(thread)) {
      run(first + *task, thread);
      context.poll();
    }
    nanoseconds += std::int64_t(1e9 * (Crowding::now() - arrival));
  });
  crowding.record(start, 1e-9 * double(nanoseconds));
  error.rethrow();
}

inline void run_tasks_in_order(const Context& context, Index tasks,
                               FunctionRef<void(Index task, int thread)> run,
                               FunctionRef<void(int thread)> finish) {
  FirstError error;
  std::atomic<Index> next{0}, finished{0};
  const auto take_turns = [&](int thread) {
    for (Index task = next++; task < tasks; task = next++) {
      run(task, thread);
      context.poll();
      while (finished != task && !error.failed()) std::this_thread::yield();
      if (error.failed()) return;
      finish(thread);
      ++finished;
    }
  };
  const int threads = tasks > 1 ? thread_count(context) : 1;
  if (threads == 1) return take_turns(0);
  error.run_team(threads, take_turns);
  error.rethrow();
}

/// Calls body(begin, end) on the chunks of [0, count).
template <class Body>
void parallel_for(const Context& context, Index count, Index chunk, const Body& body) {
  run_tasks(context, ceil_div(count, chunk),
            [&](Index task, int) { body(task * chunk, std::min(count, (task + 1) * chunk)); });
}

/// Calls body(begin, end, scratch), where each thread gets its scratch once from make_scratch().
template <class MakeScratch, class Body>
void parallel_for(const Context& context, Index count, Index chunk, const MakeScratch& make_scratch,
                  const Body& body) {
  std::vector<std::optional<decltype(make_scratch())>> scratch(thread_count(context));
  run_tasks(context, ceil_div(count, chunk), [&](Index task, int thread) {
    if (!scratch[thread]) scratch[thread].emplace(make_scratch());
    body(task * chunk, std::min(count, (task + 1) * chunk), *scratch[thread]);
  });
}

/// The sum of term(begin, end) over the chunks of [0, count).
template <class Term>
double parallel_sum(const Context& context, Index count, Index chunk, const Term& term) {
  std::vector<double> terms(ceil_div(count, chunk));
  parallel_for(context, count, chunk,
               [&](Index begin, Index end) { terms[begin / chunk] = term(begin, end); });
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

/// For sums too large to keep one per chunk: calls body(begin, end, scratch) in parallel, and
/// merge(scratch) after each, one at a time in chunk order.
template <class MakeScratch, class Body, class Merge>
void parallel_reduce(const Context& context, Index count, Index chunk,
                     const MakeScratch& make_scratch, const Body& body, const Merge& merge) {
  std::vector<std::optional<decltype(make_scratch())>> scratch(thread_count(context));
  run_tasks_in_order(
      context, ceil_div(count, chunk),
      [&](Index task, int thread) {
        if (!scratch[thread]) scratch[thread].emplace(make_scratch());
        body(task * chunk, std::min(count, (task + 1) * chunk), *scratch[thread]);
      },
      [&](int thread) { merge(*scratch[thread]); });
}

/// Rows per chunk, given the operations in one row: enough to hide the cost of scheduling, and
/// few enough to balance the load and to notice a cancellation.
inline Index chunk_for(Index operations_per_row) {
  constexpr Index kOperationsPerChunk = 1 << 17;
  return std::max<Index>(1, kOperationsPerChunk / std::max<Index>(1, operations_per_row));
}

}  // namespace fastembed::detail
