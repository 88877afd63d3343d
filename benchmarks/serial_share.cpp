// The share of a t-SNE fit's work that lies outside parallel regions, which bounds the gain from
// more cores. It times GCC's OpenMP entry point, so link with -Wl,--wrap=GOMP_parallel.
#include <fastembed/tsne.hpp>
#include <fstream>
#include <iostream>

using namespace fastembed;

namespace {

double seconds_in_regions = 0;

template <class Call>
double seconds_of(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

extern "C" void __real_GOMP_parallel(void (*)(void*), void*, unsigned, unsigned);
extern "C" void __wrap_GOMP_parallel(void (*run)(void*), void* data, unsigned threads,
                                     unsigned flags) {
  seconds_in_regions += seconds_of([&] { __real_GOMP_parallel(run, data, threads, flags); });
}

int main(int argc, char** argv) {
  Matrix<float> X(70'000, 50);
  const std::streamsize bytes = X.size() * sizeof(float);
  std::ifstream file(argc > 1 ? argv[1] : "benchmarks/cache/fashion.npy", std::ios::binary);
  if (!file.seekg(-bytes, std::ios::end).read(reinterpret_cast<char*>(X.data()), bytes)) {
    std::cerr << "Run the fashion workload first, and give the path of its fashion.npy.\n";
    return 1;
  }
  for (int run = 0; run < 3; ++run) {
    const double one = seconds_of([&] { tsne(X, {}, Context(1)); });
    seconds_in_regions = 0;
    const double two = seconds_of([&] { tsne(X, {}, Context(2)); });
    const double serial = two - seconds_in_regions;
    std::cout << "1 thread " << one << " s, 2 threads " << two << " s, serial " << serial
              << " s: " << 100 * serial / one << "% of the work\n";
  }
}
