// A team of threads: the only OpenMP in the library (version 2.0, for MSVC), or our own pool.
#pragma once

#include "function_ref.hpp"

#ifdef _OPENMP
#include <omp.h>
#else
#include <algorithm>
#include <cstdlib>

#include "thread_pool.hpp"
#endif

namespace fastembed::detail {

// run_team(threads, job) calls job(0) on the caller's thread, and job(t) for some or all of the
// other t below `threads`. A job must not throw. The default count belongs to the calling thread.

#ifdef _OPENMP

inline bool in_team() { return omp_in_parallel(); }
inline int default_threads() { return omp_get_max_threads(); }
inline void set_default_threads(int count) { omp_set_num_threads(count); }

inline void run_team(int threads, FunctionRef<void(int thread)> job) {
#pragma omp parallel num_threads(threads)
  job(omp_get_thread_num());
}

#else

struct TeamState {
  bool inside = false;
  int threads = 0;
};
inline thread_local TeamState team_state;

inline bool in_team() { return team_state.inside; }
inline void set_default_threads(int count) { team_state.threads = count; }

/// Job schedulers set OpenMP's variable for every library.
inline int default_threads() {
  static const int usual = [] {
    const char* limit = std::getenv("OMP_NUM_THREADS");
    const int asked = limit ? std::atoi(limit) : 0;
    return asked > 0 ? asked : std::max(1, int(std::thread::hardware_concurrency()));
  }();
  return team_state.threads > 0 ? team_state.threads : usual;
}

inline void run_team(int threads, FunctionRef<void(int thread)> job) {
  thread_local ThreadPool pool;
  pool.run(threads, [&](int thread) {
    team_state.inside = true;
    job(thread);
    team_state.inside = false;
  });
}

#endif

}  // namespace fastembed::detail
