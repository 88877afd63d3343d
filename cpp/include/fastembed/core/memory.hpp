// Large allocations: refused early when they cannot fit, and made cheap when they can.
#pragma once

#include <fstream>
#include <iomanip>

#if defined(__unix__) || defined(__APPLE__)
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

#include "checks.hpp"

namespace fastembed::detail {

/// The lowest memory limit of the process's control groups and of those above them, which is where
/// containers, Slurm and systemd put theirs. `root` stands before each path.
inline double cgroup_memory_limit(const std::string& root = "") {
  double limit = kInfinity<double>;
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is "number:controllers:path", and in version 2 it names no controllers.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const std::string mount = root + "/sys/fs/cgroup/" + controllers;
    const char* file = controllers.empty() ? "/memory.max" : "/memory.limit_in_bytes";
    for (path += '/'; path.rfind('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      if (double quota = 0; std::ifstream(mount + path + file) >> quota)
        limit = std::min(limit, quota);
    }
  }
  return limit;
}

/// The machine's memory in bytes.
inline double physical_memory() {
#ifdef _SC_PHYS_PAGES
  return double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
#else
  // Windows does not overcommit, so there an allocation that is too large fails by itself.
  return 0x1p42;
#endif
}

/// The bytes that `ulimit -v` and `ulimit -d` still allow.
inline double room_under_ulimit() {
  double room = kInfinity<double>;
#ifdef RLIMIT_AS
  // Each limit, with the field of statm that counts the pages in use against it.
  for (const auto& [resource, field] : {std::pair(RLIMIT_AS, 0), std::pair(RLIMIT_DATA, 5)}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    std::ifstream usage("/proc/self/statm");
    double pages = 0;
    for (int i = 0; i <= field; ++i) usage >> pages;
    room = std::min(room, double(limit.rlim_cur) - pages * double(sysconf(_SC_PAGESIZE)));
  }
#endif
  return std::max(room, 0.0);
}

template <class... Pieces>
void require_memory(double bytes, const Message& job, const Pieces&... way_out) {
  // Less is not worth the system calls, and no advice about it would help.
  constexpr double kLeastChecked = 1e7;
  if (bytes < kLeastChecked) return;
  static const double total = std::min(physical_memory(), cgroup_memory_limit());
  const double limit = std::min(total, room_under_ulimit());
  if (bytes <= limit) return;
  throw TooLarge(Message(std::setiosflags(std::ios::fixed), std::setprecision(limit < 1e9 ? 2 : 1),
                         job, " needs ", bytes / 1e9, " GB of memory, and this process can have ",
                         limit / 1e9, " GB. ", way_out...));
}

#ifdef MADV_HUGEPAGE
/// Applies to the huge pages that lie wholly among these cells.
template <class T>
void advise(T* cells, Index count, int advice) {
  constexpr std::uintptr_t kHugePage = 1 << 21;
  const auto begin = reinterpret_cast<std::uintptr_t>(cells);
  const std::uintptr_t first = (begin + kHugePage - 1) & ~(kHugePage - 1);
  const std::uintptr_t last = (begin + count * sizeof(T)) & ~(kHugePage - 1);
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, advice);
}
#endif

/// An uninitialised matrix. With small pages, first touching a large one costs more than most
/// passes over it, so this asks Linux for huge ones.
template <class T>
Matrix<T> large_matrix(Index rows, Index cols) {
  Matrix<T> m(rows, cols);
#ifdef MADV_HUGEPAGE
  advise(m.data(), m.size(), MADV_HUGEPAGE);
#endif
  return m;
}

/// Hands back the memory of a matrix's first cells, which must not be read again.
template <class T>
void release_first([[maybe_unused]] Matrix<T>& m, [[maybe_unused]] Index cells) {
#ifdef MADV_HUGEPAGE
  advise(m.data(), cells, MADV_DONTNEED);
#endif
}

}  // namespace fastembed::detail
