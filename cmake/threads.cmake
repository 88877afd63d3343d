# Gives an interface target threads, and OpenMP if the compiler has it. The installed package calls
# this too, since its user's compiler may not be the one that installed it.
macro(fastembed_link_threads target)
  find_package(Threads REQUIRED)
  target_link_libraries(${target} INTERFACE Threads::Threads)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(${target} INTERFACE OpenMP::OpenMP_CXX)
  elseif(NOT CMAKE_DISABLE_FIND_PACKAGE_OpenMP)
    message(WARNING "Without OpenMP, fastembed uses one core. With Clang, install libomp; on macOS "
      "also set OpenMP_ROOT to its prefix. -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON silences this.")
  endif()
endmacro()
