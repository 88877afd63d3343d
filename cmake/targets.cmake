# Compiler settings for our own modules and tests. None of them reaches a user's targets.

# Sets up a target for one instruction set: baseline, avx2 or avx512. Two of them must never be
# linked into one binary, because the linker keeps a single copy of each template.
function(fastembed_configure target isa)
  target_link_libraries(${target} PRIVATE fastembed::fastembed)
  # Eigen's fast math would make square roots approximate.
  target_compile_definitions(${target} PRIVATE EIGEN_DONT_PARALLELIZE EIGEN_FAST_MATH=0)
  if(MSVC)
    set(avx2 /arch:AVX2)
    set(avx512 /arch:AVX512)
    target_compile_options(${target} PRIVATE ${${isa}})
    return()
  endif()
  set(avx2 -mavx2 -mfma)
  set(avx512 ${avx2} -mavx512f -mavx512dq -mavx512vl -mavx512bw -mprefer-vector-width=512)
  target_compile_options(${target} PRIVATE -fno-math-errno -Wall -Wextra ${${isa}})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND isa STREQUAL "avx512")
    # GCC's own AVX-512 headers set these off (GCC bug 105593).
    target_compile_options(${target} PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
  if(FASTEMBED_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()
