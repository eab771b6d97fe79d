# The install rules, find_package(headlight), and two Debian packages: the command and the library.
include(CMakePackageConfigHelpers)

list(TRANSFORM library_folders PREPEND headlight_ OUTPUT_VARIABLE libraries)
install(TARGETS headlight ${libraries} EXPORT headlight-targets COMPONENT library
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

foreach(folder IN LISTS library_folders)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" ${folder}/*.h)
  list(FILTER headers EXCLUDE REGEX "/(detail|kernels)/")
  foreach(header IN LISTS headers)
    cmake_path(GET header PARENT_PATH place)
    install(FILES ${header} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/headlight/${place}" COMPONENT library)
  endforeach()
endforeach()

install(DIRECTORY compat/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/headlight" COMPONENT library
        FILES_MATCHING PATTERN "*.h")

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/headlight")
configure_file(cmake/headlight-config.cmake.in package/headlight-config.cmake @ONLY)
write_basic_package_version_file(package/headlight-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT headlight-targets NAMESPACE headlight:: DESTINATION "${config_folder}" COMPONENT library)
install(FILES cmake/Dependencies.cmake cmake/Missing.cmake cmake/debian-packages.txt
              "${PROJECT_BINARY_DIR}/package/headlight-config.cmake"
              "${PROJECT_BINARY_DIR}/package/headlight-config-version.cmake"
        DESTINATION "${config_folder}" COMPONENT library)

if(HEADLIGHT_BUILD_COMMAND)
  install(TARGETS headlight_command EXPORT headlight-targets COMPONENT library)
  install(FILES cli/call_command.h cli/run_command.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/headlight/cli" COMPONENT library)
  # The run path keeps the installed command on the OpenBLAS build that it was linked with.
  set_target_properties(headlight_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS headlight_cli COMPONENT command)
  install(FILES README.md TYPE DOC OPTIONAL COMPONENT command)
  install(DIRECTORY docs examples TYPE DOC COMPONENT command REGEX "/examples/CMakeLists.txt$" EXCLUDE)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Headlight project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME headlight)
  set(CPACK_DEBIAN_COMMAND_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_COMMAND_DESCRIPTION "The headlight command and its manual.")
  set(CPACK_DEBIAN_COMMAND_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_COMMAND_PACKAGE_DEPENDS libopenblas0-openmp)
  set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libheadlight-dev)
  set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The static libraries, headers and CMake package.")
  headlight_debian_packages(packages "[^ ]+" library)
  list(JOIN packages ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS)
  if(HEADLIGHT_HAS_MPI)
    string(APPEND CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS ", libopenmpi-dev")
  endif()
  include(CPack)
endif()
