# Installs the headers, Eigen and the CMake package, into a prefix or into the wheel.
include(CMakePackageConfigHelpers)

if(building_wheel)
  # Eigen stands beside our headers, so that get_include() is the only path a compiler needs.
  set(include_dir fastembed/include)
  set(eigen_dir ${include_dir})
  set(cmake_dir fastembed/cmake)
else()
  include(GNUInstallDirs)
  # In a shared prefix, ours must not shadow or overwrite another Eigen.
  set(include_dir ${CMAKE_INSTALL_INCLUDEDIR})
  set(eigen_dir ${include_dir}/fastembed/extern)
  set(cmake_dir ${CMAKE_INSTALL_DATADIR}/cmake/fastembed)
endif()

install(DIRECTORY cpp/include/fastembed DESTINATION ${include_dir})
install(FILES LICENSE DESTINATION ${include_dir}/fastembed)
install(DIRECTORY ${FASTEMBED_EIGEN_HEADERS}/Eigen DESTINATION ${eigen_dir})
install(FILES extern/NOTICE.md DESTINATION ${eigen_dir})
install(DIRECTORY extern/licenses DESTINATION ${eigen_dir})

configure_package_config_file(cmake/fastembed-config.cmake.in fastembed-config.cmake
  INSTALL_DESTINATION ${cmake_dir} PATH_VARS include_dir eigen_dir NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(fastembed-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/requirements.cmake ${PROJECT_BINARY_DIR}/fastembed-config.cmake
  ${PROJECT_BINARY_DIR}/fastembed-config-version.cmake DESTINATION ${cmake_dir})
