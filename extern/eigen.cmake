# Finds Eigen. Under pip it is the cmeel-eigen build requirement. No version is asked for, because
# asking for 3.4 would reject Eigen 5.
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix cmeel.prefix/share/eigen3/cmake)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "fastembed needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
endif()
