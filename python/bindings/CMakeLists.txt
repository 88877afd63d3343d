find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(all_isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  list(APPEND all_isas avx2)
  # A third module lengthens the build by half, so by default only a machine that can use it pays.
  include(CheckCXXSourceRuns)
  if(NOT CMAKE_CROSSCOMPILING)
    check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"avx512dq\"); }" FASTEMBED_HOST_AVX512)
  endif()
  if(FASTEMBED_HOST_AVX512)
    list(APPEND all_isas avx512)
  endif()
endif()
set(FASTEMBED_ISAS "${all_isas}" CACHE STRING "Instruction sets to build a module for")

include(CheckCXXSourceCompiles)
if(FASTEMBED_OPENMP AND OpenMP_CXX_FOUND)
  set(CMAKE_REQUIRED_LIBRARIES OpenMP::OpenMP_CXX)
  # LLVM's runtime survives a fork by itself, and only it has the kmp_ functions.
  check_cxx_source_compiles("
    #include <omp.h>
    #include <pthread.h>
    #ifdef KMP_VERSION_MAJOR
    #error
    #endif
    int main() { return pthread_atfork(0, 0, 0) + omp_pause_resource_all(omp_pause_soft); }"
    FASTEMBED_PAUSE_BEFORE_FORK)
endif()

Python_add_library(_cpu MODULE WITH_SOABI cpu.cpp)
install(TARGETS _cpu LIBRARY DESTINATION fastembed)

# The compiler takes about 6 GB for a module, so Ninja builds no more at once than fit.
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR modules_at_once "${megabytes} / 9000")
if(modules_at_once EQUAL 0)
  set(modules_at_once 1)
endif()
set_property(GLOBAL APPEND PROPERTY JOB_POOLS modules=${modules_at_once})
if(FASTEMBED_UNITY)
  set(CMAKE_JOB_POOL_COMPILE modules)
endif()

foreach(isa IN LISTS FASTEMBED_ISAS)
  set(module _core_${isa})
  pybind11_add_module(${module} NO_EXTRAS
    module.cpp errors.cpp threads.cpp inputs.cpp pairwise.cpp gram.cpp pca.cpp spectral.cpp mds.cpp
    neighbors.cpp layout.cpp embedding.cpp umap.cpp isomap.cpp spectral_embedding.cpp quality.cpp
    ordination.cpp similarities.cpp)
  fastembed_configure(${module} ${isa})
  set_target_properties(${module} PROPERTIES UNITY_BUILD ${FASTEMBED_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_compile_definitions(${module} PRIVATE FASTEMBED_MODULE=${module}
    $<$<BOOL:${FASTEMBED_PAUSE_BEFORE_FORK}>:FASTEMBED_PAUSE_BEFORE_FORK>)
  install(TARGETS ${module} LIBRARY DESTINATION fastembed)
endforeach()
