// Runs every test, or those whose names contain the argument.
#include <iostream>

#include "check.hpp"

int main(int argc, char** argv) {
  int passed = 0, failed = 0;
  for (const check::Test& test : check::registry()) {
    if (argc > 1 && std::string(test.name).find(argv[1]) == std::string::npos) continue;
    const std::string error = check::error_of(test.run);
    ++(error.empty() ? passed : failed);
    if (!error.empty()) std::cout << "FAILED " << test.name << ": " << error << std::endl;
  }
  std::cout << passed << " passed, " << failed << " failed\n";
  return failed > 0 || passed == 0;
}
