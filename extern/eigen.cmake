# Gives an interface target Eigen: the enclosing project's, else an installed one (under pip, the
# cmeel-eigen build requirement), else the pinned release. Sets FASTEMBED_EIGEN_HEADERS.
function(fastembed_link_eigen target)
  if(NOT TARGET Eigen3::Eigen)
    # No version is asked for, because asking for 3.4 would reject Eigen 5.
    find_package(Eigen3 CONFIG QUIET PATH_SUFFIXES cmeel.prefix cmeel.prefix/share/eigen3/cmake)
    if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
      message(STATUS "fastembed: passing over Eigen ${Eigen3_VERSION}, which is older than 3.4")
      set(too_old ON)
    endif()
  endif()

  if(TARGET Eigen3::Eigen AND NOT too_old)
    target_link_libraries(${target} INTERFACE Eigen3::Eigen)
    get_target_property(headers Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
  else()
    message(STATUS "fastembed: fetching Eigen. To work offline, install it or set Eigen3_DIR.")
    include(FetchContent)
    # That subfolder has no CMakeLists.txt, so Eigen's own build stays out of ours.
    FetchContent_Declare(fastembed_eigen
      URL https://gitlab.com/libeigen/eigen/-/archive/3.4.1/eigen-3.4.1.tar.gz
      URL_HASH SHA256=b93c667d1b69265cdb4d9f30ec21f8facbbe8b307cf34c0b9942834c6d4fdbe2
      SOURCE_SUBDIR Eigen)
    FetchContent_MakeAvailable(fastembed_eigen)
    set(headers ${fastembed_eigen_SOURCE_DIR})
    target_include_directories(${target} SYSTEM INTERFACE ${headers})
  endif()
  message(STATUS "fastembed: Eigen is in ${headers}")
  set(FASTEMBED_EIGEN_HEADERS ${headers} PARENT_SCOPE)
endfunction()
