// A minimal test harness, so that the C++ tests need nothing but a compiler.
#pragma once

#include <cmath>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace check {

struct Test {
  const char* name;
  void (*run)();
};

inline std::vector<Test>& registry() {
  static std::vector<Test> tests;
  return tests;
}

inline void that(bool holds, const char* text, const char* file, int line) {
  if (!holds) throw std::logic_error(std::string(file) + ":" + std::to_string(line) + ": " + text);
}

inline void at_most(double value, double bound, const char* text, const char* file, int line) {
  std::ostringstream report;
  report << text << " is " << value << ", above " << bound;
  that(value <= bound, report.str().c_str(), file, line);
}

/// The message of the exception that `call` throws, or an empty one.
template <class Call>
std::string error_of(const Call& call) {
  try {
    call();
  } catch (const std::exception& error) {
    return error.what();
  }
  return {};
}

/// ‖actual - expected‖ / ‖expected‖ for Eigen matrices.
template <class A, class B>
double relative_error(const A& actual, const B& expected) {
  return (actual.template cast<double>() - expected.template cast<double>()).norm() /
         expected.template cast<double>().norm();
}

}  // namespace check

#define TEST(name)                                        \
  static void name();                                     \
  [[maybe_unused]] static const bool name##_added =       \
      (check::registry().push_back({#name, name}), true); \
  static void name()

#define CHECK(...) check::that((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define CHECK_AT_MOST(value, bound) check::at_most((value), (bound), #value, __FILE__, __LINE__)
#define CHECK_THROWS(text, ...) \
  CHECK(check::error_of([&] { __VA_ARGS__; }).find(text) != std::string::npos)
